"""`pegwise serve`, and the commands that let people and scripts into it."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pegwise.core.errors import BadInput

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from pegwise.core.settings import DataFolder

DEFAULT_DATA = Path("pegwise-data")
Data = Annotated[Path, typer.Option(metavar="DIR", envvar="PEGWISE_DATA", help="The data folder.")]
Postgres = Annotated[
    str | None,
    typer.Option(
        "--database", metavar="URL", envvar="PEGWISE_DATABASE", help="PostgreSQL, in place of SQLite."
    ),
]


def data_folder(data: Path) -> "DataFolder":
    from pegwise.core.settings import DataFolder

    return DataFolder(data.expanduser().absolute())


@contextmanager
def _served(folder: "DataFolder") -> Iterator["Session"]:
    from sqlalchemy.exc import OperationalError

    from pegwise.core.database import Database, unusable

    if not (folder.address.is_file() and folder.has_database):
        raise BadInput(
            f"{folder.root}: Pegwise has not served this folder. Give the --data of `pegwise serve`."
        )
    try:
        with Database(folder.database_url).write() as session:
            yield session
    except OperationalError as error:
        raise unusable(folder.database_url, error) from error


def serve(
    data: Data = DEFAULT_DATA,
    host: Annotated[
        str, typer.Option(help="Address to listen on. Beyond loopback needs --tls.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    name: Annotated[list[str] | None, typer.Option(help="A host name that browsers use. Repeatable.")] = None,
    tls: Annotated[
        bool, typer.Option("--tls", help="Use TLS, with a certificate that Pegwise makes.")
    ] = False,
    cert: Annotated[Path | None, typer.Option(help="A TLS certificate of your own, PEM.")] = None,
    key: Annotated[Path | None, typer.Option(help="The certificate's private key, PEM.")] = None,
    database: Postgres = None,
    workers: Annotated[bool, typer.Option(help="Run the workers that have no join code.")] = True,
    join_codes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write join codes for the simulated cell and the trainer here."),
    ] = None,
    halted: Annotated[
        bool, typer.Option("--halted", help="Start cells halted, as a service should.")
    ] = False,
    lost_after: Annotated[
        int, typer.Option(min=2, max=3600, help="Seconds after which a job is taken from an absent worker.")
    ] = 30,
) -> None:
    """Start the console, its database, a simulated cell and the workers."""
    from pegwise.cli.launch import Plant, launch
    from pegwise.core.settings import LOOPBACK_NAMES, is_loopback

    if (cert is None) != (key is None):
        raise BadInput("TLS needs both --cert and --key.")
    folder, names, pair = data_folder(data), name or [], (cert, key) if cert and key else None
    if tls and pair is None:
        from pegwise.server.certificate import fingerprint, own_certificate

        own_name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        pair = own_certificate(folder, (*names, own_name, *LOOPBACK_NAMES))
        print(f"Browsers warn until they trust {pair[0]}. Its SHA-256 is\n{fingerprint(pair[0])}", flush=True)
    if pair is None and not is_loopback(host):
        raise BadInput(f"--host {host} can be reached from other machines. Add --tls, or --cert and --key.")
    launch(folder, host, port, names, pair, Plant(database, workers, join_codes, halted, lost_after))


def link(data: Data = DEFAULT_DATA) -> None:
    """Print a new single-use link that signs in the owner."""
    from pegwise.server.auth.credentials import issue_link

    with _served(folder := data_folder(data)) as session:
        url = issue_link(session, folder.address.read_text())
    print(url)


def token(name: Annotated[str, typer.Argument(help="What it is for.")], data: Data = DEFAULT_DATA) -> None:
    """Print a new API token, with which a script acts as the owner."""
    from pegwise.server.auth.credentials import OWNER_ID, issue

    with _served(data_folder(data)) as session:
        secret, _ = issue(session, "token", name, OWNER_ID)
    print(secret)
