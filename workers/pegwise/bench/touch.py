"""`pegwise bench touch`: trials on new pieces with finished weights. Nothing is retried or left out."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pegwise.bench.trials import counts, on_new_piece, open_pool, rounded, shares
from pegwise.core.errors import BadInput
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
from pegwise.sim.shapes import build_part
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.skill import TouchSkill

_METHODS = ("default", "blind")


def _run_trials(scene: Scene, weights: bytes, blind: bool, seed: int, numbers: range) -> list[TrialResult]:
    recipe = TouchRecipe.from_bytes(weights)
    with SimCell(scene, sensors=recipe.card.sensors) as cell:
        cell.blind = blind
        skill = TouchSkill(recipe, cell.stage, shown=False)
        return [on_new_piece(cell, skill, seed, number) for number in numbers]


def bench_touch(
    scenes: Sequence[Scene],
    methods: Sequence[str],
    recipe: TouchRecipe,
    trials: int,
    seed: int,
    report: Report = lambda _: None,
) -> Iterator[dict[str, Any]]:
    """A row for each scene and method."""
    if unknown := set(methods) - set(_METHODS):
        raise BadInput(f"There is no method {min(unknown)!r}. Choose from {', '.join(_METHODS)}")
    work = [(scene, method) for scene in scenes for method in methods]
    with open_pool() as pool:
        for index, (scene, method) in enumerate(work):
            report(Progress(stage=f"{scene.name}: {method}", fraction=index / len(work)))
            run = partial(_run_trials, scene, recipe.to_bytes(), method == "blind", seed)
            results = [result for some in pool.map(run, shares(trials)) for result in some]
            yield {
                "scene": scene.name,
                "method": method,
                "cell": "simulated",
                "arms": recipe.card.sensors.arms,
                "clearance_mm": round(build_part(scene.part).spec.clearance_mm, 3),
                **counts(results, trials),
                "mean_peak_force_n": rounded([result.peak_force_n for result in results], np.mean, 1),
            }
