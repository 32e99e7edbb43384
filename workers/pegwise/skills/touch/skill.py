"""The touch skill: one insertion."""

import numpy as np

from pegwise.cell.interface import Floats, Observation
from pegwise.cell.messages import ImageMessage
from pegwise.core.results import Phase
from pegwise.skills.touch.moments import Moment, tool_load
from pegwise.skills.touch.recipe import TouchCard, TouchRecipe, act
from pegwise.skills.touch.steps import DECISION_S, DECISIONS, reach, setpoints, shared
from pegwise.skills.trial import Decision

SURE_M = 0.0003
"""Beyond the seated depth, since tilt and grasp blur the arm's own reading."""
_FLOOR_N, _STALLED_M = 2.0, 0.0002
_GENTLY_DOWN = np.array([0, 0, -0.4, 0, 0, 0])


def depth_m(card: TouchCard, moment: Moment, observation: Observation) -> tuple[float, float]:
    """The tip below the mouth, less what the grasps give under the push, and that push in N."""
    push_n = float(tool_load(observation.arm, moment.poses[1])[2])
    return -float(moment.relative[2]) - push_n / card.grasp_n_m, push_n


def sight_message(moment: Moment) -> ImageMessage | None:
    return ImageMessage.now("sight", moment.shot.time_s, moment.shot.pixels()) if moment.shot else None


class TouchSkill:
    decision_s, time_limit_s = DECISION_S, (DECISIONS + 0.9) * DECISION_S  # the tare takes half a decision

    def __init__(self, recipe: TouchRecipe, stage: Floats, *, shown: bool = True) -> None:
        """Unless it is `shown`, a frame that the skill has no use for is never fetched."""
        self._recipe, self._stage, self._shown = recipe, stage, shown

    def begin(self, observation: Observation) -> None:
        self._watcher, self._senses = self._recipe.watcher(self._stage), self._recipe.senses()
        self._decisions, self._depth_m = 0, 0.0

    def decide(self, observation: Observation) -> Decision:
        recipe, moment = self._recipe, self._watcher.take(observation)
        features, (depth, push_n) = self._senses.read(moment), depth_m(recipe.card, moment, observation)
        deep, last = depth > recipe.card.depth_m + SURE_M, self._decisions == DECISIONS
        stalled = push_n > _FLOOR_N and depth - self._depth_m < _STALLED_M
        self._decisions, self._depth_m = self._decisions + 1, depth
        action = _GENTLY_DOWN if deep else recipe.on_base(act(recipe.policies["policy"], features), features)
        steps = shared(action * reach(moment.relative[2]), moment.poses[1], recipe.card.sensors.arms)
        phase: Phase = "approach" if depth < -0.002 else "search" if depth < 0.002 else "insert"
        decision = Decision(
            setpoints(moment.poses, steps),
            phase,
            depth,
            sight=sight_message(moment) if self._shown else None,
            action=tuple(action.tolist()),
        )
        if deep and stalled:
            return decision._replace(phase="seated", outcome="seated")
        return decision._replace(outcome="blocked") if last and phase == "insert" else decision
