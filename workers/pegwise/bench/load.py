"""Many cells through one backend: is Stop still prompt, does a job still start at once, is all stored?"""

import multiprocessing
import os
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from pegwise.bench.console import Console
from pegwise.bench.crowd import Tape, run_crowd
from pegwise.bench.live import stop_in_motion, teach_part
from pegwise.bench.postgres import Postgres
from pegwise.bench.viewers import Watcher
from pegwise.core.jobs import SIMULATED_CELL

TAPED_TRIALS = 2


def _time_s(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _tape(console: Console, place: dict[str, Any]) -> Tape:
    messages, job = [], console.post("/jobs", kind="run", count=TAPED_TRIALS, **place)
    with console.watch(SIMULATED_CELL) as viewer:
        for packed in viewer:
            message = msgpack.unpackb(packed)
            viewer.send(msgpack.packb({"ack": message["stream"]}))
            if message.get("job_id") == job["id"]:
                messages.append({k: v for k, v in message.items() if k not in ("v", "seq", "age_ms")})
            elif message["stream"] == "heartbeat" and console.get(f"/jobs/{job['id']}")["ended_at"]:
                break
    messages.sort(key=lambda message: message["wall_s"])
    trial = console.get("/trials", job_id=job["id"])["items"][0]
    recording = console.http.get(f"/trials/{trial['id']}/recording").content
    return Tape(messages, (messages[-1]["wall_s"] - messages[0]["wall_s"]) / TAPED_TRIALS, recording)


def _cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _measure(console: Console, place: dict[str, Any], cells: int, stops: int, tape: Tape) -> dict[str, Any]:
    context, rng = multiprocessing.get_context("spawn"), random.Random(place["seed"])
    ours, theirs = context.Pipe()
    crowd = context.Process(target=run_crowd, args=(console.post("/links")["url"], cells - 1, tape, theirs))
    with ExitStack() as stack:
        crowd.start()
        stack.callback(crowd.kill)
        theirs.close()
        ours.recv()
        watcher, start_ms, stop_ms = stack.enter_context(closing(Watcher(console))), [], []
        time.sleep(1)  # by when every stream has begun
        began_s, cpu_s = time.time(), _cpu_s(console.process.pid)
        for _ in range(stops):
            asked_s, job = time.time(), console.post("/jobs", kind="run", count=10_000, **place)
            watcher.await_motion()
            start_ms.append(1000 * (_time_s(console.get(f"/jobs/{job['id']}")["started_at"]) - asked_s))
            time.sleep(rng.uniform(0, 1))
            stop_ms.append(stop_in_motion(console, job, watcher))
        took_s, cpu_s = time.time() - began_s, _cpu_s(console.process.pid) - cpu_s
        ours.send(None)
        frames, trials, sent = zip(*ours.recv(), strict=True)
        stored = sum(entry["trials"] for entry in console.get("/results", skill="touch")["entries"])
    ages = [[age for arrival, age in each if began_s <= arrival < began_s + took_s] for each in frames]
    return {
        "cells": cells,
        "stop_ms": round(max(stop_ms), 1),
        "median_stop_ms": round(float(np.median(stop_ms)), 1),
        "start_ms": round(max(start_ms), 1),
        "median_start_ms": round(float(np.median(start_ms)), 1),
        "stops": stops,
        "fps": round(min(map(len, ages)) / took_s, 1),
        "taped_fps": round(
            sum(m["stream"] == "wrist" for m in tape.messages) / tape.trial_s / TAPED_TRIALS, 1
        ),
        "p95_age_ms": round(1000 * max(float(np.percentile(age or [np.inf], 95)) for age in ages), 1),
        "trials_sent": sum(trials),
        "trials_stored": stored,
        "live_mb_s_a_cell": round(sum(sent) / len(sent) / (took_s + 1) / 1e6, 2),
        "recording_mb_s_a_cell": round(len(tape.recording) / tape.trial_s / 1e6, 2),
        "backend_cpu": round(cpu_s / took_s, 2),
        "simulated": True,
    }


def bench_load(
    cells: int, stops: int, seed: int, postgres: bool, say: Callable[[str], None]
) -> dict[str, Any]:
    """One cell is simulated in full, and is started and stopped. Figures are the worst, or a median."""
    with ExitStack() as stack:
        data, cluster = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        url = stack.enter_context(closing(Postgres(cluster))).new_database() if postgres else None
        console = stack.enter_context(Console(data, options=["--database", url] if url else []))
        say("Teaching a part, and taping a run")
        place = teach_part(console, seed)
        tape = _tape(console, place)
        say(f"Starting and stopping the cell {stops} times, beside {cells - 1} others")
        return {"database": "postgresql" if postgres else "sqlite"} | _measure(
            console, place, cells, stops, tape
        )
