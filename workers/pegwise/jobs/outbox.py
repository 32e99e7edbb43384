"""Results wait here, on disk and in order, until the server has acknowledged them."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx
from pydantic import BaseModel, ValidationError

from pegwise.core.files import move_durably, sha256_of, write_durably
from pegwise.core.workers import SUPERSEDED
from pegwise.jobs.client import ServerClient, is_final, status_of

RETRY_S = 0.5
RESERVE_BYTES = 1_000_000
"""Held back, and given up when the disk fills, so that the job under way can still store its results."""

log = logging.getLogger(__name__)


class _Letter(BaseModel):
    route: str | None = None
    body: str = ""
    sha256: str | None = None  # of the file beside this letter, which is to be uploaded


class Outbox:
    def __init__(self, folder: Path, client: ServerClient) -> None:
        self._folder, self._client = folder, client
        self._reserve, self._pledge = folder / "reserve", folder / "pledge"
        folder.mkdir(exist_ok=True)
        self._changed = threading.Condition()
        self._waiting = deque(sorted(folder.glob("*.json")))
        self._unwritten: dict[Path, bytes] = {}  # for which the disk had no room at all
        self._number = max((int(path.stem) for path in self._waiting), default=0)
        if self._pledge.exists():
            self._waiting.append(self._pledge.rename(self._next_path()))
        self.restore_reserve()
        threading.Thread(target=self._deliver_all, name="outbox", daemon=True).start()

    def __len__(self) -> int:
        return len(self._waiting)

    def post(self, route: str, body: BaseModel | None = None) -> None:
        self._add(_Letter(route=route, body="" if body is None else body.model_dump_json()))

    def upload(self, file: Path) -> str:
        """Take a file away, and return the hash by which later letters can name it."""
        sha256 = sha256_of(file)
        self._add(_Letter(sha256=sha256), file)
        return sha256

    def pledge(self, route: str, body: BaseModel) -> None:
        """The first form of the next post. It is sent only if this process dies before that post."""
        self._write(
            self._pledge, _Letter(route=route, body=body.model_dump_json()).model_dump_json().encode()
        )

    def restore_reserve(self) -> None:
        with suppress(OSError):
            if not self._reserve.exists():
                write_durably(self._reserve, bytes(RESERVE_BYTES))

    def wait_until_empty(self, timeout_s: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout_s)

    def _next_path(self) -> Path:
        self._number += 1
        return self._folder / f"{self._number:012d}.json"

    def _write(self, path: Path, content: bytes) -> bool:
        for _ in range(2):
            with suppress(OSError):
                write_durably(path, content)
                return True
            with suppress(OSError):
                self._reserve.unlink()
        log.error("A result could not be written to %s, and waits in memory. Check the disk.", self._folder)
        return False

    def _add(self, letter: _Letter, file: Path | None = None) -> None:
        with self._changed:
            path, content = self._next_path(), letter.model_dump_json().encode()
            if file is not None:
                with suppress(OSError):  # the letter is then set aside, and what names the file goes on
                    move_durably(file, path.with_suffix(".file"))
            if not self._write(path, content):
                self._unwritten[path] = content
            elif letter.route is not None:
                self._pledge.unlink(missing_ok=True)
            self._waiting.append(path)
            self._changed.notify_all()

    def _deliver_all(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                path = self._waiting[0]
            try:
                self._deliver(path)
            except (httpx.HTTPError, OSError):
                time.sleep(RETRY_S)
                continue
            with self._changed:
                self._unwritten.pop(self._waiting.popleft(), None)
                self._changed.notify_all()

    def _deliver(self, path: Path) -> None:
        """Returns once the letter has left the outbox."""
        file = path.with_suffix(".file")
        try:
            letter = _Letter.model_validate_json(self._unwritten.get(path) or path.read_bytes())
            if letter.sha256 is not None:
                self._client.upload(file, letter.sha256)
            if letter.route is not None:
                self._client.post(letter.route, letter.body)
        except (httpx.HTTPError, ValidationError, FileNotFoundError) as error:
            if isinstance(error, httpx.HTTPError) and not is_final(error):
                raise
            if status_of(error) != SUPERSEDED:
                cause = error.response.text if isinstance(error, httpx.HTTPStatusError) else str(error)
                self._set_aside(path, cause)
        path.unlink(missing_ok=True)
        file.unlink(missing_ok=True)

    def _set_aside(self, path: Path, cause: str) -> None:
        """A letter that can never be delivered must not hold up the rest, and is not thrown away either."""
        folder = self._folder / "refused" / uuid4().hex
        folder.mkdir(parents=True)
        for part in self._folder.glob(f"{path.stem}.*"):
            part.rename(folder / part.name)
        log.error("The server did not take a result, which is kept in %s: %s", folder, cause)
