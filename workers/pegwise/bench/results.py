"""How long each page of results waits for its data when many trials are stored, and what an export costs."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from pegwise.bench.console import Console
from pegwise.bench.results_history import BUSIEST, fill
from pegwise.core.database import Database
from pegwise.core.errors import PegwiseError
from pegwise.core.results import Progress, Report
from pegwise.core.settings import DataFolder

BROWSER_CONNECTIONS = 6
Requests = list[tuple[str, dict[str, Any]]]
_CATALOG: Requests = [("/parts", {}), ("/lightings", {})]


def _result_page(series: dict[str, Any], **trials: Any) -> Requests:
    sums = [(f"/results{view}", series) for view in ("", "/trend", "/starts", "/recipes")]
    place = {key: series[key] for key in ("part_id", "lighting_id", "skill")}
    return [*_CATALOG, *sums, ("/recipes", place), ("/trials", series | {"purpose": "production"} | trials)]


def _pages(console: Console) -> dict[str, Requests]:
    """What the console asks for when each page is opened afresh."""
    part = {"part_id": BUSIEST[0], "simulated": True}
    series = part | {"lighting_id": BUSIEST[1], "skill": "seam"}
    long_ago = date.today() - timedelta(days=330)
    old = {"since": str(long_ago - timedelta(days=30)), "until": str(long_ago)}
    recipes = console.get("/recipes", part_id=BUSIEST[0], lighting_id=BUSIEST[1])
    newest, oldest, job = recipes[0]["id"], recipes[-1]["id"], recipes[-1]["job_id"]
    entries = console.get("/results", **part)["entries"]
    trends = [
        ("/results/trend", part | {"lighting_id": e["lighting_id"], "skill": e["skill"]}) for e in entries
    ]
    proofs = ("/trials", {"recipe_id": newest, "purpose": "proof"})
    return {
        "results": [*_CATALOG, ("/results", {})],
        "results of an old month": [*_CATALOG, ("/results", old)],
        "busiest result": [
            *_result_page(series),
            ("/results/comparison", {"first": oldest, "second": newest}),
        ],
        "busiest result in an old month": _result_page(series | old),
        "busiest result by its oldest recipe": _result_page(series | {"recipe_id": oldest}),
        "busiest result's rarest failure": _result_page(series, outcome="overload"),
        "report": [
            *_CATALOG,
            ("/results", part),
            ("/recipes", {"part_id": BUSIEST[0], "in_use": True}),
            *trends,
        ],
        "part": [*_CATALOG, ("/results", part), ("/recipes", {"part_id": BUSIEST[0]})],
        "recipe": [*_CATALOG, (f"/recipes/{newest}", {}), ("/recipes", {"part_id": BUSIEST[0]}), proofs],
        "jobs": [("/jobs", {})],
        "job": [(f"/jobs/{job}", {}), (f"/jobs/{job}/log", {}), ("/trials", {"job_id": job})],
        "storage": [("/retention", {})],
    }


def _replay_page(console: Console) -> Requests:
    """The made-up trials have no recordings, so this one is really taught and run."""
    place = {"part_id": console.post("/parts", name="Recorded")["id"], "lighting_id": 1, "seed": 0}
    for request in ({"kind": "teach", "realtime": False}, {"kind": "run", "count": 2}):
        job = console.wait(console.post("/jobs", **place, **request))
        if job["state"] != "succeeded":
            raise PegwiseError(f"{job['title']}: {job['message']}")
    trial, good = (f"/trials/{row['id']}" for row in console.get("/trials", job_id=job["id"])["items"])
    own: Requests = [(f"{trial}{view}", {}) for view in ("", "/replay", "/notes", "/reference")]
    return [*_CATALOG, *own, (f"{good}/replay", {"pictures": False})]


def _time_page(console: Console, requests: Requests, repeats: int) -> dict[str, Any]:
    """From the first request to the last byte, with as many at once as a browser sends."""
    times_ms = []
    with ThreadPoolExecutor(BROWSER_CONNECTIONS) as pool:
        for _ in range(repeats):
            began_s = time.perf_counter()
            answers = list(
                pool.map(lambda request: console.http.get(request[0], params=request[1]), requests)
            )
            times_ms.append(1000 * (time.perf_counter() - began_s))
            for answer in answers:
                answer.raise_for_status()
    median_ms, p95_ms = np.percentile(times_ms, (50, 95)).round(1).tolist()
    return {"requests": len(requests), "median_ms": median_ms, "p95_ms": p95_ms}


def _resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _time_export(console: Console) -> dict[str, Any]:
    before_mb = peak_mb = _resident_mb(console.process.pid)
    began_s, lines, size = time.perf_counter(), 0, 0
    with console.http.stream("GET", "/trials.csv") as answer:
        for chunk in answer.raise_for_status().iter_bytes():
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
            peak_mb = max(peak_mb, _resident_mb(console.process.pid))
    return {
        "rows": lines - 1,
        "export_mb": round(size / 1e6, 1),
        "export_s": round(time.perf_counter() - began_s, 1),
        "memory_growth_mb": round(peak_mb - before_mb, 1),
    }


def bench_results(
    data: DataFolder, trials: int, repeats: int, seed: int, replay: bool, report: Report
) -> Iterator[dict[str, Any]]:
    """`data` is a new folder with an empty, migrated database."""
    database = Database(data.database_url)
    with database.write() as session:
        session.connection().exec_driver_sql("PRAGMA cache_size=-500000")  # kB, for this connection only
        fill(session, trials, seed, report)
    database.engine.dispose()
    with Console(data.root) as console:
        report(Progress(stage="Exporting", fraction=1))
        yield {"page": "export", "trials": trials} | _time_export(console)
        pages = _pages(console)
        if replay:
            report(Progress(stage="Teaching a part, to have a recording", fraction=1))
            pages["replay"] = _replay_page(console)
        for page, requests in pages.items():
            yield {"page": page, "trials": trials} | _time_page(console, requests, repeats)
