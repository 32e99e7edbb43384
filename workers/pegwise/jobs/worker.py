"""A worker: claims the jobs that its queue names, does them, and hands in how they ended."""

import gc
import importlib
import logging
import shutil
import threading
import time
from uuid import UUID

import httpx
from pydantic import TypeAdapter

from pegwise.core.errors import Cancelled, Halted, PegwiseError
from pegwise.core.jobs import (
    CommissionRequest,
    DemonstrateRequest,
    RetractRequest,
    RunRequest,
    TeachRequest,
    TrainRequest,
    TuneRequest,
)
from pegwise.core.protocol import Assignment, EndState, JobEnd
from pegwise.core.settings import WorkerSettings
from pegwise.jobs.client import ServerClient, is_final
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.link import Link
from pegwise.jobs.outbox import RETRY_S, Outbox
from pegwise.jobs.reporter import Reporter
from pegwise.jobs.task import Task

WIND_DOWN_S = 3.0
_CLAIM: TypeAdapter[Assignment | None] = TypeAdapter(Assignment | None)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: WorkerSettings) -> None:
        self._jobs = settings.folder / "jobs"
        self._client = ServerClient(settings)
        self._outbox = Outbox(settings.folder / "outbox", self._client)
        self._latch = None if settings.cell_id is None else HaltLatch(settings.folder)
        self._link = Link(self._client, self._latch)
        self._working = threading.Lock()
        self._closing = threading.Event()
        self._loading = threading.Thread(target=self._load_skills, name="loading", daemon=True)
        if self._latch is not None:
            shutil.rmtree(self._jobs, ignore_errors=True)  # motion is never resumed
            self._outbox.post("/idle")
            self._loading.start()

    def connect(self) -> None:
        self._link.start()

    def perform(self, job_id: UUID) -> None:
        # Earlier results land first, so the server never takes a report of idleness to be about this job.
        self._outbox.wait_until_empty()
        folder = self._jobs / str(job_id)
        with self._working:
            assignment = self._claim(job_id)
            try:
                if assignment is not None:
                    task = Task(
                        assignment, folder, self._client, self._outbox, Reporter(self._client, assignment)
                    )
                    state, message = self._attempt(task)
                    task.reporter.log(message)
                    task.hand_in("end", JobEnd(state=state, message=message, update=task.reporter.close()))
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                if self._latch is not None:  # ends a job whose claim or end got lost on the way
                    self._outbox.post("/idle")

    def close(self) -> None:
        """A motion job is halted and reported. A compute job is left for the next start to resume."""
        if self._latch is None:
            return
        self._closing.set()
        if self._link.busy.is_set():
            self._latch.engage("crash", "Pegwise was shut down during a job.")
        if self._working.acquire(timeout=WIND_DOWN_S):  # and never released: no other job starts
            self._latch.close()
        if self._link.connected.is_set():
            self._outbox.wait_until_empty(WIND_DOWN_S)

    def _load_skills(self) -> None:
        """Torch and MuJoCo take seconds to import. Neither the start nor a job should wait for that."""
        self._link.connected.wait()
        try:
            for module in ("teach", "run", "demonstrate", "lineup", "retract", "commission"):
                importlib.import_module(f"pegwise.jobs.{module}")
        except PegwiseError as error:
            log.error("%s", error)
        gc.freeze()  # a full collection over those modules would stall the control loop

    def _claim(self, job_id: UUID) -> Assignment | None:
        while True:
            try:
                return _CLAIM.validate_json(self._client.post(f"/jobs/{job_id}/claim").content)
            except httpx.HTTPError as error:
                if is_final(error):
                    log.error("The server refused job %s: %s", job_id, error)
                    return None
                time.sleep(RETRY_S)

    def _attempt(self, task: Task) -> tuple[EndState, str]:
        self._link.busy.set()
        try:
            task.folder.mkdir(parents=True, exist_ok=True)
            return "succeeded", self._dispatch(task)
        except Cancelled as error:
            return "cancelled", str(error)
        except Halted as error:
            assert self._latch is not None
            halt = self._latch.engage("fault", str(error))
            return "interrupted" if halt.cause == "crash" else "stopped", halt.reason
        except PegwiseError as error:
            return "failed", str(error)
        except Exception as error:
            log.exception("Job %s met an error.", task.assignment.job_id)
            message = (
                f"The job met an error ({type(error).__name__}: {error}). The server's terminal has more."
            )
            if self._latch is not None:
                self._latch.engage("fault", message)
            return "failed", message
        finally:
            self._link.busy.clear()
            self._link.send_status()

    def _dispatch(self, task: Task) -> str:
        request = task.assignment.request
        if isinstance(request, TrainRequest):
            if task.assignment.attempt > 1:
                task.reporter.log("Resuming from the last checkpoint.")
            from pegwise.jobs.train import train_job

            return train_job(task, request)
        if isinstance(request, TuneRequest):
            from pegwise.jobs.tune import tune_job

            return tune_job(task)
        assert self._latch is not None
        self._loading.join()
        if self._closing.is_set() or not self._link.connected.is_set():
            self._latch.engage("crash", "The server went away as a job began.")
        from pegwise.jobs.commission import commission_job
        from pegwise.jobs.demonstrate import demonstrate_job
        from pegwise.jobs.lineup import lineup_job
        from pegwise.jobs.motion import borrow_cell
        from pegwise.jobs.retract import retract_job
        from pegwise.jobs.run import run_job
        from pegwise.jobs.teach import teach_job

        if isinstance(request, CommissionRequest):
            return commission_job(task, request, self._latch, self._link)
        with borrow_cell(task, self._latch, self._link, realtime=request.realtime) as motion:
            match request:
                case TeachRequest():
                    return teach_job(motion, request)
                case RunRequest():
                    return run_job(motion, request)
                case DemonstrateRequest():
                    return demonstrate_job(motion, request)
                case RetractRequest():
                    return retract_job(motion)
            return lineup_job(motion)
