"""One fault during motion, timed on the virtual controller's own clock.

Run as a module, this is the cell's owner: it moves the arm, and keeps asking for motion after a halt.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pegwise.bench.ur_rig import Rig
from pegwise.cell.interface import TICK_S, Setpoint
from pegwise.core.errors import Halted, PegwiseError
from pegwise.core.setup import Setup
from pegwise.hardware.cell import RealCell

FAULTS = {
    "link_closed": "link to the robot was closed",
    "link_silent": "link to the robot went silent",
    "driver_killed": "driver ended",
    "worker_killed": "",  # no one is left to say
    "camera_frozen": "camera gives no new pictures",
    "force_frozen": "force sensor",
    "protective_stop": "protective stop",
    "emergency_stop": "emergency stop",
    "safeguard_pause": "safeguard",
}
"""Each with words that the cause must hold."""

_AFTERWARDS_S = 0.4


class Outcome(NamedTuple):
    still_s: float  # from the last good sample to the arm's last motion, also after the fault has gone
    stalled_s: float  # of that, the time for which a live driver missed its ticks
    cause: str
    program_running: bool  # at the end
    unlocks: int  # requests to clear a protective stop


def _until(happened: Callable[[], object], what: str) -> None:
    deadline_s = time.monotonic() + 30
    while not happened():
        if time.monotonic() > deadline_s:
            raise PegwiseError(f"The virtual arm did not {what}.")
        time.sleep(0.02)


def inject(rig: Rig, fault: str, after_s: float = 0.1) -> Outcome:
    """`fault` is one of `FAULTS`, or any other switch of the virtual controller."""
    rig.clear()
    rig.ask("piece")
    command = [sys.executable, "-m", __spec__.name, rig.setup.model_dump_json()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.PIPE, text=True) as owner:
        assert owner.stdout is not None
        try:
            if not (driver_pid := owner.stdout.readline()):
                raise PegwiseError("The cell did not open.")
            time.sleep(after_s)
            _until(lambda: rig.ask("state")["moving"], "move")
            if fault.endswith("_killed"):
                os.kill(int(driver_pid) if fault == "driver_killed" else owner.pid, signal.SIGKILL)
                since_s = time.monotonic()
            else:
                since_s = rig.ask("switches", **{fault: True})["wall_s"]
            cause = owner.stdout.readline().strip()
            if fault.startswith("camera"):
                since_s = rig.ask("state")["last_picture_s"]
            _until(lambda: not rig.ask("state")["moving"], "stop")
            rig.clear()
            time.sleep(_AFTERWARDS_S)
            state = rig.ask("state", since_s=since_s)
        finally:
            owner.kill()
    commands = rig.ask("commands", since_s=since_s - TICK_S)
    gaps_s = np.diff([own_s for wall_s, own_s, *_ in commands if wall_s < since_s + state["moved_for_s"]])
    stalled_s = float((gaps_s[gaps_s > 2.5 * TICK_S] - TICK_S).sum())
    return Outcome(state["moved_for_s"], stalled_s, cause, state["program_running"], state["unlocks"])


def _own(setup: Setup) -> None:
    with RealCell(setup, on_halt=lambda cause: print(cause, flush=True)) as cell:
        upward = Setpoint(cell.step([None]).arm.pose + 0.1 * np.eye(6)[2], cell.limits.speed_m_s)
        print(cell.driver_pid, flush=True)
        while cell.time_s < 30:
            with suppress(Halted):
                cell.step([upward])
            time.sleep(0.01)


if __name__ == "__main__":
    _own(Setup.model_validate_json(sys.argv[1]))
