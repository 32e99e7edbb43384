"""`pegwise doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit
from pegwise.cli.serve import DEFAULT_DATA, data_folder
from pegwise.cli.worker import CODE_FILE, DatabaseHost, check_host


def doctor(
    data: Annotated[
        Path, typer.Option(metavar="DIR", envvar="PEGWISE_DATA", help="A server's folder, or a worker's.")
    ] = DEFAULT_DATA,
    deep: Annotated[
        bool, typer.Option("--deep", help="Also read the database and every file whole.")
    ] = False,
    database_host: DatabaseHost = None,
    as_json: AsJson = False,
) -> None:
    """Check this machine and an installation on it, and say what to mend. It moves nothing."""
    from pegwise.cli.checks import machine, server, worker

    folder, findings = data_folder(data), list(machine.check())
    if (folder.root / CODE_FILE).exists():
        findings += worker.check(folder.root, check_host(database_host))
    else:
        findings += server.check(folder, deep=deep)
    emit((finding._asdict() for finding in findings), as_json)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
