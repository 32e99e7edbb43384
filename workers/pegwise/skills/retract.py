"""Pulling a peg straight out, from wherever a job or a halt left it. Metres, base frame."""

import numpy as np

from pegwise.cell.interface import Cell
from pegwise.cell.poses import matrix
from pegwise.core.errors import TeachRefused
from pegwise.skills.driver import UP, Driver

_EASE_M, _EASE_N, _EASE_M_S, _EASES = 0.001, 10.0, 0.005, 2
_PULL_N = 12.0
_ASIDE_M = 0.002
_MOST_TILT_DEG = 10.0


def retract(cell: Cell, height_m: float) -> None:
    """Up to a height for the tool's point, giving way to the walls. The force sensor is then tared.

    A cell that opens on a pressed peg has taken that load for zero, and would feel its release as a pull.
    So the peg is first eased up and tared, twice. A stuck peg is thus pulled with 32 N at the very most.
    """
    driver = Driver(cell, "retract")
    if (tilt_deg := np.degrees(np.arccos(min(1.0, matrix(driver.rotation)[2, 2])))) > _MOST_TILT_DEG:
        raise TeachRefused(f"The peg leans by {tilt_deg:.0f} degrees, too far to be pulled up. Jog it out.")
    height_m, line_m = min(height_m, cell.limits.workspace_high_m[2]), driver.position[:2]

    def pull(to_m: float, speed_m_s: float, force_n: float, within_s: float) -> bool:
        deadline_s = driver.observation.time_s + within_s
        while driver.position[2] < to_m - 0.0003:
            if driver.observation.time_s > deadline_s:
                return False
            # A false zero would otherwise carry a free peg sideways without end.
            near = bool(np.linalg.norm(driver.position[:2] - line_m) < _ASIDE_M)
            driver.steer(np.append(driver.position[:2], to_m), speed_m_s, force_n * UP, floating=near)
        return True

    for _ in range(_EASES):
        pull(min(driver.position[2] + _EASE_M, height_m), _EASE_M_S, _EASE_N, 0.6)
        driver.tare()
    patience_s = 3 + 4 * abs(height_m - driver.position[2]) / driver.speed_m_s
    if not pull(height_m, driver.speed_m_s, _PULL_N, patience_s):
        raise TeachRefused("The peg is stuck in the hole. Free it by hand, then try again.")
    driver.tare()
