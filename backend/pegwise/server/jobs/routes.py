"""Routes for jobs."""

import math
from itertools import groupby
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import select

from pegwise.core.jobs import JobKind, JobRequest, JobState, RowId, SkillName
from pegwise.core.protocol import FileName
from pegwise.core.tables import JobFileRow, JobLogRow, JobPointRow, JobRow
from pegwise.server.auth.audit import describe
from pegwise.server.auth.roles import require_role
from pegwise.server.context import Caller, Server
from pegwise.server.jobs.create import find_repeat
from pegwise.server.jobs.schemas import Curve, Job, JobPage, LogLine, show_job
from pegwise.server.jobs.start import start_job
from pegwise.server.jobs.store import end_job, find_job
from pegwise.server.problems import Refusal
from pegwise.server.replay import Replay, replay

MAX_LOG_LINES = 1000
MAX_CURVE_POINTS = 1000

router = APIRouter(tags=["jobs"])


class JobFilter(BaseModel):
    kind: JobKind | None = None
    skill: SkillName | None = None
    state: JobState | None = None
    cell_id: str | None = None
    part_id: RowId | None = None
    lighting_id: RowId | None = None
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=500)


@router.post("/jobs", status_code=201, responses={200: {"model": Job, "description": "A repeated request"}})
def create_job(server: Server, caller: Caller, request: JobRequest, call: Request, response: Response) -> Job:
    """A job for a cell takes control of it. Training from nothing needs an engineer."""
    with server.database.write() as session:
        row = find_repeat(session, request, caller)
        if row is not None:
            response.status_code = 200
        job = show_job(row or start_job(server, session, request, caller))
    describe(call, f"Job {job.number}: {job.title}")
    server.hub.announce_change()
    return job


@router.get("/jobs")
def list_jobs(server: Server, wanted: Annotated[JobFilter, Query()]) -> JobPage:
    """Newest first."""
    query = select(JobRow).filter_by(**wanted.model_dump(exclude_none=True, exclude={"before", "limit"}))
    if wanted.before is not None:
        query = query.where(JobRow.number < wanted.before)
    with server.database.read() as session:
        rows = session.scalars(query.order_by(JobRow.number.desc()).limit(wanted.limit + 1)).all()
    page = rows[: wanted.limit]
    return JobPage(items=list(map(show_job, page)), next=page[-1].number if len(rows) > len(page) else None)


@router.get("/jobs/{job_id}")
def get_job(server: Server, job_id: UUID) -> Job:
    with server.database.read() as session:
        return show_job(find_job(session, job_id))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(server: Server, caller: Caller, job_id: UUID) -> Job:
    """End a job in good order: a run finishes its insertion first. A finished job stays as it is."""
    with server.database.write() as session:
        row = find_job(session, job_id)
        if row.cell_id is None and row.user_id != caller.id:
            require_role(caller, "engineer")
        if row.state == "queued":
            end_job(session, row, "cancelled", f"Cancelled by {caller.name} before it started.")
        elif row.state == "running":
            row.cancel_requested = True  # the worker reads this in the answer to its next update
        job = show_job(row)
    server.hub.announce_change()
    return job


@router.get("/jobs/{job_id}/log")
def get_job_log(
    server: Server, job_id: UUID, after: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> list[LogLine]:
    """Up to 1,000 lines whose `number` is above `after`, oldest first."""
    query = select(JobLogRow).filter_by(job_id=job_id).where(JobLogRow.number > after)
    with server.database.read() as session:
        find_job(session, job_id)
        rows = session.scalars(query.order_by(JobLogRow.number).limit(MAX_LOG_LINES))
        return [LogLine.model_validate(row, from_attributes=True) for row in rows]


@router.get("/jobs/{job_id}/curves")
def get_job_curves(server: Server, job_id: UUID) -> list[Curve]:
    """Each curve is thinned evenly to at most 1,000 points, and keeps its last."""
    query = select(JobPointRow.name, JobPointRow.step, JobPointRow.value).filter_by(job_id=job_id)
    with server.database.read() as session:
        find_job(session, job_id)
        rows = session.execute(query.order_by(JobPointRow.name, JobPointRow.step.desc())).all()
    curves = []
    for name, group in groupby(rows, lambda row: row.name):
        points = list(group)
        points = points[:: math.ceil(len(points) / MAX_CURVE_POINTS)][::-1]
        curves.append(Curve(name=name, steps=[p.step for p in points], values=[p.value for p in points]))
    return curves


def _file(server: Server, job_id: UUID, name: str) -> str:
    with server.database.read() as session:
        row = session.get(JobFileRow, (job_id, name))
    if row is None:
        raise Refusal(404, f"Job {job_id} has no file {name}.")
    return row.sha256


@router.get("/jobs/{job_id}/files/{name}", response_class=FileResponse)
def download_job_file(server: Server, job_id: UUID, name: FileName) -> FileResponse:
    """A teach job's `sweep.mcap`; a train job's weights, cards and sample rollouts; a line-up's pictures."""
    return server.artifacts.download(_file(server, job_id, name), name)


@router.get("/jobs/{job_id}/files/{name}/replay", response_class=Replay)
def replay_job_file(server: Server, job_id: UUID, name: FileName) -> Replay:
    return replay(server.artifacts.existing(_file(server, job_id, name)))
