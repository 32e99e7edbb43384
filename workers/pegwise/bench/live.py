"""How fresh the live view is, and how soon Stop brings the arm to rest, through a whole console."""

import random
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed

from pegwise.bench.console import Console
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import SIMULATED_CELL

MOVING_MM_S, STILL_MM_S = 2.0, 0.1
START_TIMEOUT_S = 60.0


class Watcher:
    """A viewer that acknowledges like the console, and notes when each message arrived (Unix time)."""

    def __init__(self, console: Console) -> None:
        self.frames: list[tuple[float, float]] = []  # arrival, age
        self.speeds: list[tuple[float, list[float]]] = []
        self.moving = threading.Event()
        self._socket = console.watch(SIMULATED_CELL)
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def close(self) -> None:
        self._socket.close()
        self._thread.join()

    def await_motion(self) -> None:
        self.moving.clear()
        if not self.moving.wait(START_TIMEOUT_S):
            raise PegwiseError("The arm did not move.")

    def rest_seen_s(self) -> float:
        """When the first sample arrived after which the arm never moved."""
        last = max(i for i, (_, speeds) in enumerate(self.speeds) if max(speeds) >= STILL_MM_S)
        for arrival_s, speeds in self.speeds[last:]:
            if speeds[-1] < STILL_MM_S:
                return arrival_s
        raise PegwiseError("The live view never showed the arm at rest after Stop.")

    def _watch(self) -> None:
        opened_s = time.time()
        with suppress(ConnectionClosed):
            for packed in self._socket:
                arrival_s, message = time.time(), msgpack.unpackb(packed)
                self._socket.send(msgpack.packb({"ack": message["stream"]}))
                if message["wall_s"] < opened_s:  # the snapshot of an earlier job
                    continue
                if message["stream"] == "wrist":
                    self.frames.append((arrival_s, arrival_s - message["wall_s"]))
                elif message["stream"] == "samples":
                    self.speeds.append((arrival_s, message["speed_mm_s"]))
                    if message["speed_mm_s"][-1] > MOVING_MM_S:
                        self.moving.set()


def measure_live(
    console: Console, run: dict[str, Any], viewers: int, seconds: float, stops: int
) -> dict[str, Any]:
    """Watch the job `run` for `seconds`, then stop it in mid-move, `stops` times in all."""
    rng = random.Random(run.get("seed"))
    stop_ms = []
    with ExitStack() as stack:
        watchers = []
        for _ in range(viewers):
            watchers.append(Watcher(console))
            stack.callback(watchers[-1].close)
        first = watchers[0]
        for attempt in range(stops):
            job = console.post("/jobs", **run)
            first.await_motion()
            if attempt == 0:
                began_s = time.time()
                time.sleep(seconds)
                ended_s = time.time()
            time.sleep(rng.uniform(0, 1))
            first.await_motion()
            pressed_s = time.time()
            console.post(f"/cells/{SIMULATED_CELL}/stop")
            console.wait(job)
            stop_ms.append(1000 * max(0.0, first.rest_seen_s() - pressed_s))
            console.post(f"/cells/{SIMULATED_CELL}/reset")
    ages = [[age for arrival, age in w.frames if began_s <= arrival < ended_s] for w in watchers]
    if not all(ages):
        raise PegwiseError("A viewer got no frame.")
    return {
        "viewers": viewers,
        "fps": round(min(map(len, ages)) / (ended_s - began_s), 1),
        "p95_age_ms": round(1000 * max(float(np.percentile(age, 95)) for age in ages), 1),
        "stop_ms": round(max(stop_ms), 1),
        "stops": stops,
        "simulated": True,
    }


def bench_live(
    viewers: int, seconds: float, stops: int, seed: int, say: Callable[[str], None]
) -> dict[str, Any]:
    """Each figure is that of the worst viewer, or the worst Stop."""
    with tempfile.TemporaryDirectory() as data, Console(Path(data)) as console:
        part = console.post("/parts", name="Benchmark part")
        place = {"part_id": part["id"], "lighting_id": console.get("/lightings")[0]["id"], "seed": seed}
        say("Teaching a part")
        taught = console.wait(console.post("/jobs", kind="teach", realtime=False, **place))
        if taught["state"] != "succeeded":
            raise PegwiseError(f"Teach did not succeed: {taught['message']}")
        say(f"Watching a run for {seconds:g} s, then pressing Stop {stops} times")
        return measure_live(console, {"kind": "run", "count": 10_000, **place}, viewers, seconds, stops)
