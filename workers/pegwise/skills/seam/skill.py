"""The seam skill: one insertion, steered as the recipe's method says."""

from pegwise.cell.interface import DECISION_S, Observation
from pegwise.skills.seam.insertion import Insertion
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.seeker import Seeker
from pegwise.skills.seam.steering import PolicySteering, SpiralSteering, Steering
from pegwise.skills.trial import Decision

PAPER_SPEED_M_S = 0.005


def _steering(recipe: Recipe) -> Steering:
    match recipe.card.method.image:
        case "wide":
            return Seeker(recipe)
        case "patches":
            return PolicySteering(recipe)
        case None:
            return SpiralSteering()


class SeamSkill:
    decision_s, time_limit_s = DECISION_S, 25.0

    def __init__(self, recipe: Recipe, speed_m_s: float = PAPER_SPEED_M_S) -> None:
        self._fit, self._speed_m_s = recipe.card.fit, min(speed_m_s, recipe.card.limits.speed_m_s)
        self._touch, self._eases = recipe.card.touch, recipe.card.method.ease
        self._steering = _steering(recipe)

    def begin(self, observation: Observation) -> None:
        self._insertion = Insertion(self._fit, self._speed_m_s, self._touch, eases=self._eases)
        self._insertion.observe(observation)
        self._steering.begin(self._insertion)

    def decide(self, observation: Observation) -> Decision:
        insertion = self._insertion
        insertion.observe(observation)
        if insertion.outcome or not insertion.steered:
            return Decision([insertion.insert()], insertion.phase, insertion.depth_m, insertion.outcome)
        setpoint = insertion.search(self._steering.aim(observation, insertion))
        return Decision([setpoint], insertion.phase, insertion.depth_m, None, self._steering.seam_image)
