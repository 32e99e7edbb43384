"""`pegwise bench seam`: teach once a scene, then run trials on new pieces. Nothing is retried or left out."""

import math
import multiprocessing
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch

from pegwise.cell.interface import Observation
from pegwise.core.errors import BadInput, Halted, TeachRefused
from pegwise.core.results import Progress, Report, TeachReport, TrialResult
from pegwise.core.scene import Scene
from pegwise.core.statistics import wilson
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.trial import Decision, run_trial

BLIND = "blind"
"""Taught as `default`, with sight. In the trials the camera repeats one frame."""
_WORKERS = min(8, len(os.sched_getaffinity(0)))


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


def _one_thread() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def _run_trials(
    scene: Scene, recipe: bytes, blind: bool, protocol: Protocol, numbers: range
) -> tuple[list[TrialResult], list[float]]:
    results = []
    with SimCell(scene) as cell:
        cell.blind = blind
        skill = _TimedSkill(Recipe.from_bytes(recipe), protocol.speed_m_s, cell)
        for number in numbers:
            cell.load_piece([protocol.seed, 1, number])
            began_s = cell.time_s
            try:
                results.append(run_trial(cell, skill))
            except Halted:
                verdict = cell.verdict()
                results.append(
                    TrialResult(
                        success=False,
                        claimed=False,
                        failure="overload",
                        cycle_s=cell.time_s - began_s,
                        peak_force_n=verdict.peak_force_n,
                        depth_mm=1000 * verdict.depth_m,
                        start_offset_mm=None,
                    )
                )
    return results, skill.decisions_s


def _teach(scene: Scene, method: str, protocol: Protocol) -> tuple[Recipe, TeachReport]:
    settings = METHODS["default" if method == BLIND else method]
    with SimCell(scene) as cell:
        cell.load_piece([protocol.seed, 0], seated=True)
        recipe, report = teach(cell, settings, weights=protocol.weights)
        skill = SeamSkill(recipe, protocol.speed_m_s)
        for start in PROOF_STARTS if settings.checks_itself else ():
            prepare_proof(cell, recipe, start)
            if failure := run_trial(cell, skill).failure:
                raise TeachRefused(f"A proof insertion failed: {failure}.")
    return recipe, report


def _rounded(values: Sequence[float], summary: Any, digits: int = 3) -> float | None:
    return round(float(summary(values)), digits) if len(values) else None


def _row(scene: Scene, method: str, protocol: Protocol, pool: Executor) -> dict[str, Any]:
    results: list[TrialResult] = []
    decisions_ms: list[float] = []
    taught, refused, trials_s = None, None, 0.0
    try:
        recipe, taught = _teach(scene, method, protocol)
    except (TeachRefused, Halted) as error:
        refused = str(error)
    else:
        began_s, size = time.perf_counter(), math.ceil(protocol.trials / (3 * _WORKERS))
        shares = [range(protocol.trials)[first : first + size] for first in range(0, protocol.trials, size)]
        run = partial(_run_trials, scene, recipe.to_bytes(), method == BLIND, protocol)
        for some, decisions_s in pool.map(run, shares):
            results += some
            decisions_ms += [1000 * seconds for seconds in decisions_s]
        trials_s = time.perf_counter() - began_s
    cycles = [result.cycle_s for result in results if result.success]
    return {
        "scene": scene.name,
        "method": method,
        "cell": "simulated",
        "speed_mm_s": 1000 * protocol.speed_m_s,
        "trials": protocol.trials,
        "successes": len(cycles),
        "interval": [round(bound, 3) for bound in wilson(len(cycles), protocol.trials)],
        "false_successes": sum(result.claimed and not result.success for result in results),
        "failures": dict(Counter(result.failure for result in results if result.failure)),
        "mean_cycle_s": _rounded(cycles, np.mean),
        "peak_force_n": _rounded([result.peak_force_n for result in results], max, 1),
        "teach_robot_s": taught and round(taught.robot_s, 1),
        "teach_compute_s": taught and round(taught.compute_s, 1),
        "held_back_error_mm": round(taught.error_after_mm, 3) if taught and taught.frames else None,
        "decision_ms": _rounded(decisions_ms, np.median, 2),
        "p95_decision_ms": _rounded(decisions_ms, partial(np.percentile, q=95), 2),
        "trials_wall_s": round(trials_s, 1),
        "refused": refused,
    }


def bench_seam(
    scenes: Sequence[Scene], methods: Sequence[str], protocol: Protocol, report: Report = lambda _: None
) -> Iterator[dict[str, Any]]:
    """A row for each scene and method. Teach has the machine to itself; the trials then share its cores."""
    if unknown := set(methods) - {*METHODS, BLIND}:
        raise BadInput(f"There is no method {min(unknown)!r}. Choose from {', '.join([*METHODS, BLIND])}")
    _one_thread()
    work = [(scene, method) for scene in scenes for method in methods]
    with ProcessPoolExecutor(_WORKERS, multiprocessing.get_context("spawn"), _one_thread) as pool:
        for index, (scene, method) in enumerate(work):
            report(Progress(stage=f"{scene.name}: {method}", fraction=index / len(work)))
            yield _row(scene, method, protocol, pool)
