"""A job's stage, progress, log and curves. Calls return at once; a thread does the talking."""

import math
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

import httpx

from pegwise.core.errors import Cancelled
from pegwise.core.protocol import Assignment, CurvePoint, JobUpdate, LogEntry
from pegwise.core.results import Progress
from pegwise.jobs.client import ServerClient

PERIOD_S = 0.25
SECONDS_FOR_ESTIMATE = 2.0


class Reporter:
    def __init__(self, client: ServerClient, assignment: Assignment) -> None:
        self._client, self._assignment = client, assignment
        self._lock = threading.Lock()
        self._cancelled, self._closed = threading.Event(), threading.Event()
        self._stage, self._fraction = "Starting", 0.0
        self._log: list[LogEntry] = []
        self._logged_stages: set[str] = set()
        self._points: list[CurvePoint] = []
        self._pace_from: tuple[float, float] | None = None
        self._expected_end_s: float | None = None
        self._thread = threading.Thread(target=self._send_updates, name="reporter", daemon=True)
        self._thread.start()

    def log(self, text: str) -> None:
        with self._lock:
            self._log.append(LogEntry(id=uuid4(), time=datetime.now(UTC), text=text))

    def report(self, progress: Progress, *, log_stage: bool = True) -> None:
        """Raises `Cancelled` once someone has cancelled the job."""
        if self._cancelled.is_set():
            raise Cancelled("Cancelled.")
        if log_stage and progress.stage not in self._logged_stages:  # parallel stages take turns to report
            self._logged_stages.add(progress.stage)
            self.log(progress.stage)
        with self._lock:
            self._stage, self._fraction = progress.stage, progress.fraction
            self._estimate(time.monotonic(), progress.fraction)
        if progress.step is not None:
            self.plot(progress.step, progress.metrics)

    def plot(self, step: int, metrics: dict[str, float]) -> None:
        with self._lock:
            self._points += [
                CurvePoint(name=k, step=step, value=v) for k, v in metrics.items() if math.isfinite(v)
            ]

    def close(self) -> JobUpdate:
        """Stop sending, and return whatever the server has not acknowledged."""
        self._closed.set()
        self._thread.join()
        return self._update()

    def _estimate(self, now_s: float, fraction: float) -> None:
        if self._pace_from is None:
            # A resumed job reports nothing done before it jumps to its checkpoint, and that jump is no pace.
            if fraction > 0 or self._assignment.attempt == 1:
                self._pace_from = now_s, fraction
            return
        elapsed_s, gained = now_s - self._pace_from[0], fraction - self._pace_from[1]
        if elapsed_s >= SECONDS_FOR_ESTIMATE and gained > 0:
            self._expected_end_s = now_s + (1 - fraction) * elapsed_s / gained

    def _update(self) -> JobUpdate:
        with self._lock:
            end_s = self._expected_end_s
            return JobUpdate(
                attempt=self._assignment.attempt,
                stage=self._stage,
                fraction=self._fraction,
                time_left_s=None if end_s is None else max(0, round(end_s - time.monotonic())),
                log=list(self._log),
                points=list(self._points),
            )

    def _send_updates(self) -> None:
        route = f"/jobs/{self._assignment.job_id}/progress"
        while not self._closed.wait(PERIOD_S):
            update = self._update()
            with suppress(httpx.HTTPError):  # what was not acknowledged goes with the next one
                if not self._client.post(route, update.model_dump_json()).json():
                    self._cancelled.set()
                with self._lock:
                    del self._log[: len(update.log)], self._points[: len(update.points)]
