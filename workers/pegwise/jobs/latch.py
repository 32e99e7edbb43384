"""A cell's halt, kept on its worker's disk so that only a person's Reset ends it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from pegwise.core.errors import Halted
from pegwise.core.files import write_durably
from pegwise.core.logs import event
from pegwise.core.protocol import Halt

log = logging.getLogger(__name__)


class HaltLatch:
    def __init__(self, folder: Path) -> None:
        self.stop = threading.Event()
        """Set while halted. The cell's guard reads it on every tick."""
        self.halt: Halt | None = None
        self._lock = threading.Lock()
        self._inserting = False
        self._owed: str | None = None  # why the cell is to halt after this insertion
        self._file = folder / "halt.json"
        self._alive = folder / "alive"  # only an orderly end removes it
        try:
            self.halt = Halt.model_validate_json(self._file.read_bytes())
            self.stop.set()
        except FileNotFoundError:
            if self._alive.exists():
                self.engage("crash", "The cell's worker ended unexpectedly.")
        except ValidationError:
            self.engage("crash", "The cell was halted, and the record of why is damaged.")
        write_durably(self._alive, b"")

    def engage(self, cause: Literal["stop", "fault", "crash"], reason: str) -> Halt:
        """Halt the cell. The first cause stands, and is returned."""
        with self._lock:
            first = self.halt is None
            halt = self.halt = self.halt or Halt(cause=cause, reason=reason, since=datetime.now(UTC))
            self.stop.set()  # before the disk, which may be slow or full
            try:
                if first:
                    event("halted", cause=cause, reason=reason)
                    write_durably(self._file, halt.model_dump_json().encode())
            except OSError:
                log.exception(
                    "The halt could not be written. It holds, but its reason will not outlast a restart."
                )
            return halt

    def engage_after_insertion(self, reason: str) -> None:
        """For a cell that has lost the server: a peg left half in is worse than one that is seated."""
        with self._lock:
            if self._inserting:
                self._owed = self._owed or reason
                return
        self.engage("crash", reason)

    @contextmanager
    def insertion(self) -> Iterator[None]:
        with self._lock:
            self._inserting = True
        try:
            yield
        finally:
            with self._lock:
                self._inserting, owed, self._owed = False, self._owed, None
        if owed is not None:
            self.engage("crash", owed)

    def check(self) -> None:
        if (halt := self.halt) is not None:
            raise Halted(halt.reason)

    def reset(self) -> None:
        with self._lock:
            self._file.unlink(missing_ok=True)
            self.halt = None
            self.stop.clear()
            event("reset")

    def close(self) -> None:
        with self._lock:
            if self.halt is None or self._file.exists():
                self._alive.unlink()
