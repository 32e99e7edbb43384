"""Whether a seated peg is keyed, and how much play it has about its axis. Radians and N m."""

from dataclasses import replace

import numpy as np

from pegwise.core.errors import TeachRefused
from pegwise.skills.driver import TEACH_SPEED_M_S, Driver, hybrid, turn_from, turned

MOST_TURN_RAD = float(np.radians(20))
"""No trial turns the tool further than this from the taught rotation."""
_FREE_RAD = float(np.radians(9))  # a peg that turns this far both ways needs no help with its angle
_LEAD_RAD = 0.02  # the controller closes about half of this in a decision
_FELT_N_M, _GIVE_N_M = 0.04, 0.1
_COMPLIANCE = 0.3  # rad/s per N m


def _deadline_s(driver: Driver) -> float:
    return driver.observation.time_s + 3 + 2 * MOST_TURN_RAD / min(driver.cell.limits.turn_rad_s, 0.1)


def _twist(driver: Driver, way: int, most_rad: float) -> float | None:
    """Turn until the key bears, while x and y give way. Gives the angle there, or None if it never does."""
    deadline_s, about_z = _deadline_s(driver), np.eye(6)[5]
    while way * (turn_rad := turn_from(driver.rotation, driver.sample.pose[3:])) < most_rad:
        torque_n_m = np.mean([sample.wrench[5] for sample in driver.observation.samples[0][-3:]])
        if -way * torque_n_m > _FELT_N_M:
            return turn_rad
        if driver.observation.time_s > deadline_s:
            raise TeachRefused("The tool does not turn. Check the cell's limit on turning speed.")
        # What the peg has been through already is crossed at full speed.
        ahead = turned(driver.rotation, way * max(way * turn_rad + _LEAD_RAD, 0))
        free = hybrid(driver.position, ahead, TEACH_SPEED_M_S, floating=True)
        driver.step(
            replace(free, compliance=free.compliance + _COMPLIANCE * about_z, give=_GIVE_N_M * about_z)
        )
    return None


def feel_play(driver: Driver) -> float | None:
    """How far the peg can turn either way from the middle, where it is left. None if it turns freely."""
    place_m, far_rad = driver.position, 2 * _FREE_RAD
    high = _twist(driver, 1, _FREE_RAD)
    low = _twist(driver, -1, _FREE_RAD if high is None else far_rad - high)
    if high is None and low is not None:
        high = _twist(driver, 1, far_rad + low)
    play_rad = None
    if high is not None and low is not None:
        driver.rotation, play_rad = turned(driver.rotation, (high + low) / 2), (high - low) / 2
    elif (end := high if low is None else low) is not None:
        driver.rotation, play_rad = turned(driver.rotation, end - np.copysign(_FREE_RAD, end)), _FREE_RAD
    deadline_s = _deadline_s(driver)
    while driver.askew_rad > 0.001 and driver.observation.time_s < deadline_s:
        driver.steer(place_m, TEACH_SPEED_M_S, floating=True)
    return play_rad
