"""A worker: claims the jobs that its queue names, does them, and hands in how they ended."""

import errno
import gc
import importlib
import logging
import shutil
import threading
import time
from contextlib import suppress
from uuid import UUID

import httpx
from pydantic import TypeAdapter

from pegwise.core.errors import Cancelled, Halted, PegwiseError
from pegwise.core.jobs import (
    CommissionRequest,
    DemonstrateRequest,
    ImportRequest,
    RehearseRequest,
    RetractRequest,
    RunRequest,
    TeachRequest,
    TrainRequest,
    TuneRequest,
)
from pegwise.core.logs import event
from pegwise.core.protocol import Assignment, EndState, JobEnd
from pegwise.core.settings import MIN_FREE_BYTES, WorkerSettings
from pegwise.core.workers import WorkerHealth
from pegwise.jobs.client import ServerAway, ServerClient, is_final
from pegwise.jobs.health import cell_devices, gpu_devices, health_of, machine_devices
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.link import Link
from pegwise.jobs.outbox import RETRY_S, Outbox
from pegwise.jobs.reporter import Reporter
from pegwise.jobs.task import Task

WIND_DOWN_S, INSERTION_S = 3.0, 60.0
_CLAIM: TypeAdapter[Assignment | None] = TypeAdapter(Assignment | None)

log = logging.getLogger(__name__)


class _TryAgain(Exception):
    pass


