"""`pegwise backup` and `pegwise restore`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit
from pegwise.cli.serve import DEFAULT_DATA, Data, Postgres, data_folder
from pegwise.core.errors import BadInput

_TABLE = ("backup", "made_at", "tables", "rows", "files")


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or a folder to put a dated one in.")],
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Write the database and all files to one ZIP file. The server may go on running."""
    from pegwise.core.tables import now
    from pegwise.migrations.backup import back_up

    if not (folder := data_folder(data)).has_database:
        raise BadInput(f"{folder.root}: this is no data folder. Give the --data of `pegwise serve`.")
    target = file / f"pegwise-{now():%Y%m%dT%H%M%SZ}.zip" if file.is_dir() else file
    manifest = back_up(folder, target)
    emit([{"backup": str(target), **manifest.figures(), "damaged": manifest.damaged}], as_json, _TABLE)
    if manifest.damaged:
        count, first = len(manifest.damaged), folder.root / manifest.damaged[0]
        raise BadInput(f"{first}: this file is damaged, and the backup lacks it (such files: {count}).")


def restore(
    file: Annotated[Path, typer.Argument(help="From `pegwise backup`.")],
    data: Data = DEFAULT_DATA,
    database: Postgres = None,
    as_json: AsJson = False,
) -> None:
    """Check a backup, and make a new data folder from it, on SQLite or an empty PostgreSQL database."""
    from pegwise.cli.folder import own_folder
    from pegwise.core.database import postgres_url
    from pegwise.migrations.restore import restore

    folder, url = data_folder(data), None if database is None else postgres_url(database)
    with ExitStack() as stack:
        own_folder(stack, folder.root, "Pegwise is using this folder. Give a new --data.")
        manifest = restore(file, folder, url)
    emit([{"backup": str(file), **manifest.figures()}], as_json, _TABLE)
