"""How fresh the live view is, and how soon Stop brings the arm to rest, through a whole console."""

import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from pegwise.bench.console import Console
from pegwise.bench.viewers import Staller, Watcher
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import SIMULATED_CELL

CATCH_UP_S = 1.0
NOTICED_LATE_MS, NOTICED_SHARE = 8.0, 0.02
"""The control loop has noticed the viewers if it is later by a tick, or slower by this share."""


def control_loop(ticks: list[tuple[float, list[float]]], span: tuple[float, float]) -> tuple[float, float]:
    """Ticks a second, and how late they were (99th percentile, ms), from batches of cell times.

    Wall time less cell time is steady while the loop keeps pace. A batch is late by as much as the loop
    catches up afterwards. Time that it never makes up, as between pieces, lowers the rate instead.
    """
    batches = [(wall_s, times) for wall_s, times in ticks if span[0] <= wall_s < span[1]]
    walls = np.array([wall_s for wall_s, _ in batches])
    behind = walls - [times[-1] for _, times in batches]
    late = [
        behind[i] - behind[i:end].min() for i, end in enumerate(np.searchsorted(walls, walls + CATCH_UP_S))
    ]
    rate = sum(len(times) for _, times in batches[1:]) / (walls[-1] - walls[0])
    return round(float(rate), 1), round(1000 * float(np.percentile(late, 99)), 1)


def _watch(watcher: Watcher, seconds: float) -> tuple[float, float]:
    watcher.await_motion()
    began_s = time.time()
    time.sleep(seconds)
    return began_s, time.time()


def stop_in_motion(console: Console, job: dict[str, Any], watcher: Watcher) -> float:
    """Stop in mid-move, and Reset. Returns the milliseconds until the viewer saw the arm at rest."""
    watcher.await_motion()
    pressed_s = time.time()
    console.post(f"/cells/{SIMULATED_CELL}/stop")
    console.wait(job)
    stop_ms = 1000 * max(0.0, watcher.rest_seen_s() - pressed_s)
    console.post(f"/cells/{SIMULATED_CELL}/reset")
    return stop_ms


def measure_live(
    console: Console, run: dict[str, Any], viewers: int, seconds: float, stops: int
) -> dict[str, Any]:
    """Watch the job `run` for `seconds` alone, then as long with all viewers, and stop it `stops` times."""
    rng, stalled, stop_ms = random.Random(run.get("seed")), int(viewers > 1), []
    with closing(Watcher(console)) as alone:
        job = console.post("/jobs", **run)
        hz_alone, late_alone_ms = control_loop(alone.ticks, _watch(alone, seconds))
        stop_in_motion(console, job, alone)
    with ExitStack() as stack:
        watchers = [stack.enter_context(closing(Watcher(console))) for _ in range(viewers - stalled)]
        if stalled:
            stack.enter_context(closing(Staller(console)))
        for attempt in range(stops):
            job = console.post("/jobs", **run)
            watched = _watch(watchers[0], seconds if attempt == 0 else 0)
            if attempt == 0:
                began_s, ended_s = watched
            time.sleep(rng.uniform(0, 1))
            stop_ms.append(stop_in_motion(console, job, watchers[0]))
    ages = [[age for arrival, age in w.frames if began_s <= arrival < ended_s] for w in watchers]
    if not all(ages):
        raise PegwiseError("A viewer got no frame.")
    hz, late_ms = control_loop(watchers[0].ticks, (began_s, ended_s))
    return {
        "viewers": viewers,
        "stalled": stalled,
        "fps": round(min(map(len, ages)) / (ended_s - began_s), 1),
        "p95_age_ms": round(1000 * max(float(np.percentile(age, 95)) for age in ages), 1),
        "stop_ms": round(max(stop_ms), 1),
        "stops": stops,
        "control_hz": hz,
        "control_hz_alone": hz_alone,
        "p99_tick_late_ms": late_ms,
        "p99_tick_late_ms_alone": late_alone_ms,
        "control_noticed": late_ms > late_alone_ms + NOTICED_LATE_MS or hz < hz_alone * (1 - NOTICED_SHARE),
        "simulated": True,
    }


def teach_part(console: Console, seed: int) -> dict[str, Any]:
    """Returns what a job needs to name it."""
    part = console.post("/parts", name="Benchmark part")
    place = {"part_id": part["id"], "lighting_id": console.get("/lightings")[0]["id"], "seed": seed}
    taught = console.wait(console.post("/jobs", kind="teach", realtime=False, **place))
    if taught["state"] != "succeeded":
        raise PegwiseError(f"Teach did not succeed: {taught['message']}")
    return place


def bench_live(
    viewers: int, seconds: float, stops: int, seed: int, say: Callable[[str], None]
) -> dict[str, Any]:
    """Each figure is that of the worst viewer, or the worst Stop."""
    with tempfile.TemporaryDirectory() as data, Console(Path(data)) as console:
        say("Teaching a part")
        place = teach_part(console, seed)
        say(f"Watching a run for {seconds:g} s alone, then with {viewers}, then pressing Stop {stops} times")
        return measure_live(console, {"kind": "run", "count": 10_000, **place}, viewers, seconds, stops)