class Worker:
    def __init__(self, settings: WorkerSettings) -> None:
        self._name, self._folder, self._jobs = settings.name, settings.folder, settings.folder / "jobs"
        self.client = ServerClient(settings)
        self._outbox = Outbox(settings.folder / "outbox", self.client)
        self._latch = None if settings.cell_id is None else HaltLatch(settings.folder)
        self._devices = machine_devices()
        self._job_id: UUID | None = None
        self._breaks = 0  # of the link, when that job was taken
        self.link = Link(self.client, self._latch, self._health)
        self._working = threading.Lock()
        self._closing = threading.Event()
        self._loading = threading.Thread(target=self._load_skills, name="loading", daemon=True)
        if self._latch is None:
            threading.Thread(target=lambda: self._devices.extend(gpu_devices()), daemon=True).start()
            return
        if settings.halt_reason is not None:
            self._latch.engage("stop", settings.halt_reason)
        self._devices += cell_devices()
        shutil.rmtree(self._jobs, ignore_errors=True)  # motion is never resumed
        self._outbox.post("/idle")
        self._loading.start()

    def perform(self, job_id: UUID) -> None:
        try:
            while self._try(job_id):
                time.sleep(RETRY_S)
        finally:
            self._job_id = None

    def _try(self, job_id: UUID) -> bool:
        """Whether to claim the job again: a compute job does not fail for a fault of its machine."""
        while self._latch is None and self._disk_is_full():
            self._job_id = None  # so that the server gives it to another
            time.sleep(RETRY_S)
        self._job_id, self._breaks = job_id, self.link.breaks
        # Earlier results land first, so the server never takes a report of idleness to be about this job.
        self._outbox.wait_until_empty()
        self._outbox.restore_reserve()
        folder = self._jobs / str(job_id)
        with self._working:
            assignment = self._claim(job_id)
            try:
                if assignment is not None:
                    for stale in set(self._jobs.glob("*")) - {folder}:  # of jobs that passed to others
                        shutil.rmtree(stale, ignore_errors=True)
                    event("job started", job_id=job_id, kind=assignment.request.kind)
                    task = Task(
                        assignment, folder, self.client, self._outbox, Reporter(self.client, assignment)
                    )
                    if self._latch is None:
                        task.reporter.log(f"Taken by the worker {self._name}.")
                    try:
                        state, message = self._attempt(task)
                    except _TryAgain as error:
                        log.warning("Job %s will be tried again: %s", job_id, error.__cause__)
                        task.reporter.close()
                        return True
                    task.reporter.log(message)
                    task.hand_in("end", JobEnd(state=state, message=message, update=task.reporter.close()))
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                if self._latch is not None:  # ends a job whose claim or end got lost on the way
                    self._outbox.post("/idle")
        return False

    def close(self, *, at_once: bool) -> None:
        """A motion job is halted and reported. A compute job is left for the next start to resume."""
        self._closing.set()
        if self._latch is None:
            return
        if self.link.busy.is_set() and at_once:
            self._latch.engage("crash", "Pegwise was shut down during a job.")
        elif self.link.busy.is_set():
            self._latch.engage_after_insertion("The cell lost the server during a job.")
        if self._working.acquire(timeout=WIND_DOWN_S if at_once else INSERTION_S):  # and is never released
            self._latch.close()
        if self.link.connected.is_set():
            self._outbox.wait_until_empty(WIND_DOWN_S)

    def _health(self) -> WorkerHealth:
        with suppress(OSError):
            (self._folder / "connected").touch()  # for a container's health check
        return health_of(self._folder, list(self._devices), self._job_id, len(self._outbox))

    def _disk_is_full(self) -> bool:
        return shutil.disk_usage(self._folder).free < MIN_FREE_BYTES

    def _give_back_if_blameless(self, error: Exception) -> None:
        full = self._disk_is_full() or getattr(error, "errno", None) == errno.ENOSPC
        # Ctrl+C and a service's stop reach the processes that training started too, and perhaps first.
        if self._latch is None and (full or isinstance(error, ServerAway) or self._closing.wait(RETRY_S)):
            raise _TryAgain from error

    def _load_skills(self) -> None:
        """Torch and MuJoCo take seconds to import. Neither the start nor a job should wait for that."""
        self.link.connected.wait()
        try:
            for module in ("teach", "run", "demonstrate", "lineup", "retract", "commission"):
                importlib.import_module(f"pegwise.jobs.{module}")
        except PegwiseError as error:
            log.error("%s", error)
        gc.freeze()  # a full collection over those modules would stall the control loop

    def _claim(self, job_id: UUID) -> Assignment | None:
        while True:
            try:
                return _CLAIM.validate_json(self.client.post(f"/jobs/{job_id}/claim").content)
            except httpx.HTTPError as error:
                if is_final(error):
                    log.error("The server refused job %s: %s", job_id, error)
                    return None
                time.sleep(RETRY_S)

    def _attempt(self, task: Task) -> tuple[EndState, str]:
        self.link.busy.set()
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
            self._give_back_if_blameless(error)
            return "failed", str(error)
        except Exception as error:
            self._give_back_if_blameless(error)
            log.exception("Job %s met an error.", task.assignment.job_id)
            message = f"The job met an error ({type(error).__name__}: {error}). The worker's log has more."
            if self._latch is not None:
                self._latch.engage("fault", message)
            return "failed", message
        finally:
            self.link.busy.clear()
            self.link.send_status()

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
        if isinstance(request, ImportRequest):
            from pegwise.jobs.cad_import import import_job

            return import_job(task, request)
        if isinstance(request, RehearseRequest):
            from pegwise.jobs.rehearse import rehearse_job

            return rehearse_job(task, request)
        assert self._latch is not None
        self._loading.join()
        if self._closing.is_set() or not self.link.connected.is_set() or self.link.breaks > self._breaks:
            self._latch.engage("crash", "The server went away as a job began.")
        from pegwise.jobs.commission import commission_job
        from pegwise.jobs.demonstrate import demonstrate_job
        from pegwise.jobs.lineup import lineup_job
        from pegwise.jobs.motion import borrow_cell
        from pegwise.jobs.retract import retract_job
        from pegwise.jobs.run import run_job
        from pegwise.jobs.teach import teach_job

        if isinstance(request, CommissionRequest):
            return commission_job(task, request, self._latch, self.link)
        with borrow_cell(task, self._latch, self.link, realtime=request.realtime) as motion:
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
