"""Results wait here, on disk and in order, until the server has acknowledged them."""

import logging
import threading
import time
from pathlib import Path
from uuid import uuid4

import httpx
from pydantic import BaseModel, ValidationError

from pegwise.core.files import move_durably, sha256_of, write_durably
from pegwise.jobs.client import ServerClient, is_final

RETRY_S = 0.5

log = logging.getLogger(__name__)


class _Letter(BaseModel):
    route: str | None = None
    body: str = ""
    sha256: str | None = None  # of the file beside this letter, which is to be uploaded


class Outbox:
    def __init__(self, folder: Path, client: ServerClient) -> None:
        self._folder, self._client = folder, client
        folder.mkdir(exist_ok=True)
        self._changed = threading.Condition()
        self._waiting = sorted(folder.glob("*.json"))
        self._number = max((int(path.stem) for path in self._waiting), default=0)
        threading.Thread(target=self._deliver_all, name="outbox", daemon=True).start()

    def post(self, route: str, body: BaseModel | None = None) -> None:
        self._add(_Letter(route=route, body="" if body is None else body.model_dump_json()))

    def upload(self, file: Path) -> str:
        """Take a file away, and return the hash by which later letters can name it."""
        sha256 = sha256_of(file)
        self._add(_Letter(sha256=sha256), file)
        return sha256

    def wait_until_empty(self, timeout_s: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout_s)

    def _add(self, letter: _Letter, file: Path | None = None) -> None:
        with self._changed:
            self._number += 1
            path = self._folder / f"{self._number:012d}.json"
            if file is not None:
                move_durably(file, path.with_suffix(".file"))
            write_durably(path, letter.model_dump_json().encode())
            self._waiting.append(path)
            self._changed.notify_all()

    def _deliver_all(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                path = self._waiting[0]
            if not self._deliver(path):
                time.sleep(RETRY_S)
                continue
            with self._changed:
                self._waiting.pop(0)
                self._changed.notify_all()

    def _deliver(self, path: Path) -> bool:
        """Whether the letter has left the outbox."""
        file = path.with_suffix(".file")
        try:
            letter = _Letter.model_validate_json(path.read_bytes())
            if letter.sha256 is not None:
                self._client.upload(file, letter.sha256)
            if letter.route is not None:
                self._client.post(letter.route, letter.body)
        except (httpx.HTTPError, ValidationError, FileNotFoundError) as error:
            if isinstance(error, httpx.HTTPError) and not is_final(error):
                return False
            self._set_aside(
                path, error.response.text if isinstance(error, httpx.HTTPStatusError) else str(error)
            )
        path.unlink(missing_ok=True)
        file.unlink(missing_ok=True)
        return True

    def _set_aside(self, path: Path, cause: str) -> None:
        """A letter that can never be delivered must not hold up the rest, and is not thrown away either."""
        folder = self._folder / "refused" / uuid4().hex
        folder.mkdir(parents=True)
        for part in self._folder.glob(f"{path.stem}.*"):
            part.rename(folder / part.name)
        log.error("The server did not take a result, which is kept in %s: %s", folder, cause)
