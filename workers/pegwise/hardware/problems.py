"""What keeps a real cell from starting, or halts it, in an operator's words."""

from collections.abc import Iterable
from typing import NamedTuple

from pegwise.core.errors import PegwiseError


class Blocker(NamedTuple):
    code: str  # for programs, such as "local_mode"
    text: str  # the cause, and what to do


class NotReady(PegwiseError):
    """A device cannot be used. Nothing has moved."""

    def __init__(self, blockers: Iterable[Blocker]) -> None:
        self.blockers = list(blockers)
        super().__init__(" ".join(blocker.text for blocker in self.blockers))


LINK_CLOSED = Blocker("unreachable", "The link to the robot was closed. Check its cable and its controller.")
LINK_SILENT = Blocker("unreachable", "The link to the robot went silent. Check its cable and the network.")
FORCE_STALE = Blocker("force_stale", "The force sensor gives no new readings. Check its cable.")
DRIVER_LOST = Blocker("driver", "The arm's driver ended unexpectedly. See the worker's log.")
DRIVER_CRASHED = Blocker(
    "driver",
    "The arm's driver ended in a crash, as it can when the link to the robot was closed. Check its cable.",
)
PROGRAM_RUNNING = Blocker("program_running", "The robot is running a program. Stop it on the pendant.")
PROGRAM_STOPPED = Blocker(
    "program_stopped",
    "The robot's program was stopped: on the pendant, or because this computer or the network fell behind.",
)

_PROTECTIVE = "The robot is in a protective stop. Find the cause, then enable the robot on its pendant."
_SAFEGUARD = "A safeguard has paused the robot. Clear the area and close the guard."
_EMERGENCY = "An emergency stop is pressed. Release it, then start the robot on its pendant."
_SAFETY_MODES = {3: _PROTECTIVE, 5: _SAFEGUARD, 6: _EMERGENCY, 7: _EMERGENCY}
_RUNNING = 7


def unreachable(host: str) -> Blocker:
    advice = "Check the address and the cable, and that its services are enabled under Security."
    return Blocker("unreachable", f"The robot at {host} does not answer. {advice}")


def camera_stale(label: str) -> Blocker:
    return Blocker("camera", f"The {label} gives no new pictures. Check its cable.")


def of_state(safety_mode: int, robot_mode: int, slider: float) -> list[Blocker]:
    """From RTDE's `safety_mode`, `robot_mode` and `target_speed_fraction`."""
    found = []
    if safety_mode not in (1, 2):
        other = f"The robot's safety system has stopped it (mode {safety_mode}). See its pendant."
        found.append(Blocker("safety", _SAFETY_MODES.get(safety_mode, other)))
    elif robot_mode != _RUNNING:
        found.append(Blocker("power", "The arm is not started. Power it on and release its brakes."))
    if slider < 0.995:
        advice = "Set it to 100%; the set-up's limits keep the arm slow."
        found.append(Blocker("speed_slider", f"The pendant's speed slider is at {slider:.0%}. {advice}"))
    return found
