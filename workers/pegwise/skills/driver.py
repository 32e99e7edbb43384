"""Guarded moves for routines that read best as a sequence, such as Teach. Metres, base frame."""

import math
from collections.abc import Callable

import numpy as np

from pegwise.cell.control import COMPLIANCE, POSITION_GAIN
from pegwise.cell.interface import Cell, Floats, Observation, Sample, Setpoint
from pegwise.cell.messages import SkillMessage
from pegwise.cell.poses import matrix, vector
from pegwise.core.errors import TeachRefused
from pegwise.core.results import Phase

TEACH_SPEED_M_S = 0.025
UP = np.array([0.0, 0.0, 1.0])
_TOUCHED_N = 6.0
_TURNED_RAD = 0.002


def heading(rotation: Floats) -> float:
    """An upright tool's angle about the base's z axis, in radians."""
    x, y, _ = matrix(rotation)[:, 0]
    return math.atan2(y, x)


def turn_from(reference: Floats, rotation: Floats) -> float:
    """How far the tool is turned about the peg from a reference, counter-clockwise from above."""
    return math.remainder(heading(rotation) - heading(reference), math.tau)


def turned(rotation: Floats, turn_rad: float) -> Floats:
    """The tool turned about the peg."""
    return vector(matrix(rotation) @ matrix(turn_rad * UP)) if turn_rad else rotation


def spun(places: Floats, turns_rad: Floats | float) -> Floats:
    """Places (..., 2) or (..., 3) turned about z, each by its own angle or all by one."""
    flat, result = (places[..., 0] + 1j * places[..., 1]) * np.exp(1j * turns_rad), places.copy()
    result[..., 0], result[..., 1] = flat.real, flat.imag
    return result


def toward(here_m: Floats, goal_m: Floats, speed_m_s: float) -> Floats:
    """A point on the straight line to the goal, far enough ahead to hold the speed for one decision."""
    lead_m, way = speed_m_s * (1 / POSITION_GAIN + 0.06), goal_m - here_m
    return here_m + way * min(1.0, lead_m / max(float(np.linalg.norm(way)), 1e-9))


def hybrid(
    goal_m: Floats,
    rotation: Floats,
    speed_m_s: float,
    push_n: Floats | None = None,
    *,
    floating: bool = False,
) -> Setpoint:
    """Position control, but for the axes that push. `floating` lets x and y follow the hole's walls."""
    push, compliance = np.zeros(6), np.zeros(6)
    if push_n is not None:
        push[:3] = push_n
    compliance[:2] = floating * COMPLIANCE
    compliance[push != 0] = COMPLIANCE
    return Setpoint(np.concatenate([goal_m, rotation]), speed_m_s, compliance, push)


class PoseLog:
    """Where the tool was, so that a late frame can be matched with the pose that it shows."""

    def __init__(self) -> None:
        self._rows = np.empty((1024, 5))
        self._count = 0

    def add(self, observation: Observation) -> None:
        for sample in observation.samples[0]:
            if self._count == len(self._rows):
                self._rows = np.vstack([self._rows, np.empty_like(self._rows)])
            last = self._rows[self._count - 1, 4] if self._count else 0.0
            angle = last + math.remainder(heading(sample.pose[3:]) - last, math.tau)
            self._rows[self._count] = sample.time_s, *sample.pose[:3].tolist(), angle
            self._count += 1

    def at(self, time_s: Floats | float) -> Floats:
        times, *axes, _ = self._rows[: self._count].T
        return np.stack([np.interp(time_s, times, axis) for axis in axes], axis=-1)

    def turn_at(self, time_s: Floats | float, reference: Floats) -> Floats:
        """In radians about the peg, from a reference rotation."""
        rows = self._rows[: self._count]
        turns = np.interp(time_s, rows[:, 0], rows[:, 4]) - heading(reference)
        return np.asarray((turns + np.pi) % math.tau - np.pi)


class Driver:
    """Holds the tool at `rotation`, which begins as it found it."""

    def __init__(self, cell: Cell, phase: Phase, on_step: Callable[[], None] = lambda: None) -> None:
        self.cell, self._phase, self._on_step = cell, phase, on_step
        self.speed_m_s = min(TEACH_SPEED_M_S, cell.limits.speed_m_s)
        self.poses = PoseLog()
        self.observation = cell.step([None])
        self.rotation = self.sample.pose[3:]

    @property
    def sample(self) -> Sample:
        return self.observation.arm

    @property
    def position(self) -> Floats:
        return self.sample.pose[:3]

    @property
    def force(self) -> Floats:
        """The mean over the last three ticks, in N."""
        mean: Floats = np.mean([sample.wrench[:3] for sample in self.observation.samples[0][-3:]], axis=0)
        return mean

    @property
    def askew_rad(self) -> float:
        """How far the tool has yet to turn."""
        return float(np.linalg.norm(vector(matrix(self.rotation).T @ matrix(self.sample.pose[3:]))))

    def tare(self) -> None:
        self.observation = self.cell.tare()

    def step(self, setpoint: Setpoint | None) -> None:
        self.observation = self.cell.step([setpoint])
        self.poses.add(self.observation)
        self.cell.publish(SkillMessage(self.observation.time_s, self._phase, None))
        self._on_step()

    def steer(
        self, goal_m: Floats, speed_m_s: float, push_n: Floats | None = None, *, floating: bool = False
    ) -> None:
        self.step(hybrid(goal_m, self.rotation, speed_m_s, push_n, floating=floating))

    def fly(self, goal_m: Floats) -> None:
        """One step through space that should be free. Backs off and refuses if it is not."""
        self.steer(goal_m, TEACH_SPEED_M_S)
        if (force_n := float(np.linalg.norm(self.force))) > _TOUCHED_N:
            away = self.position + 0.001 * self.force / force_n
            for _ in range(4):
                self.steer(away, TEACH_SPEED_M_S)
            raise TeachRefused("The peg touched something where the way should be free. Clear the area.")

    def move(self, goal_m: Floats, within_m: float = 0.0003) -> None:
        patience_s = 2 + 4 * np.linalg.norm(goal_m - self.position) / self.cell.limits.speed_m_s
        deadline_s = self.observation.time_s + patience_s + 2 * self.askew_rad / self.cell.limits.turn_rad_s
        while np.linalg.norm(goal_m - self.position) > within_m or self.askew_rad > _TURNED_RAD:
            if self.observation.time_s > deadline_s:
                raise TeachRefused("The arm cannot reach a pose that it needs. Check the cell's workspace.")
            self.fly(goal_m)

    def pull_out(self, height_m: float) -> None:
        """Up to a height, giving way to the hole's walls."""
        deadline_s = self.observation.time_s + 3 + 4 * abs(height_m - self.position[2]) / self.speed_m_s
        while self.position[2] < height_m - 0.0005:
            if self.observation.time_s > deadline_s:
                raise TeachRefused("The peg is stuck in the hole. Free it by hand, then try again.")
            self.steer(np.append(self.position[:2], height_m), TEACH_SPEED_M_S, 15 * UP, floating=True)
