"""`pegwise bench mishaps`: what tactile fingers add to the seam skill, when something goes wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from pegwise.bench.seam import Protocol
from pegwise.bench.trials import counts, judged, one_thread
from pegwise.cell.interface import Observation
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.trial import Decision

Mishap = Literal["none", "knocked", "slipping", "askew"]
"""`knocked`: just above the surface, the peg slides 0.5 to 1.5 mm across the pads. `slipping`: an oily peg
meets something half way down the hole. `askew`: the peg leans 2 to 3 degrees in the fingers."""

WITH_FINGERS = Sensors(fingers=("peg-left", "peg-right"), markers=99)
_KNOCKED_AT_M = 0.0005


def by_senses(recipe: Recipe) -> dict[str, Recipe]:
    """The same recipe, using ever more of what the cell can feel."""
    numb = recipe.card.model_copy(update={"touch": None})
    stiff = numb.model_copy(update={"method": METHODS["no-ease"]})
    return {"force": replace(recipe, card=stiff), "moments": replace(recipe, card=numb), "fingers": recipe}


class Unlucky(SeamSkill):
    """The skill is told nothing: this only strikes the simulated peg at the right moment."""

    def __init__(self, recipe: Recipe, speed_m_s: float, cell: SimCell) -> None:
        super().__init__(recipe, speed_m_s)
        self._cell, self._knock_m = cell, 0.0

    def decide(self, observation: Observation) -> Decision:
        if self._knock_m and self._cell.physics.tip_from_mouth_m()[2] < _KNOCKED_AT_M:
            self._cell.physics.knock(np.array([0, self._knock_m, 0]))
            self._knock_m = 0.0
        return super().decide(observation)

    def trial(self, mishap: Mishap, seed: int, number: int) -> TrialResult:
        cell, rng = self._cell, np.random.default_rng([seed, 2, number])
        piece, angle = cell.draw_piece(rng), rng.uniform(0, 2 * np.pi)
        lean_rad = np.radians(rng.uniform(2, 3)) * np.array([np.cos(angle), np.sin(angle), 0])
        piece = replace(piece, grasp_rad=piece.grasp_rad + lean_rad * (mishap == "askew"))
        cell.place(piece, rng, blocked=mishap == "slipping")
        if mishap == "slipping":
            cell.physics.hold(piece, rng.uniform(3, 9))
        self._knock_m = rng.choice([-1, 1]) * rng.uniform(0.0005, 0.0015) * (mishap == "knocked")
        return judged(cell, self)


def bench_mishaps(
    scenes: Sequence[Scene], protocol: Protocol, report: Report = lambda _: None
) -> Iterator[dict[str, Any]]:
    """Teach once for each scene. A row for each mishap and each of the senses, on the same pieces."""
    one_thread()
    for index, scene in enumerate(scenes):
        report(Progress(stage=scene.name, fraction=index / len(scenes)))
        with SimCell(scene, sensors=WITH_FINGERS) as cell:
            cell.load_piece([protocol.seed, 0], seated=True)
            recipes = by_senses(teach(cell, METHODS["default"])[0])
            skills = {name: Unlucky(recipe, protocol.speed_m_s, cell) for name, recipe in recipes.items()}
            for mishap in get_args(Mishap):
                for senses, skill in skills.items():
                    results = [
                        skill.trial(mishap, protocol.seed, number) for number in range(protocol.trials)
                    ]
                    row = {"scene": scene.name, "mishap": mishap, "senses": senses, "cell": "simulated"}
                    yield row | counts(results, protocol.trials)
