"""Hold-to-move. The link puts in what a person holds down, and whoever has borrowed the cell reads it."""

import threading
import time
from collections.abc import Callable

from pegwise.core.protocol import Jog

HOLD_S = 0.1
"""A jog counts this long after it arrives. Read at least every 0.1 s, it moves the arm for 0.2 s at most."""
TICKET_S = 0.5
"""A jog answers a ticket. One that comes late, or was sent without a live view, does not count."""
_STILL = (0.0,) * 6


class Pendant:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self.forget()

    def forget(self) -> None:
        """Nothing that was sent before now counts, nor any answer to an earlier ticket."""
        with self._lock:
            self._axes: tuple[float, ...] = _STILL
            self._since_s = self._until_s = self._clock()
            self._done = False

    def ticket(self) -> float:
        return self._clock()

    def hear(self, jog: Jog) -> None:
        with self._lock:
            now_s = self._clock()
            fresh = jog.ticket is not None and max(self._since_s, now_s - TICKET_S) <= jog.ticket <= now_s
            self._axes, self._until_s = jog.axes if fresh else _STILL, now_s + HOLD_S
            self._done |= fresh and jog.done

    def read(self) -> tuple[tuple[float, ...], bool]:
        """The six axes, and whether the person has said "done" since the last reading."""
        with self._lock:
            done, self._done = self._done, False
            return self._axes if self._clock() < self._until_s else _STILL, done
