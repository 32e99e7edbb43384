"""The first part of Teach: measure the hole by touch while taking the peg out. Metres, base frame."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats
from pegwise.core.errors import TeachRefused
from pegwise.skills.driver import TEACH_SPEED_M_S, UP, Driver

_FEEL_SPEED_M_S = 0.004
_FEEL_N = 4.0
_EASE_M = 0.00015
_WIDEST_CLEARANCE_M = 0.0045
_SEAT_TRAVEL_M = 0.002
DEEPEST_M = 0.045
_NOT_SEATED = "The peg is not seated: {}. Push it to the bottom of the hole by hand, then teach again."


class Fit(BaseModel):
    """The hole as the tool feels it. Places are those of the tool point, with the peg under no load."""

    model_config = ConfigDict(frozen=True)

    mouth_m: tuple[float, float, float]  # the peg is centred and its tip level with the surface
    rotation: tuple[float, float, float]
    depth_m: float  # from the mouth to where the peg bottoms out
    clearance_m: float
    axial_n_m: float  # stiffness of arm and grasp together
    sideways_n_m: float


class _Press(NamedTuple):
    """Along the way of the press."""

    place_m: float
    force_n: float
    stiffness_n_m: float

    def contact_m(self, stiffness_n_m: float) -> float:
        """Where the force began. The stiffness is best taken from several presses."""
        return self.place_m - self.force_n / stiffness_n_m


def _touch(driver: Driver, way: Floats, travel_m: float, at_m: Floats) -> _Press | None:
    """Press along a unit vector. None if nothing is there."""
    goal = at_m + way * (travel_m + 0.0005)
    deadline_s = driver.observation.time_s + 2 + 2 * travel_m / _FEEL_SPEED_M_S

    def reading() -> tuple[float, float]:
        return float(np.dot(driver.position, way)), -float(np.dot(driver.force, way))

    def rest_at(hold_m: Floats) -> tuple[float, float]:
        for _ in range(3):
            driver.steer(hold_m, _FEEL_SPEED_M_S)
        return reading()

    while reading()[1] < 0.9 * _FEEL_N:
        if np.dot(driver.position - at_m, way) > travel_m or driver.observation.time_s > deadline_s:
            return None
        driver.steer(goal, _FEEL_SPEED_M_S, 1.2 * _FEEL_N * way)
    # Two rests at different loads give the stiffness, free of the sensor's lag.
    hard_m, hard_n = rest_at(driver.position)
    ease_m = _EASE_M
    while (soft := rest_at(driver.position - ease_m * way))[1] > 0.7 * hard_n and ease_m < 0.001:
        ease_m *= 2
    soft_m, soft_n = soft
    stiffness = min(max((hard_n - soft_n) / max(hard_m - soft_m, 1e-6), 2e3), 5e5)
    return _Press((hard_m + soft_m) / 2, (hard_n + soft_n) / 2, stiffness)


def _settle(driver: Driver, goal_m: Floats) -> None:
    for _ in range(40):
        driver.steer(goal_m, 2 * _FEEL_SPEED_M_S)
        if np.linalg.norm(goal_m - driver.position) < 0.00005:
            return


def _centre(driver: Driver, start_m: Floats) -> tuple[Floats, float, float]:
    """Halve a chord in x, then in y, then in x again. Gives the centre, the clearance and the stiffness."""
    centre, presses = start_m.copy(), []
    for axis in (0, 1, 0):
        for sign in (1, -1):
            if (press := _touch(driver, sign * np.eye(3)[axis], _WIDEST_CLEARANCE_M, centre)) is None:
                raise TeachRefused(_NOT_SEATED.format("no wall was felt beside it"))
            presses.append(press)
        stiffness = float(np.mean([press.stiffness_n_m for press in presses]))
        walls = [press.contact_m(stiffness) for press in presses]
        centre[axis] = (walls[-2] - walls[-1]) / 2
        _settle(driver, centre)
    return centre, max(min(sum(walls[2:4]), sum(walls[4:])), 2e-5), stiffness


def _leave(driver: Driver, centre_m: Floats, wall_m: float) -> float:
    """Slide up one wall until it is gone. Gives the tool's height there, to within a millimetre or so."""
    beside = centre_m + np.array([wall_m, 0, 0])
    _settle(driver, beside)
    pressed_n, began_s = -driver.force[0], driver.observation.time_s
    while -driver.force[0] > 0.3 * pressed_n:
        if driver.position[2] - centre_m[2] > DEEPEST_M:
            raise TeachRefused(
                f"The hole is deeper than {1000 * DEEPEST_M:.0f} mm, which Teach cannot handle."
            )
        if driver.force[2] < -12 or driver.observation.time_s > began_s + 10:
            raise TeachRefused("The peg is stuck in the hole. Free it by hand, then try again.")
        driver.steer(np.append(beside[:2], driver.position[2] + 0.002), 0.6 * TEACH_SPEED_M_S, 15 * UP)
    return float(driver.position[2])


def feel_hole(driver: Driver) -> Fit:
    """From a seated peg to one that hovers beside the hole."""
    driver.tare()
    seat = driver.position
    # The operator may have left the peg pressed down, which that tare took for zero.
    _settle(driver, seat + 0.0006 * UP)
    driver.tare()
    floor = _touch(driver, -UP, _SEAT_TRAVEL_M, seat)
    if floor is None:
        _settle(driver, seat)
        raise TeachRefused(_NOT_SEATED.format("it did not meet the bottom"))
    lifted = np.append(seat[:2], 0.0003 - floor.contact_m(floor.stiffness_n_m))
    _settle(driver, lifted)
    centre, clearance_m, sideways_n_m = _centre(driver, lifted)
    out_m = _leave(driver, centre, clearance_m / 2 + 3.0 / sideways_n_m)

    beside = np.array([centre[0] + clearance_m / 2 + 0.001, centre[1], out_m + 0.0003])
    driver.move(np.append(driver.position[:2], beside[2]))
    driver.move(beside)
    driver.tare()
    surface = _touch(driver, -UP, 0.004, beside)
    if surface is None:
        raise TeachRefused("No surface was felt beside the hole. Check that the part is fixed in place.")
    axial_n_m = (floor.stiffness_n_m + surface.stiffness_n_m) / 2
    surface_m, floor_m = -surface.contact_m(axial_n_m), -floor.contact_m(axial_n_m)
    _settle(driver, np.append(beside[:2], surface_m + 0.0005))
    return Fit(
        mouth_m=(centre[0], centre[1], surface_m),
        rotation=tuple(driver.rotation),
        depth_m=surface_m - floor_m,
        clearance_m=clearance_m,
        axial_n_m=axial_n_m,
        sideways_n_m=sideways_n_m,
    )
