"""Whether a worker's folder is sound, and whether it could join its server now."""

from collections.abc import Iterator
from pathlib import Path

from pegwise.cli.checks import Finding, check_folder, check_outbox
from pegwise.cli.worker import CODE_FILE, read_code
from pegwise.core.database import shown
from pegwise.core.errors import PegwiseError
from pegwise.core.workers import JoinCode


def check(folder: Path, database_host: str | None) -> Iterator[Finding]:
    from pegwise.jobs.joining import Applicant, check_queue

    yield from check_folder(folder)
    yield check_outbox(folder)
    step = "server"
    try:
        settings = Applicant(folder, JoinCode.parse(read_code(folder / CODE_FILE)), database_host).join()
        yield Finding(step, "ok", f"{settings.server_url} admits it as {settings.name}")
        step = "queue"
        check_queue(settings.queue_url)
        yield Finding(step, "ok", shown(settings.queue_url))
    except PegwiseError as error:
        yield Finding(step, "failed", str(error))
