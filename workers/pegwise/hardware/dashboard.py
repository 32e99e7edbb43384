"""The controller's dashboard port, spoken directly so that it works while ur_rtde hangs.

Each request has a connection of its own: one that predates a switch to remote control refuses commands.
"""

import re
import socket
from contextlib import suppress

from pegwise.core.setup import Robot
from pegwise.hardware import problems
from pegwise.hardware.problems import Blocker

PORT = 29999


def _ask(host: str, request: str, within_s: float) -> str:
    with socket.create_connection((host, PORT), within_s) as link, link.makefile("rb") as lines:
        lines.readline(1000)
        link.sendall(f"{request}\n".encode())
        return lines.readline(1000).decode(errors="replace").strip()


def stop_program(host: str) -> None:
    """If the link is down, the controller's watchdog has done the same."""
    with suppress(OSError):
        _ask(host, "stop", 0.5)


def blockers(robot: Robot) -> list[Blocker]:
    try:
        found = re.search(r"(\d+)\.(\d+)\.\d+", _ask(robot.host, "PolyscopeVersion", 2.0))
        if found is None:
            return [problems.unreachable(robot.host)]
        version = int(found[1]), int(found[2])
        local = version >= (5, 6) and _ask(robot.host, "is in remote control", 2.0) != "true"
    except (OSError, UnicodeError):
        return [problems.unreachable(robot.host)]
    wrong = _wrong_version(robot, version)
    listed = (
        [Blocker("version", f"The robot runs PolyScope {version[0]}.{version[1]}. {wrong}")] if wrong else []
    )
    if local:
        listed.append(Blocker("local_mode", "The robot is in local mode. Switch it to remote control."))
    return listed


def _wrong_version(robot: Robot, version: tuple[int, int]) -> str | None:
    if not ((3, 9) <= version < (4, 0) or (5, 4) <= version < (6, 0)):
        return "Pegwise needs 3.9 or later on a CB3, or 5.4 or later in the 5 series on an e-Series."
    if (version[0] == 3) != (robot.model == "cb3"):
        return f"Choose {'CB3' if version[0] == 3 else 'e-Series'} as its model in the set-up."
    if robot.upper_registers and version >= (5, 23):
        return "The upper registers do not work there: turn them off, and the fieldbus too."
    return None
