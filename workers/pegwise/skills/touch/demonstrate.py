"""A demonstration on any cell: take the parts apart, then replay that in reverse to regenerate touch."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pegwise.cell.interface import TICK_S, Cell, Floats
from pegwise.cell.messages import SkillMessage
from pegwise.core.errors import TeachRefused
from pegwise.core.results import Phase
from pegwise.skills.touch.moments import Moment, tool_load
from pegwise.skills.touch.recipe import TouchRecipe, act
from pegwise.skills.touch.senses import Vector, features, rim_side
from pegwise.skills.touch.skill import SURE_M, depth_m, sight_message
from pegwise.skills.touch.steps import DECISION_S, DECISIONS, reach, reach_out, setpoints, shared

Pilot = Callable[[Moment, float], Floats | None]
"""From a moment and the tip's height above the mouth to an action (6,), or None once the peg is out.

It is asked once a decision. An action of zeros stands still.
"""

CLEAR_M = 0.02
"""A demonstration must take the tip at least this far above the mouth."""
_ARRIVED = np.array([0.003] * 3 + [0.02] * 3)
_SIDEWAYS_BELOW_M, _HOVER_M = 0.01, 0.0008
_NUDGE_M, _TRIES = 0.0002, 8


class Beat(NamedTuple):
    """One decision of the replay. In phase `search` the action is the random one, and is not to be cloned."""

    moment: Moment
    action: Floats
    phase: Phase


def out_features(recipe: TouchRecipe, moment: Moment, height_m: float, goal: Floats) -> Vector:
    to_go = (moment.relative - goal) / np.array([0.01] * 3 + [0.05] * 3)
    felt = features(height_m * np.eye(6)[2], recipe.basis.load(moment.touch))
    return np.concatenate([to_go, felt]).clip(-8, 8).astype(np.float32)


def arrived(relative: Floats, goal: Floats) -> bool:
    return bool((abs(relative - goal) < _ARRIVED).all())


def policy_pilot(recipe: TouchRecipe, goal: Floats) -> Pilot:
    """The peg-out policy, on its way to a pose of the peg's tool in the holder's frame."""
    decisions = iter(range(DECISIONS))

    def pilot(moment: Moment, height_m: float) -> Floats | None:
        if arrived(moment.relative, goal) or next(decisions, None) is None:
            return None
        return act(recipe.policies["out"], out_features(recipe, moment, height_m, goal))

    return pilot


def relax(cell: Cell) -> None:
    """Give way until the parts carry no load, so that the next tare is true."""
    arms = cell.sensors.arms
    for _ in range(4):
        poses = np.array([arm[-1].pose for arm in cell.step([None] * arms, TICK_S).samples])
        cell.step(
            [replace(held, give=np.zeros(6)) for held in setpoints(poses, np.zeros((arms, 6)))], DECISION_S
        )
    cell.step([None] * arms, TICK_S)


class Demonstrator:
    """Starts from a seated peg that is free of load. Every move gives way to contact, under the guard."""

    def __init__(self, cell: Cell, recipe: TouchRecipe, *, shown: bool = True) -> None:
        recipe.require(cell.sensors, "This cell")
        self._cell, self._recipe, self._shown = cell, recipe, shown
        self._begin()
        self.seated = self.moment.relative
        """The peg's tool in the holder's frame."""
        self._shift = np.zeros(6)  # from the path to the hole's axis

    @property
    def height_m(self) -> float:
        return float(self.moment.relative[2])

    def take_apart(self, pilot: Pilot) -> list[Floats]:
        """Gives the path, as poses of the peg's tool in the holder's frame. Pauses are left out."""
        path = [self.seated]
        while (action := pilot(self.moment, self.height_m)) is not None:
            self._step(action, reach_out(self.height_m), "retract")
            if self.height_m < -_HOVER_M:  # a slanted wall bends the grasps, which spring back at the mouth
                self._shift[:2] = self._load()[:2] / (self._recipe.card.grasp_n_m / 2)
            if (abs(self.moment.relative - path[-1]) > reach(self.height_m) / 4).any():
                path.append(self.moment.relative)
        self._step(np.zeros(6), np.zeros(6), "retract")
        if self.height_m < CLEAR_M:
            raise TeachRefused(f"The peg must come at least {1000 * CLEAR_M:.0f} mm clear of the hole.")
        return path

    def replay(self, path: list[Floats], sideways_m: Floats | None = None) -> list[Beat] | None:
        """Follow the path backwards. None if the peg did not seat.

        With `sideways_m`, the peg first lands that far beside the hole and recovers: the paper's Algorithm 1.
        """
        self._begin()
        self._cell.publish(SkillMessage(self._observation.time_s, "tare", None))
        self._beats: list[Beat] = []
        self._tries = _TRIES
        mouth = self.seated * [1, 1, 0, 1, 1, 1]
        ceiling_m = np.inf
        for pose in path[-2::-1]:
            if sideways_m is not None and self.height_m < _SIDEWAYS_BELOW_M:
                self._go(mouth + np.array([*sideways_m, -0.001, 0, 0, 0]), "search", 5)
                self._go(mouth + self._shift + _HOVER_M * np.eye(6)[2], "approach", 6)
                sideways_m, ceiling_m = None, mouth[2]
            if pose[2] < ceiling_m:
                self._go(pose + self._shift, "approach" if self.height_m > 0 else "insert", 1)
                self._leave_the_rim(mouth)
        for _ in range(8):
            if depth_m(self._recipe.card, self.moment, self._observation)[0] > -self.seated[2] - SURE_M:
                self._note(np.zeros(6), "seated")
                relax(self._cell)
                return self._beats
            self._go(self.seated - 0.0015 * np.eye(6)[2], "insert", 1)
        relax(self._cell)
        return None

    def _load(self) -> Floats:
        """The wrench on the peg's tool, along the holder's axes."""
        return tool_load(self._observation.arm, self.moment.poses[1])

    def _leave_the_rim(self, mouth: Floats) -> None:
        """In a tight hole the way back can miss by a hair. Lift, and step away from the side that touches."""
        while (
            self._tries
            and (side := rim_side(self._load(), self.height_m, self._recipe.card.size_m)) is not None
        ):
            self._shift[:2] -= side * _NUDGE_M * (0.3 + 0.7 * self._tries / _TRIES)
            self._tries -= 1
            self._go(mouth + self._shift + _HOVER_M / 2 * np.eye(6)[2], "approach", 2)
            self._go(mouth + self._shift - 0.0015 * np.eye(6)[2], "insert", 2)

    def _begin(self) -> None:
        self._watcher, self._observation = self._recipe.watcher(self._cell.stage), self._cell.tare()
        self.moment = self._watcher.take(self._observation)

    def _go(self, pose: Floats, phase: Phase, decisions: int) -> None:
        for _ in range(decisions):
            scale = reach(self.moment.relative[2])
            wanted = (pose - self.moment.relative) / scale
            self._note(wanted.clip(-1, 1), phase)
            self._move(wanted.clip(-1, 1) * scale)
            if abs(wanted).max() < 1:
                return

    def _note(self, action: Floats, phase: Phase) -> None:
        self._beats.append(Beat(self.moment, action, phase))
        self._publish(action, phase)

    def _step(self, action: Floats, scale: Floats, phase: Phase) -> None:
        self._publish(action.clip(-1, 1), phase)
        self._move(action.clip(-1, 1) * scale)

    def _publish(self, action: Floats, phase: Phase) -> None:
        now_s = self._observation.time_s
        self._cell.publish(SkillMessage(now_s, phase, -1000 * self.height_m, tuple(action.tolist())))
        if self._shown and (sight := sight_message(self.moment)):
            self._cell.publish(sight)

    def _move(self, step: Floats) -> None:
        poses, arms = self.moment.poses, self._cell.sensors.arms
        asked = setpoints(poses, shared(step, poses[1], arms))
        self._observation = self._cell.step(asked if step.any() else [None] * arms, DECISION_S)
        self.moment = self._watcher.take(self._observation)
