"""How soon a request moves the arm, over HTTP and over OPC UA, through a whole console."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from pegwise.bench.console import Console
from pegwise.bench.plc import Plc
from pegwise.bench.viewers import STILL_MM_S, Watcher
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import SIMULATED_CELL


def _succeeds(console: Console, **request: Any) -> Any:
    job = console.wait(console.post("/jobs", realtime=False, seed=0, **request))
    if job["state"] != "succeeded":
        raise PegwiseError(f"{job['title']} did not succeed: {job['message']}")
    return job


def make_producible(console: Console, taught: dict[str, Any]) -> dict[str, Any]:
    """Takes a taught part through set-up, changeover and release. Gives the start of a run's request."""
    run = {
        "kind": "run",
        "part_id": taught["part_id"],
        "lighting_id": taught["lighting_id"],
        "speed_mm_s": 20,
    }
    url, recipe = f"/cells/{SIMULATED_CELL}/parts/{taught['part_id']}", f"/recipes/{taught['recipe_id']}"
    console.http.put(f"{url}/setup", json=console.get(url)["suggestion"]).raise_for_status()
    _succeeds(console, **run, count=1, production={"mode": "first_piece", "checklist_done": True})
    if console.get(recipe)["release"] is None:
        _succeeds(console, **run, production={"mode": "qualify"})
        console.post(f"{recipe}/release")
    return run


def _moved_s(watcher: Watcher, first_batch: int) -> float:
    """When the first moving sample was taken, as if the last of its batch had been sent at once."""
    for (_, speeds), (wall_s, times) in zip(
        watcher.speeds[first_batch:], watcher.ticks[first_batch:], strict=False
    ):
        if (moving := np.flatnonzero(np.array(speeds) > STILL_MM_S)).size:
            return float(wall_s - times[-1] + times[moving[0]])
    raise PegwiseError("The arm did not move.")


def bench_requests(pieces: int, say: Callable[[str], None]) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as data, Console(Path(data)) as console:
        say("Teaching a part, and releasing it")
        part_id = console.post("/parts", name="Benchmark part")["id"]
        run = make_producible(console, _succeeds(console, kind="teach", part_id=part_id, lighting_id=1))
        port = console.http.put("/plc", json={"host": "127.0.0.1", "port": 0}).json()["port"]
        token, rng = console.post("/tokens", name="PLC")["secret"], random.Random(0)
        console.post("/jobs", **run, count=10_000, seed=1, production={"source": "line"})
        with closing(Watcher(console)) as watcher, Plc(port, token, SIMULATED_CELL) as plc:

            def by_http(**request: int) -> int:
                return int(console.post(f"/cells/{SIMULATED_CELL}/requests", **request)["result_code"])

            ways: dict[str, Callable[..., int]] = {"HTTP": by_http, "OPC UA": plc.cycle}
            for index, (transport, ask) in enumerate(ways.items()):
                say(f"Asking for {pieces} pieces over {transport}")
                delays_ms, seated = [], 0
                for number in range(pieces):
                    plc.wait("ready")
                    time.sleep(rng.uniform(0.5, 1))
                    batches, asked_s = len(watcher.ticks), time.time()
                    seated += ask(request_id=index * pieces + number, part_id=part_id) == 1
                    delays_ms.append(1000 * (_moved_s(watcher, batches) - asked_s))
                yield {
                    "transport": transport,
                    "requests": pieces,
                    "seated": seated,
                    "median_first_motion_ms": round(float(np.median(delays_ms)), 1),
                    "max_first_motion_ms": round(max(delays_ms), 1),
                    "simulated": True,
                }
