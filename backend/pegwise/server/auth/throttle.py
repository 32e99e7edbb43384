"""Limits on guessing passwords. Used on the event loop alone."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from pegwise.server.problems import Refusal

WINDOW_S = 300
PER_NAME_AND_ADDRESS, PER_ADDRESS, PER_NAME = 5, 30, 50


class _Try(NamedTuple):
    time_s: float
    name: str
    address: str


class Throttle:
    """The tightest limit is for one name at one address, so a stranger cannot lock anyone out by it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._tries: deque[_Try] = deque()

    def attempt(self, name: str, address: str) -> None:
        """Counts as wrong from the start, so that tries sent all at once gain nothing."""
        now_s = self._clock()
        while self._tries and self._tries[0].time_s <= now_s - WINDOW_S:
            self._tries.popleft()
        named = [each for each in self._tries if each.name == name]
        for tries, most in (
            ([each for each in named if each.address == address], PER_NAME_AND_ADDRESS),
            ([each for each in self._tries if each.address == address], PER_ADDRESS),
            (named, PER_NAME),
        ):
            if len(tries) >= most:
                wait_s = math.ceil(tries[0].time_s + WINDOW_S - now_s)
                refusal = Refusal(
                    429, f"Too many wrong passwords. Try again in {math.ceil(wait_s / 60)} min."
                )
                refusal.headers = {"Retry-After": str(wait_s)}
                raise refusal
        self._tries.append(_Try(now_s, name, address))

    def forgive(self, name: str, address: str) -> None:
        self._tries = deque(each for each in self._tries if (each.name, each.address) != (name, address))
