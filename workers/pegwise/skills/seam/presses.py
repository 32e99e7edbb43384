"""Gentle presses on a hole's floor and walls, and what they measure. Metres, base frame."""

from typing import NamedTuple

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.errors import TeachRefused
from pegwise.skills.driver import Driver

FEEL_SPEED_M_S = 0.004
FEEL_N = 4.0
_EASE_M = 0.00015
_WIDEST_CLEARANCE_M = 0.0045
NOT_SEATED = "The peg is not seated: {}. Push it to the bottom of the hole by hand, then teach again."


class Press(NamedTuple):
    """Along the way of the press."""

    place_m: float
    force_n: float
    stiffness_n_m: float

    def contact_m(self, stiffness_n_m: float | None) -> float:
        """Where the force began. The stiffness is best taken from several presses."""
        return self.place_m - self.force_n / (stiffness_n_m or self.stiffness_n_m)


def touch(driver: Driver, way: Floats, travel_m: float, at_m: Floats) -> Press | None:
    """Press along a unit vector. None if nothing is there."""
    goal = at_m + way * (travel_m + 0.0005)
    deadline_s = driver.observation.time_s + 2 + 2 * travel_m / FEEL_SPEED_M_S

    def reading() -> tuple[float, float]:
        return float(np.dot(driver.position, way)), -float(np.dot(driver.force, way))

    def rest_at(hold_m: Floats) -> tuple[float, float]:
        for _ in range(3):
            driver.steer(hold_m, FEEL_SPEED_M_S)
        return reading()

    while reading()[1] < 0.9 * FEEL_N:
        if np.dot(driver.position - at_m, way) > travel_m or driver.observation.time_s > deadline_s:
            return None
        driver.steer(goal, FEEL_SPEED_M_S, 1.2 * FEEL_N * way)
    # Two rests at different loads give the stiffness, free of the sensor's lag.
    hard_m, hard_n = rest_at(driver.position)
    ease_m = _EASE_M
    while (soft := rest_at(driver.position - ease_m * way))[1] > 0.7 * hard_n and ease_m < 0.001:
        ease_m *= 2
    soft_m, soft_n = soft
    stiffness = min(max((hard_n - soft_n) / max(hard_m - soft_m, 1e-6), 2e3), 5e5)
    return Press((hard_m + soft_m) / 2, (hard_n + soft_n) / 2, stiffness)


def settle(driver: Driver, goal_m: Floats) -> None:
    for _ in range(40):
        driver.steer(goal_m, 2 * FEEL_SPEED_M_S)
        if np.linalg.norm(goal_m - driver.position) < 0.00005:
            return


class Chord(NamedTuple):
    """Presses on two opposite walls, from a place between them."""

    from_m: Floats
    axis: int
    presses: tuple[Press, Press]

    def middle_m(self, stiffness_n_m: float | None = None) -> float:
        return (self.presses[0].contact_m(stiffness_n_m) - self.presses[1].contact_m(stiffness_n_m)) / 2

    def length_m(self, stiffness_n_m: float) -> float:
        return sum(press.contact_m(stiffness_n_m) for press in self.presses)


def feel_chord(driver: Driver, from_m: Floats, axis: int) -> Chord:
    def press(sign: int) -> Press:
        if (felt := touch(driver, sign * np.eye(3)[axis], _WIDEST_CLEARANCE_M, from_m)) is None:
            raise TeachRefused(NOT_SEATED.format("no wall was felt beside it"))
        return felt

    settle(driver, from_m)
    return Chord(from_m.copy(), axis, (press(1), press(-1)))


def mean_stiffness_n_m(chords: list[Chord]) -> float:
    return float(np.mean([press.stiffness_n_m for chord in chords for press in chord.presses]))


def feel_centre(driver: Driver, start_m: Floats, axes: tuple[int, ...]) -> tuple[Floats, list[Chord]]:
    """Halve a chord along each axis in turn."""
    centre, chords = start_m.copy(), []
    for axis in axes:
        chords.append(feel_chord(driver, centre, axis))
        centre[axis] = chords[-1].middle_m(mean_stiffness_n_m(chords))
    settle(driver, centre)
    return centre, chords
