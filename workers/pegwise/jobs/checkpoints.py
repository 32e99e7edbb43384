"""Keeps the server's copy of a training folder fresh, so that another worker can go on from it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from pegwise.core.files import sha256_of
from pegwise.core.logs import event
from pegwise.core.workers import Checkpoint
from pegwise.jobs.client import ServerAway
from pegwise.jobs.task import Task

LOOK_S = 1.0


class _Copy:
    def __init__(self, task: Task, folder: Path) -> None:
        self._task, self._folder = task, folder
        self._shelf = f"/jobs/{task.assignment.job_id}/checkpoint"
        self._uploaded: dict[tuple[str, int], str] = {}  # hashes, by a file's name and time
        self._stored: dict[str, str] = {}

    def fetch(self) -> None:
        """The folder stays as it is if this worker made the newest checkpoint, or a later one."""
        task, mark = self._task, self._task.folder / "attempt"
        try:
            newest = Checkpoint.model_validate_json(task.client.get(self._shelf).content)
        except httpx.HTTPError as error:
            raise ServerAway("The server went away before it sent the checkpoint.") from error
        if int((mark.exists() and mark.read_text()) or 0) < newest.attempt:
            shutil.rmtree(self._folder, ignore_errors=True)
            for name, sha256 in newest.files.items():
                task.client.download(sha256, self._folder / name, self._shelf)
            event("checkpoint fetched", job_id=task.assignment.job_id, attempt=newest.attempt)
        self._folder.mkdir(exist_ok=True)
        mark.write_text(str(task.assignment.attempt))

    def send(self) -> None:
        # Training writes a card after its weights. Read in the other order, no card is ahead of them.
        cards = sorted(self._folder.glob("*.json"))
        paths = [path for card in cards for path in (card, card.with_suffix(".safetensors"))]
        files = {path.name: self._upload(path) for path in paths}
        if files != self._stored:
            checkpoint = Checkpoint(attempt=self._task.assignment.attempt, files=files)
            self._task.client.post(self._shelf, checkpoint.model_dump_json())
            self._stored = files
            self._uploaded = {key: sha for key, sha in self._uploaded.items() if files.get(key[0]) == sha}

    def _upload(self, path: Path) -> str:
        held = self._task.folder / "sending"  # a second name, under which training cannot replace it
        held.unlink(missing_ok=True)
        held.hardlink_to(path)
        key = path.name, held.stat().st_mtime_ns
        if key not in self._uploaded:
            sha256 = sha256_of(held)
            self._task.client.upload(held, sha256, self._shelf)
            self._uploaded[key] = sha256
        return self._uploaded[key]


@contextmanager
def shared_checkpoints(task: Task, folder: Path) -> Iterator[None]:
    copy, done = _Copy(task, folder), threading.Event()

    def keep_sending() -> None:
        while not done.wait(LOOK_S):
            with suppress(httpx.HTTPError, OSError):  # the next round sends what is newest then
                copy.send()

    copy.fetch()
    threading.Thread(target=keep_sending, name="checkpoints", daemon=True).start()
    try:
        yield
    finally:
        done.set()
