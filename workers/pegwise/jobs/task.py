"""What the code for a kind of job is given."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pegwise.core.errors import PegwiseError
from pegwise.core.protocol import Assignment, NewFile
from pegwise.jobs.client import ServerClient
from pegwise.jobs.outbox import Outbox
from pegwise.jobs.reporter import Reporter


class JobFailed(PegwiseError):
    """The job ended in good order without doing what was asked. The cell need not be halted."""


@dataclass(frozen=True)
class Task:
    assignment: Assignment
    folder: Path
    """The job's own, kept across attempts and removed at its end."""
    client: ServerClient
    outbox: Outbox
    reporter: Reporter

    def hand_in(self, what: str, body: BaseModel) -> None:
        self.outbox.post(f"/jobs/{self.assignment.job_id}/{what}", body)

    def hand_in_file(self, path: Path) -> None:
        self.hand_in("files", NewFile(name=path.name, sha256=self.outbox.upload(path)))
