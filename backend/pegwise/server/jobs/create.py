"""Turning a request into a job."""

import secrets
import shutil
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import JobRequest, RunRequest, TeachRequest, TrainRequest
from pegwise.core.settings import MIN_FREE_BYTES
from pegwise.core.tables import CellRow, JobRow, LightingRow, PartRow, UserRow
from pegwise.server.cells.state import describe_cell
from pegwise.server.context import Services
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal, find
from pegwise.server.recipes import recipe_in_use

MAX_WAITING_COMPUTE_JOBS = 50


def find_repeat(session: Session, request: JobRequest, user: UserRow) -> JobRow | None:
    """The job that this request has already made: by its id, or else an unfinished twin."""
    asked = request.model_dump(mode="json", exclude={"id"})
    if request.id is None:
        unfinished = active_jobs(session, None if request.kind == "train" else request.cell_id)
        twins = (j for j in unfinished if j.request == asked and j.user_id == user.id)
        return next((job for job in twins if not job.cancel_requested), None)
    job = session.scalar(select(JobRow).filter_by(id=request.id))
    if job is not None and job.request != asked:
        raise Refusal(409, "A different job already has this id. Send a new id.", "id")
    return job


def add_job(server: Services, session: Session, request: JobRequest, user: UserRow) -> JobRow:
    if shutil.disk_usage(server.artifacts.root).free < MIN_FREE_BYTES:
        raise Refusal(409, "The data folder's disk is almost full. Free some space first.")
    job = JobRow(
        id=request.id or uuid4(),
        kind=request.kind,
        request=request.model_dump(mode="json", exclude={"id"}),
        seed=secrets.randbelow(2**31) if request.seed is None else request.seed,
        user_id=user.id,
    )
    if isinstance(request, TrainRequest):
        if len(active_jobs(session, None)) >= MAX_WAITING_COMPUTE_JOBS:
            raise Refusal(409, f"{MAX_WAITING_COMPUTE_JOBS} train jobs are waiting. Cancel one, or wait.")
        job.title = f"Train seam with {request.algorithm.upper()}, seed {request.seed}"
    else:
        _prepare_motion(server, session, request, job)
    session.add(job)
    session.flush()
    server.queue.put(session, job.id, job.cell_id)
    return job


def _prepare_motion(
    server: Services, session: Session, request: TeachRequest | RunRequest, job: JobRow
) -> None:
    cell = find(session, CellRow, request.cell_id, "cell")
    part = find(session, PartRow, request.part_id, "part")
    lighting = find(session, LightingRow, request.lighting_id, "lighting")
    if not cell.simulated and (request.fault is not None or not request.realtime):
        raise Refusal(422, "Only a simulated cell can rehearse a fault or skip real time.")
    action = getattr(describe_cell(session, server.hub, cell, part.id, lighting.id).actions, request.kind)
    if not action.allowed:
        raise Refusal(409, action.reason)
    if isinstance(request, RunRequest):
        job.recipe_id = recipe_in_use(session, cell.id, part.id, lighting.id)
    elif request.weights_job_id is not None:
        trained = select(JobRow.id).filter_by(id=request.weights_job_id, kind="train", state="succeeded")
        if session.scalar(trained) is None:
            raise Refusal(422, "Weights must come from a train job that succeeded.", "weights_job_id")
    job.cell_id, job.part_id, job.lighting_id = cell.id, part.id, lighting.id
    job.title = f"{request.kind.capitalize()} {part.name} under {lighting.name}"
