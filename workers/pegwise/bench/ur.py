"""`pegwise bench ur`: the real drivers against the virtual controller. Nothing is retried or left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pegwise.bench.ur_faults import FAULTS, inject
from pegwise.bench.ur_rig import JudgedCell, Rig
from pegwise.cell.messages import ImageMessage, Message
from pegwise.cell.recording import encode_image
from pegwise.core.errors import BadInput, Halted, TeachRefused
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.setup import RATE_HZ, Model
from pegwise.core.statistics import wilson
from pegwise.hardware.cell import ON_TIME_S

_STILL_S = 0.2


def models_named(names: Sequence[str]) -> list[Model]:
    if unknown := set(names) - set(RATE_HZ):
        raise BadInput(f"There is no model {min(unknown)!r}. Choose from {', '.join(RATE_HZ)}")
    return [model for model in RATE_HZ if model in names or not names]


def bench_insertions(model: Model, trials: int, seed: int, report: Report) -> dict[str, Any]:
    """Teach with the default limits, then new pieces. Pictures are encoded as for the live view."""
    import torch

    from pegwise.skills.seam.methods import METHODS
    from pegwise.skills.seam.skill import SeamSkill
    from pegwise.skills.seam.teach import teach
    from pegwise.skills.trial import run_trial

    def show(message: Message) -> None:
        if isinstance(message, ImageMessage):
            live_view.submit(encode_image, message)

    torch.set_num_threads(1)
    results: list[TrialResult] = []
    taught, ended = None, None
    with Rig(model) as rig, ThreadPoolExecutor(1) as live_view, JudgedCell(rig, sink=show) as cell:
        try:
            report(Progress(stage=f"{model}: Teach", fraction=0))
            rig.present(seed, 0, seated=True)
            recipe, taught = teach(cell, METHODS["default"])
            skill = SeamSkill(recipe)
            cell.lateness_s.clear()
            for number in range(trials):
                report(Progress(stage=f"{model}: insertions", fraction=number / trials))
                rig.present(seed, 1, number)
                results.append(run_trial(cell, skill))
        except (TeachRefused, Halted) as error:
            ended = str(error)
        lateness_s = np.array(cell.lateness_s.copy())
    cycles = [result.cycle_s for result in results if result.success]
    return {
        "model": model,
        "cell": "virtual controller",
        "trials": trials,
        "successes": len(cycles),
        "interval": [round(bound, 3) for bound in wilson(len(cycles), trials)],
        "false_successes": sum(result.claimed and not result.success for result in results),
        "failures": dict(Counter(result.failure for result in results if result.failure)),
        "mean_cycle_s": round(float(np.mean(cycles)), 2) if cycles else None,
        "peak_force_n": round(max(result.peak_force_n for result in results), 1) if results else None,
        "teach_robot_s": taught and round(taught.robot_s - taught.compute_s, 1),
        "teach_compute_s": taught and round(taught.compute_s, 1),
        "ticks": len(lateness_s),
        "within_4_ms": round(float(np.mean(lateness_s <= ON_TIME_S)), 5),
        "p99_late_ms": round(1000 * float(np.percentile(lateness_s, 99)), 2),
        "max_late_ms": round(1000 * float(lateness_s.max()), 1),
        "ended": ended,
    }


def bench_faults(model: Model, times: int, report: Report) -> Iterator[dict[str, Any]]:
    with Rig(model) as rig:
        for index, (fault, words) in enumerate(FAULTS.items()):
            report(Progress(stage=f"{model}: {fault}", fraction=index / len(FAULTS)))
            outcomes = [inject(rig, fault, 0.1 + 0.0137 * (turn % 10)) for turn in range(times)]
            still_ms = [1000 * outcome.still_s for outcome in outcomes]
            yield {
                "model": model,
                "fault": fault,
                "times": times,
                "still_in_200_ms": sum(outcome.still_s <= _STILL_S for outcome in outcomes),
                "median_still_ms": round(float(np.median(still_ms))),
                "max_still_ms": round(max(still_ms)),
                "cause_named": sum(words in outcome.cause for outcome in outcomes) if words else None,
                "left_running": sum(outcome.program_running for outcome in outcomes),
                "unlocks": outcomes[-1].unlocks,
            }
