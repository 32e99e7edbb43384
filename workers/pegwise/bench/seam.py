"""`pegwise bench seam`: teach once a scene, then run trials on new pieces. Nothing is retried or left out."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pegwise.bench.trials import counts, on_new_piece, open_pool, rounded, shares
from pegwise.cell.interface import Observation
from pegwise.core.errors import BadInput, Halted, TeachRefused
from pegwise.core.results import Progress, Report, TeachReport, TrialResult
from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.trial import Decision, run_trial

BLIND = "blind"
"""Taught as `default`, with sight. In the trials the camera repeats one frame."""


class Protocol(NamedTuple):
    trials: int
    speed_m_s: float
    seed: int
    weights: Path | None = None


class _TimedSkill(SeamSkill):
    """Times each decision that read a frame, less the simulator's drawing of it."""

    def __init__(self, recipe: Recipe, speed_m_s: float, cell: SimCell) -> None:
        super().__init__(recipe, speed_m_s)
        self._cell = cell
        self.decisions_s: list[float] = []

    def decide(self, observation: Observation) -> Decision:
        began_s = time.perf_counter() - self._cell.render_s
        decision = super().decide(observation)
        if decision.seam_image is not None:
            self.decisions_s.append(time.perf_counter() - self._cell.render_s - began_s)
        return decision


def _run_trials(
    scene: Scene, recipe: bytes, blind: bool, protocol: Protocol, numbers: range
) -> tuple[list[TrialResult], list[float]]:
    with SimCell(scene) as cell:
        cell.blind = blind
        skill = _TimedSkill(Recipe.from_bytes(recipe), protocol.speed_m_s, cell)
        results = [on_new_piece(cell, skill, protocol.seed, number) for number in numbers]
    return results, skill.decisions_s


def teach_and_prove(
    scene: Scene, method: str, protocol: Protocol, on_progress: Report = lambda _: None
) -> tuple[Recipe, TeachReport]:
    settings = METHODS["default" if method == BLIND else method]
    with SimCell(scene) as cell:
        cell.load_piece([protocol.seed, 0], seated=True)
        recipe, report = teach(cell, settings, on_progress, weights=protocol.weights)
        skill = SeamSkill(recipe, protocol.speed_m_s)
        for start in PROOF_STARTS if settings.checks_itself else ():
            prepare_proof(cell, recipe, start)
            if failure := run_trial(cell, skill).failure:
                raise TeachRefused(f"A proof insertion failed: {failure}.")
    return recipe, report


def _row(scene: Scene, method: str, protocol: Protocol, pool: Executor) -> dict[str, Any]:
    results: list[TrialResult] = []
    decisions_ms: list[float] = []
    taught, refused, trials_s = None, None, 0.0
    try:
        recipe, taught = teach_and_prove(scene, method, protocol)
    except (TeachRefused, Halted) as error:
        refused = str(error)
    else:
        began_s = time.perf_counter()
        run = partial(_run_trials, scene, recipe.to_bytes(), method == BLIND, protocol)
        for some, decisions_s in pool.map(run, shares(protocol.trials)):
            results += some
            decisions_ms += [1000 * seconds for seconds in decisions_s]
        trials_s = time.perf_counter() - began_s
    return {
        "scene": scene.name,
        "method": method,
        "cell": "simulated",
        "speed_mm_s": 1000 * protocol.speed_m_s,
        **counts(results, protocol.trials),
        "teach_robot_s": taught and round(taught.robot_s, 1),
        "teach_compute_s": taught and round(taught.compute_s, 1),
        "held_back_error_mm": round(taught.error_after_mm, 3) if taught and taught.frames else None,
        "decision_ms": rounded(decisions_ms, np.median, 2),
        "p95_decision_ms": rounded(decisions_ms, partial(np.percentile, q=95), 2),
        "trials_wall_s": round(trials_s, 1),
        "refused": refused,
    }


def bench_seam(
    scenes: Sequence[Scene], methods: Sequence[str], protocol: Protocol, report: Report = lambda _: None
) -> Iterator[dict[str, Any]]:
    """A row for each scene and method. Teach has the machine to itself; the trials then share its cores."""
    if unknown := set(methods) - {*METHODS, BLIND}:
        raise BadInput(f"There is no method {min(unknown)!r}. Choose from {', '.join([*METHODS, BLIND])}")
    work = [(scene, method) for scene in scenes for method in methods]
    with open_pool() as pool:
        for index, (scene, method) in enumerate(work):
            report(Progress(stage=f"{scene.name}: {method}", fraction=index / len(work)))
            yield _row(scene, method, protocol, pool)
