"""Sees that no job stays stuck, which the queue cannot: it does not notice a dead worker.

A job is adrift while no living worker holds it. After `lost_after_s` of that, a compute job is queued again,
and a cell's job is ended, since motion is never resumed.
"""

import asyncio
import logging
import shutil
import time
from datetime import timedelta
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from pegwise.core.database import cause_of
from pegwise.core.jobs import ACTIVE
from pegwise.core.logs import event
from pegwise.core.protocol import Command
from pegwise.core.tables import JobLogRow, JobRow, WorkerRow, now
from pegwise.server.context import Services
from pegwise.server.jobs.store import end_job, find_job
from pegwise.server.workers.checkpoints import checkpoint_folders

LOOK_S, PRUNE_S = 1.0, 3600.0
ENTRIES_KEPT = timedelta(days=1)
NO_DATABASE = "The server lost its database during a job."
TOO_LATE = "The cell's worker did not start this job in time. Start a new one."

log = logging.getLogger(__name__)


def release_job(server: Services, session: Session, job: JobRow) -> None:
    """Take an unfinished job from its worker. A cell's results that come later are still stored."""
    if job.cell_id is not None and job.state == "queued":
        end_job(session, job, "cancelled", TOO_LATE)
    elif job.cell_id is not None:
        lost = "The server lost the cell's worker during this job. Check the cell, then start a new job."
        end_job(session, job, "interrupted", lost)
    elif job.cancel_requested:
        end_job(session, job, "cancelled", "Cancelled.")
    else:
        if job.worker_name is not None:
            text = f"The worker {job.worker_name} has lost this job. It waits for a free one."
            session.add(JobLogRow(id=uuid4(), job_id=job.id, time=now(), text=text))
        event("job queued again", job_id=job.id, worker=job.worker_name)
        job.state, job.stage, job.worker_name, job.time_left_s = "queued", "Waiting for a worker", None, None
        server.queue.put(session, job.id, None)


class _Steward:
    def __init__(self, server: Services) -> None:
        self._server = server
        self._prune_at_s = time.monotonic() + LOOK_S
        self.adrift_since_s: dict[tuple[UUID, int, str], float] = {}

    def look(self) -> None:
        server, now_s = self._server, time.monotonic()
        folders = checkpoint_folders(server)  # before the jobs, so that none is of a newer one
        with server.database.read() as session:
            columns = select(JobRow.id, JobRow.attempt, JobRow.state, JobRow.cancel_requested)
            query = columns.add_columns(JobRow.cell_id, JobRow.worker_name).where(JobRow.state.in_(ACTIVE))
            jobs = session.execute(query).all()
            trainers = session.scalars(select(WorkerRow.name).filter_by(cell_id=None)).all()
        living = [server.workers[name] for name in trainers if server.workers[name].online]
        waiting = server.queue.waiting() if any(j.state == "queued" and not j.cell_id for j in jobs) else ()
        adrift = {}
        for job_id, attempt, state, cancelled, cell_id, worker_name in jobs:
            if worker_name is not None:
                # While nobody else could take it, a trainer that is only cut off may as well go on.
                held = server.workers[worker_name].holds(job_id) or not (cell_id or living or cancelled)
            else:
                held = cell_id is None and (str(job_id) in waiting or any(p.holds(job_id) for p in living))
            if not held:
                key = job_id, attempt, state
                adrift[key] = self.adrift_since_s.get(key, now_s)
        self.adrift_since_s = adrift
        for key, since_s in adrift.items():
            if now_s - since_s >= server.settings.lost_after_s:
                self._release(*key)
                adrift[key] = now_s
        unfinished = {str(job.id) for job in jobs}
        for folder in folders:
            if folder.name not in unfinished:
                shutil.rmtree(folder, ignore_errors=True)
        if now_s > self._prune_at_s:
            self._prune_at_s = now_s + PRUNE_S
            server.queue.prune(now() - ENTRIES_KEPT, unfinished)

    def _release(self, job_id: UUID, attempt: int, state: str) -> None:
        with self._server.database.write() as session:
            job = find_job(session, job_id)
            if (job.attempt, job.state) == (attempt, state):
                release_job(self._server, session, job)
        self._server.hub.announce_change()


async def keep_order(server: Services) -> None:
    steward = _Steward(server)
    while True:
        try:
            await asyncio.to_thread(steward.look)
            server.database.lost.clear()
        except OperationalError as error:
            if not server.database.lost.is_set():
                log.error("The database failed, so cells halt after this insertion: %s", cause_of(error))
            server.database.lost.set()
            steward.adrift_since_s = {}
            finish = Command(id=uuid4().hex, action="finish", reason=NO_DATABASE)
            await asyncio.gather(*(link.ask(finish) for link in list(server.hub.cells.values())))
        except Exception:
            log.exception("Jobs could not be checked.")
        await asyncio.sleep(LOOK_S)
