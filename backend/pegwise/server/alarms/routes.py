"""Routes for alarms. Acknowledging moves and clears nothing; a recovery is a job that a person asks for."""

from datetime import datetime
from typing import Annotated, Literal, get_args
from uuid import UUID

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import JobRequest, RowId
from pegwise.core.tables import AlarmRow, JobRow, UserRow
from pegwise.server.alarms.advice import DRIFT, advise
from pegwise.server.alarms.store import close_alarm
from pegwise.server.auth.audit import describe
from pegwise.server.auth.roles import needs
from pegwise.server.cells.state import Action, describe_cell, unless
from pegwise.server.context import Caller, PathId, Server, Services
from pegwise.server.control.routes import describe_control
from pegwise.server.jobs.schemas import Job, show_job
from pegwise.server.jobs.start import start_job
from pegwise.server.problems import Refusal, find
from pegwise.server.production.resume import resumed
from pegwise.server.production.store import mode_of

Choice = Literal["retract", "retry", "skip", "end"]
_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)
_DONE = {"retry": "retried", "skip": "skipped the piece", "end": "ended it there"}

router = APIRouter(tags=["alarms"])


class Choices(BaseModel):
    retract: Action = Field(description="Pull the peg straight out. The alarm stays open")
    retry: Action = Field(description="Start what is left, from the piece that was under way")
    skip: Action = Field(description="Start what is left of a run, less that piece")
    end: Action = Field(description="Close the alarm, and move nothing")


class Alarm(BaseModel):
    id: int
    cell_id: str
    cell_name: str
    job: Job
    warning: bool = Field(description="The job went on, so the alarm can only be closed")
    title: str
    cause: str
    consequence: str
    next_step: str
    trial_id: UUID | None = Field(description="The insertion that ended the job")
    left: int | None = Field(description="Insertions or demonstrations that a retry would make")
    raised_at: datetime
    acknowledged_by: str | None
    closed_at: datetime | None
    resolution: str | None
    choices: Choices
    retraction: Job | None = Field(description="The newest retract job since an open alarm was raised")


class AlarmPage(BaseModel):
    items: list[Alarm]
    next: int | None


class AlarmFilter(BaseModel):
    open: bool | None = None
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=200)


class Recovery(BaseModel):
    model_config = ConfigDict(extra="forbid")
    choice: Choice


def _choices(server: Services, session: Session, row: AlarmRow, user: UserRow, left: int | None) -> Choices:
    job = row.job
    assert job.cell is not None
    if row.closed_at is not None:
        return Choices(**dict.fromkeys(get_args(Choice), unless(f"This alarm is closed. {row.resolution}")))
    not_mine = describe_control(server, session, job.cell.id, user).command.reason
    if row.warning is not None:
        moot = unless("This is a warning, which did not end the job.")
        return Choices(retract=moot, retry=moot, skip=moot, end=unless(not_mine))
    no_motion = not_mine or describe_cell(session, server.hub, job.cell).actions.teach.reason
    gone = "Its part or lighting has been deleted." if not (job.part_id and job.lighting_id) else None
    no_retry = "Nothing is left to make." if left == 0 else gone or no_motion
    no_skip = "It was the last piece. End the run instead." if left == 1 and not mode_of(job) else no_retry
    return Choices(
        retract=unless(no_motion),
        retry=unless(no_retry),
        skip=unless(no_skip if job.kind == "run" else "Only a run can skip a piece."),
        end=unless(not_mine),
    )


def _show(server: Services, session: Session, row: AlarmRow, user: UserRow) -> Alarm:
    job, advice = row.job, DRIFT if row.warning else advise(session, row.job)
    assert job.cell is not None
    later = select(JobRow).filter_by(cell_id=job.cell_id, kind="retract").where(JobRow.number > job.number)
    retraction = None if row.closed_at else session.scalar(later.order_by(JobRow.number.desc()).limit(1))
    return Alarm(
        id=row.id,
        cell_id=job.cell.id,
        cell_name=job.cell.name,
        job=show_job(job),
        warning=row.warning is not None,
        cause=row.warning or job.message or "",
        **vars(advice),
        raised_at=row.raised_at,
        acknowledged_by=row.acknowledged_by,
        closed_at=row.closed_at,
        resolution=row.resolution,
        choices=_choices(server, session, row, user, advice.left),
        retraction=None if retraction is None else show_job(retraction),
    )


def _request(session: Session, alarm: Alarm, job: JobRow, choice: Choice) -> JobRequest:
    if choice == "retract":
        place = {"cell_id": job.cell_id, "realtime": job.request["realtime"]}
        return _REQUEST.validate_python({"kind": "retract", **place})
    again = {key: value for key, value in job.request.items() if key not in ("seed", "fault")}
    if mode_of(job) is not None:
        again |= {"count": alarm.left, "production": resumed(session, job, skip=choice == "skip")}
    elif alarm.left is not None:
        again["count"] = alarm.left - (choice == "skip")
    return _REQUEST.validate_python(again)


@router.get("/alarms")
def list_alarms(server: Server, caller: Caller, wanted: Annotated[AlarmFilter, Query()]) -> AlarmPage:
    """Newest first."""
    query = select(AlarmRow).order_by(AlarmRow.id.desc()).limit(wanted.limit + 1)
    if wanted.open is not None:
        query = query.where(AlarmRow.closed_at.is_(None) if wanted.open else AlarmRow.closed_at.is_not(None))
    if wanted.before is not None:
        query = query.where(AlarmRow.id < wanted.before)
    with server.database.read() as session:
        rows = session.scalars(query).all()
        page = [_show(server, session, row, caller) for row in rows[: wanted.limit]]
    return AlarmPage(items=page, next=page[-1].id if len(rows) > len(page) else None)


@router.post("/alarms/{alarm_id}/acknowledge", openapi_extra=needs("operator"))
def acknowledge_alarm(server: Server, caller: Caller, call: Request, alarm_id: PathId) -> Alarm:
    """Says that someone has seen it. The alarm stays open, and a halt stays."""
    with server.database.write() as session:
        row = find(session, AlarmRow, alarm_id, "alarm")
        row.acknowledged_by = row.acknowledged_by or caller.name
        alarm = _show(server, session, row, caller)
    describe(call, f"Job {alarm.job.number}: {alarm.job.title}")
    server.hub.announce_change()
    return alarm


@router.post("/alarms/{alarm_id}/recover", openapi_extra=needs("operator"))
def recover(server: Server, caller: Caller, call: Request, alarm_id: PathId, body: Recovery) -> Alarm:
    """All choices but `end` move the cell. None resets a halt, and a repeat is refused."""
    with server.database.write() as session:
        row = find(session, AlarmRow, alarm_id, "alarm")
        alarm = _show(server, session, row, caller)
        describe(call, f"Job {alarm.job.number}: {alarm.job.title}")
        if (reason := getattr(alarm.choices, body.choice).reason) is not None:
            raise Refusal(409, reason)
        row.acknowledged_by, sequel = row.acknowledged_by or caller.name, ""
        if body.choice != "end":
            started = start_job(server, session, _request(session, alarm, row.job, body.choice), caller)
            sequel = f", with job {started.number}"
        if body.choice != "retract":
            done = "closed it" if row.warning else _DONE[body.choice]
            close_alarm(row, caller.name, f"{caller.name} {done}{sequel}.")
        alarm = _show(server, session, row, caller)
    server.hub.announce_change()
    return alarm
