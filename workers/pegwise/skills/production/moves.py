"""Guarded moves as generators of decisions, so that they serve in a trial and between trials alike.

Metres, base frame.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from pegwise.cell.control import COMPLIANCE
from pegwise.cell.interface import DECISION_S, Cell, Floats, Limits, Observation, Setpoint
from pegwise.cell.messages import SkillMessage
from pegwise.cell.poses import between
from pegwise.core.errors import Halted
from pegwise.core.results import Phase
from pegwise.skills.driver import hybrid
from pegwise.skills.trial import Decision

Result = TypeVar("Result")
Routine = Generator[Decision, Observation, Result]

BUMP_N = 5.0
DESCENT_M_S = 0.025
"""At this speed, the arm's delay lets a collision reach about 22 N."""
_LINEAR = np.array([1.0, 1, 1, 0, 0, 0])
_TURNED_RAD = 0.005
_RECENT = 12  # ticks. After a wait, a real cell hands over all that it has felt since


class Contact(NamedTuple):
    met: bool
    tip_m: Floats  # the tool point, less what the grasp has given way
    force_n: float


class Moves:
    def __init__(self, limits: Limits, observation: Observation, phase: Phase, top_m_s: float) -> None:
        self.observation, self.phase = observation, phase
        self.surface_m = 0.0
        """The tool's height from which depth is reported."""
        self._limits, self._top_m_s = limits, min(top_m_s, limits.speed_m_s)

    @property
    def pose(self) -> Floats:
        return self.observation.arm.pose

    def step(self, setpoint: Setpoint | None) -> Routine[None]:
        self.observation = yield Decision([setpoint], self.phase, self.surface_m - float(self.pose[2]))

    def go(self, goal: Floats, within_m: float = 0.0003, bump_n: float = BUMP_N) -> Routine[bool]:
        """In a straight line to a pose. False if something is in the way, on which the tool then rests."""
        way = between(goal, self.pose)
        speed_m_s = min(self._top_m_s, DESCENT_M_S) if goal[2] < self.pose[2] - 0.002 else self._top_m_s
        usual_s = np.linalg.norm(way[:3]) / speed_m_s + np.linalg.norm(way[3:]) / self._limits.turn_rad_s
        steps_left = (3 + 4 * usual_s) / DECISION_S  # not by the clock, which a real cell's waits move too
        setpoint = Setpoint(goal, speed_m_s, COMPLIANCE * _LINEAR, give=bump_n * _LINEAR)
        # A steady load holds a compliant tool a little short of its goal.
        while np.linalg.norm(goal[:3] - self.pose[:3]) > within_m or self._askew(goal):
            if (steps_left := steps_left - 1) < 0:
                raise Halted("The arm cannot reach a pose of the part's set-up. Check the cell's workspace.")
            yield from self.step(setpoint)
            recent = np.array([sample.wrench[:3] for sample in self.observation.samples[0][-_RECENT:]])
            if (recent**2).sum(axis=1).max() > bump_n**2:
                return False
        return True

    def _askew(self, goal: Floats) -> bool:
        return bool(np.linalg.norm(between(goal, self.pose)[3:]) > _TURNED_RAD)

    def press(
        self, way: Floats, travel_m: float, force_n: float, speed_m_s: float, give_m_n: Floats
    ) -> Routine[Contact]:
        """Along a base axis until `force_n` is felt, or the travel is used up."""
        start, speed_m_s = self.pose, min(speed_m_s, self._top_m_s)
        goal_m = start[:3] + way * (travel_m + 0.0005 + force_n * give_m_n)
        setpoint = hybrid(goal_m, start[3:], speed_m_s, (force_n + 3) * way)
        deadline_s = self.observation.time_s + 1.5 + 2 * travel_m / speed_m_s
        while True:
            yield from self.step(setpoint)
            samples = self.observation.samples[0][-3:]
            felt_n = np.mean([sample.wrench[:3] for sample in samples], axis=0)
            tip_m = np.mean([sample.pose[:3] for sample in samples], axis=0) + felt_n * give_m_n
            met = -felt_n @ way > force_n
            if met or (tip_m - start[:3]) @ way > travel_m or self.observation.time_s > deadline_s:
                return Contact(bool(met), tip_m, float(-felt_n @ way))

    def drive(self, cell: Cell, routine: Routine[Result]) -> Result:
        """Outside a trial."""
        try:
            decision = next(routine)
            while True:
                observation = cell.step(decision.setpoints)
                cell.publish(SkillMessage(observation.time_s, decision.phase, None))
                decision = routine.send(observation)
        except StopIteration as end:
            result: Result = end.value
            return result
