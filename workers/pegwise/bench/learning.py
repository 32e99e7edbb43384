"""`pegwise bench tune` and `bench lamp`: what production learns from its own pieces, and from the light."""

import time
from typing import Any

import numpy as np

from pegwise.bench.shift import Released, Shift, released
from pegwise.bench.trials import one_thread
from pegwise.core.part_setup import SIMULATED_SETUP
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.scene import LightingSpec, Scene
from pegwise.models.locator import Locator
from pegwise.sim.cell import SimCell
from pegwise.sim.line import SimLine
from pegwise.skills.production.cycle import Attempt
from pegwise.skills.production.labels import Approach, judge
from pegwise.skills.production.tune import tune
from pegwise.skills.seam.recipe import Recipe

_STEADY_PIECES, _MOVED_PIECES = 20, 20


def approaches(
    scene: Scene, release: Released, seed: list[int], pieces: int, report: Report
) -> tuple[list[Approach], list[Approach]]:
    """Of the pieces that production seats: with its own labels, and with the simulator's."""
    felt: list[Approach] = []
    true: list[Approach] = []

    def keep(attempt: Attempt, result: TrialResult) -> None:
        approach, centre_m = attempt.placing.approach, attempt.placing.centre_m
        if result.success and approach is not None and centre_m is not None:
            true_m = (cell.physics.arms[0].position - cell.physics.tip_from_mouth_m())[:2]
            felt.append(approach)
            true.append(approach._replace(ways_mm=approach.ways_mm + 1000 * np.append(true_m - centre_m, 0)))

    with SimCell(scene) as cell:
        line = SimLine(cell, SIMULATED_SETUP, seed).at_rest()
        Shift(cell, line, pieces, report, keep).run(SIMULATED_SETUP, [release.choice()], stubborn=True)
    return felt, true


def errors(recipe: Recipe, pieces: list[Approach]) -> dict[str, float]:
    assert recipe.card.calibration is not None
    encoder, window = Locator.of(recipe.weights), recipe.card.calibration.window()
    errors_mm = np.concatenate([judge(encoder, window, piece)[0] for piece in pieces])
    median, high = np.percentile(errors_mm, [50, 90])
    figures = {"mean": errors_mm.mean(), "median": median, "p90": high}
    return {name: round(float(value), 4) for name, value in figures.items()}


def bench_tune(scene: Scene, pieces: int, seed: int, report: Report) -> dict[str, Any]:
    """Both recipes are judged on the same frames of as many new pieces, against the simulator's truth."""
    one_thread()
    release = released(scene, seed)
    felt, true = approaches(scene, release, [seed, 4], pieces, report)
    report(Progress(stage="Tuning", fraction=0))
    began_s = time.process_time()
    tuned = tune(release.recipe, felt)
    tune_s = time.process_time() - began_s
    _, new = approaches(scene, release, [seed, 5], pieces, report)
    before, after = errors(release.recipe, new), errors(tuned.recipe, new)
    label_mm = [np.linalg.norm(a.ways_mm[0] - b.ways_mm[0]) for a, b in zip(felt, true, strict=True)]
    return {
        "scene": scene.name,
        "cell": "simulated",
        "pieces": len(felt),
        "new_pieces": len(new),
        "before_mm": before,
        "after_mm": after,
        "cut": {name: round(1 - after[name] / before[name], 3) for name in before},
        "label_error_mm": round(float(np.mean(label_mm)), 4),
        "tune_cpu_s": round(tune_s),
    }


def move_lamp(
    scene: Scene, moved: LightingSpec, releases: list[Released], seed: int, steady: int, after: int
) -> dict[str, Any]:
    """`releases` begins with that of the scene's own light. The lamp moves after `steady` pieces."""
    choices, used = [release.choice() for release in releases], []

    def keep(attempt: Attempt, result: TrialResult) -> None:
        used.append((attempt.piece > steady, choices.index(attempt.placing.choice), result))
        if attempt.piece == steady and result.success:
            cell.scene = scene.model_copy(update={"lighting": moved})

    with SimCell(scene) as cell:
        shift = Shift(
            cell, SimLine(cell, SIMULATED_SETUP, [seed, 6]).at_rest(), steady + after, on_trial=keep
        )
        shift.run(SIMULATED_SETUP, choices)
    later = [(index, result) for is_later, index, result in used if is_later]
    before = len(used) - len(later)
    alarms = [trials for trials, _ in shift.warnings] + [len(used)] * len(shift.halts)
    return {
        "scene": scene.name,
        "cell": "simulated",
        "lamp": moved.name,
        "recipes": len(choices),
        "trials_after": len(later),
        "seated_after": sum(result.success for _, result in later),
        "by_second_recipe": sum(index == 1 for index, _ in later),
        "wrong_recipe_before": sum(index != 0 for _, index, _ in used[:before]),
        "refused": sum(result.failure == "no_match" for _, result in later),
        "false_alarms": sum(trials <= before for trials in alarms),
        "alarm_after_trials": min((trials - before for trials in alarms if trials > before), default=None),
    }


def bench_lamp(scene: Scene, seed: int, report: Report) -> list[dict[str, Any]]:
    """From overhead to the scene's own light, with a recipe for that and without. Then to a dimmer lamp."""
    one_thread()
    overhead = scene.model_copy(update={"lighting": LightingSpec()})
    light = overhead.lighting
    dimmed = {"name": "30% dimmer", "intensity": 0.7 * light.intensity, "ambient": 0.7 * light.ambient}
    report(Progress(stage="Teaching under both lights", fraction=0))
    both = [released(overhead, seed), released(scene, seed)]
    report(Progress(stage="Moving the lamp", fraction=0.4))
    cases = ((scene.lighting, both), (scene.lighting, both[:1]), (light.model_copy(update=dimmed), both))
    return [move_lamp(overhead, to, known, seed, _STEADY_PIECES, _MOVED_PIECES) for to, known in cases]
