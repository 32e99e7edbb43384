"""What the skills' benchmarks share: trials on new pieces across the cores, and their counts."""

import math
import multiprocessing
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import Any

import cv2
import numpy as np
import torch

from pegwise.core.errors import Halted
from pegwise.core.results import TrialResult
from pegwise.core.statistics import wilson
from pegwise.sim.cell import SimCell
from pegwise.skills.trial import Skill, run_trial

_WORKERS = min(8, len(os.sched_getaffinity(0)))


def one_thread() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def open_pool() -> Executor:
    one_thread()
    return ProcessPoolExecutor(_WORKERS, multiprocessing.get_context("spawn"), one_thread)


def shares(trials: int) -> list[range]:
    size = math.ceil(trials / (3 * _WORKERS))
    return [range(trials)[first : first + size] for first in range(0, trials, size)]


def on_new_piece(cell: SimCell, skill: Skill, seed: int, number: int) -> TrialResult:
    cell.load_piece([seed, 1, number])
    return judged(cell, skill)


def judged(cell: SimCell, skill: Skill) -> TrialResult:
    """A trial that the guard halts has failed, and the next one goes on."""
    began_s = cell.time_s
    try:
        return run_trial(cell, skill)
    except Halted:
        verdict = cell.verdict()
        return TrialResult(
            success=False,
            claimed=False,
            failure="overload",
            cycle_s=cell.time_s - began_s,
            peak_force_n=verdict.peak_force_n,
            depth_mm=1000 * verdict.depth_m,
            start_offset_mm=None,
        )


def rounded(values: Sequence[float], summary: Any, digits: int = 3) -> float | None:
    return round(float(summary(values)), digits) if len(values) else None


def counts(results: Sequence[TrialResult], trials: int) -> dict[str, Any]:
    cycles = [result.cycle_s for result in results if result.success]
    return {
        "trials": trials,
        "successes": len(cycles),
        "interval": [round(bound, 3) for bound in wilson(len(cycles), trials)],
        "false_successes": sum(result.claimed and not result.success for result in results),
        "failures": dict(Counter(result.failure for result in results if result.failure)),
        "mean_cycle_s": rounded(cycles, np.mean),
        "peak_force_n": rounded([result.peak_force_n for result in results], max, 1),
    }
