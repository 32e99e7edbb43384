"""The arm's pose and force without control of it, and the hand push that confirms the force's direction."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

import numpy as np

from pegwise.cell.interface import Floats, Sample
from pegwise.core.setup import Setup
from pegwise.hardware.arm import Arm
from pegwise.hardware.problems import Blocker
from pegwise.hardware.reports import Reading

Push = Literal["up", "x"]
"""Along the base's z or x. Both are needed: only a push from the side shows a sensor that is turned."""

_WAYS: dict[Push, Floats] = {"up": np.eye(3)[2], "x": np.eye(3)[0]}
_PUSH_N, _ASKEW_DEG = 8.0, 30.0
_MEAN_OF = 25  # readings, 0.2 s


class PushResult(NamedTuple):
    agrees: bool
    text: str
    force_n: tuple[float, ...]  # as felt, along the base axes
    felt: bool = True


class Monitor:
    """Raises `NotReady` when the robot cannot be read, at the start or later. Then make a new one."""

    def __init__(self, setup: Setup, stop: threading.Event | None = None) -> None:
        self._recent: deque[Reading] = deque(maxlen=_MEAN_OF)
        self._zero = np.zeros(6)
        self._arm = Arm(setup, control=False, stop=stop, on_reading=self._recent.append)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._arm.__exit__()

    def sample(self) -> Sample:
        reading = self._after(0.0)
        return Sample(reading.time_s, np.array(reading.pose), reading.wrench - self._zero)

    def blockers(self) -> list[Blocker]:
        """Watches for long enough to tell a stale sensor."""
        self._after(0.0)
        self._after(0.1)
        return self._arm.wait(lambda reading: not reading.held or _names_force(reading)).blockers

    def tare(self) -> None:
        self._after(0.0)
        self._after(0.25)
        self._zero = self._mean()

    def check_push(
        self,
        push: Push,
        within_s: float = 10.0,
        on_ready: Callable[[], object] = lambda: None,
        go_on: Callable[[], object] = lambda: None,
    ) -> PushResult:
        """Tares, calls `on_ready`, then waits for a person to push the tool that way. `go_on` may raise."""
        self.tare()
        on_ready()
        deadline_s, force = time.monotonic() + within_s, np.zeros(3)
        while np.linalg.norm(force) < _PUSH_N:
            go_on()
            if self._after(0.02).time_s > deadline_s:
                text = f"No push was felt. Push the tool with about {2 * _PUSH_N:.0f} N."
                return PushResult(False, text, tuple(force.tolist()), felt=False)
            force = (self._mean() - self._zero)[:3]
        askew_deg = math.degrees(math.acos(np.clip(force @ _WAYS[push] / np.linalg.norm(force), -1, 1)))
        if askew_deg < _ASKEW_DEG:
            text = "The force points the way that you pushed."
        elif askew_deg > 180 - _ASKEW_DEG and push == "up":
            text = "The force points against your push. Change the sensor's 'reversed' setting."
        else:
            text = f"The force is {askew_deg:.0f} degrees off your push. Check the sensor's turn and the TCP."
        return PushResult(askew_deg < _ASKEW_DEG, text, tuple(force.tolist()))

    def _after(self, wait_s: float) -> Reading:
        due_s = time.monotonic() + wait_s
        return self._arm.wait(lambda reading: reading.time_s >= due_s)

    def _mean(self) -> Floats:
        mean: Floats = np.mean([reading.wrench for reading in self._recent.copy()], axis=0)
        return mean


def _names_force(reading: Reading) -> bool:
    return any(blocker.code == "force_stale" for blocker in reading.blockers)
