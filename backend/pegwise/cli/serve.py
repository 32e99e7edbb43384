"""`pegwise serve`, and the commands that let people and scripts into it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pegwise.core.errors import BadInput

if TYPE_CHECKING:
    from pegwise.core.settings import DataFolder

DEFAULT_DATA = Path("pegwise-data")
Data = Annotated[Path, typer.Option(metavar="DIR", envvar="PEGWISE_DATA", help="The data folder.")]


def _folder(data: Path) -> "DataFolder":
    from pegwise.core.settings import DataFolder

    return DataFolder(data.expanduser().absolute())


def _served_folder(data: Path) -> "DataFolder":
    folder = _folder(data)
    if not (folder.address.is_file() and folder.database.is_file()):
        raise BadInput(
            f"{folder.root}: Pegwise has not served this folder. Give the --data of `pegwise serve`."
        )
    return folder


def serve(
    data: Data = DEFAULT_DATA,
    host: Annotated[str, typer.Option(help="Address to listen on. Beyond loopback needs TLS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    name: Annotated[list[str] | None, typer.Option(help="A host name that browsers use. Repeatable.")] = None,
    cert: Annotated[Path | None, typer.Option(help="TLS certificate, PEM.")] = None,
    key: Annotated[Path | None, typer.Option(help="The certificate's private key, PEM.")] = None,
) -> None:
    """Start the console, its database, a simulated cell and the workers."""
    from pegwise.cli.launch import launch

    if (cert is None) != (key is None):
        raise BadInput("TLS needs both --cert and --key.")
    launch(_folder(data), host, port, name or [], (cert, key) if cert and key else None)


def link(data: Data = DEFAULT_DATA) -> None:
    """Print a new single-use link that signs in the owner."""
    from pegwise.core.database import Database
    from pegwise.server.auth.credentials import issue_link

    folder = _served_folder(data)
    with Database(folder.database_url).write() as session:
        url = issue_link(session, folder.address.read_text())
    print(url)


def token(name: Annotated[str, typer.Argument(help="What it is for.")], data: Data = DEFAULT_DATA) -> None:
    """Print a new API token, with which a script acts as the owner."""
    from pegwise.core.database import Database
    from pegwise.server.auth.credentials import OWNER_ID, issue

    with Database(_served_folder(data).database_url).write() as session:
        secret, _ = issue(session, "token", name, OWNER_ID)
    print(secret)
