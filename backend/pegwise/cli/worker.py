"""`pegwise worker`."""

import getpass
import logging
import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pegwise.core.errors import BadInput, PegwiseError

CODE_FILE = "join-code"
MAX_CODE_BYTES = 4096
DatabaseHost = Annotated[
    str | None,
    typer.Option(
        metavar="HOST[:PORT]",
        envvar="PEGWISE_DATABASE_HOST",
        help="Where PostgreSQL is from here, if the server's address of it does not hold.",
    ),
]


def read_code(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_CODE_BYTES)
    except OSError as error:
        raise BadInput(f"{file}: the join code cannot be read ({error.strerror}).") from error
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def check_host(database_host: str | None) -> str | None:
    if database_host is not None and not re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+])(:\d{1,5})?", database_host):
        raise BadInput("Give --database-host as HOST or HOST:PORT.")
    return database_host


def _ask() -> str:
    prompt = "Paste a join code from the console's Workers page: "
    return getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.read(MAX_CODE_BYTES)


def worker(
    data: Annotated[
        Path, typer.Option(metavar="DIR", envvar="PEGWISE_WORKER_DATA", help="The worker's own folder.")
    ] = Path("pegwise-worker"),
    join: Annotated[bool, typer.Option("--join", help="Ask for a new join code.")] = False,
    code_file: Annotated[Path | None, typer.Option(help="Read the join code from this file.")] = None,
    database_host: DatabaseHost = None,
    nice: Annotated[int, typer.Option(min=0, max=19, help="How far a trainer gives way to others.")] = 15,
) -> None:
    """Work for a server: run a cell, or train. The first start asks for a join code, and keeps it."""
    from pegwise.cli.folder import own_folder
    from pegwise.core.files import write_durably
    from pegwise.core.logs import start_logging
    from pegwise.core.workers import JoinCode

    folder, kept = data.expanduser().absolute(), data.expanduser() / CODE_FILE
    start_logging("worker")
    with ExitStack() as stack:
        own_folder(stack, folder, "another Pegwise process has this folder. Give each its own --data.")
        asking = code_file is None and (join or not kept.exists())
        code = JoinCode.parse(_ask() if asking else read_code(code_file or kept))
        from pegwise.jobs.joining import Applicant
        from pegwise.jobs.process import start_worker

        applicant = Applicant(folder, code, check_host(database_host))
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # a container's first process has no default
        settings = applicant.join_when_possible().model_copy(update={"niceness": nice})
        _keep_to_one_worker(folder, settings.name)
        if asking or code_file is not None:
            write_durably(kept, str(code).encode(), private=True)
        running, status = start_worker(settings), 1
        try:
            print(f"Joined {code.server_url} as {settings.name}. Ctrl+C ends it.", flush=True)
            applicant.stay(running, settings)
        except KeyboardInterrupt:
            status = 0
        except PegwiseError as error:
            logging.getLogger(__name__).error("%s", error)
        except Exception:
            logging.getLogger(__name__).exception("The worker met an error.")
        finally:
            try:
                running.close(at_once=status == 0)
            finally:
                os._exit(status)


def _keep_to_one_worker(folder: Path, name: str) -> None:
    """Its outbox and its halt are that worker's alone."""
    from pegwise.core.files import write_durably

    file = folder / "name"
    if not file.exists():
        write_durably(file, name.encode())
    elif (owner := file.read_text()) != name:
        raise BadInput(
            f"{folder}: this is the folder of {owner}, and the code is for {name}. Give a new --data."
        )
