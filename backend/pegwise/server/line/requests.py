"""A request's life. Its id is stored before the cell hears of it, so no repeat can insert twice."""

import asyncio
import time
from datetime import datetime
from typing import Annotated
from uuid import UUID, uuid4

from pydantic import Field, StrictInt, field_validator
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.jobs import ACTIVE, RowId
from pegwise.core.line import RESULT_CODES, Outcome, Refused
from pegwise.core.orders import Label, Order
from pegwise.core.protocol import Command
from pegwise.core.results import ADVICE
from pegwise.core.tables import JobRow
from pegwise.core.tables.line import RequestRow
from pegwise.server.context import Services
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal
from pegwise.server.production.store import production_of

LOOK_S = 0.05
_BETWEEN_PIECES_S = 2.0
NOT_WAITING = "The cell is not waiting for requests. Start production with the line as its source."


class LineRefusal(Refusal):
    def __init__(self, why: Refused, text: str) -> None:
        super().__init__(409, text)
        self.why = why


class NewRequest(Order):
    request_id: Label | Annotated[StrictInt, Field(ge=0, lt=2**64)] = Field(
        description="Never used before on this cell, unless this is a repeat"
    )
    part_id: RowId = Field(description="Refused if the cell is making another")

    @field_validator("request_id")
    @classmethod
    def _as_text(cls, request_id: str | int) -> str:
        return str(request_id)

    @property
    def order(self) -> Order:
        return Order.model_validate(self.model_dump(include=set(Order.model_fields)))


class LineRequest(Order):
    request_id: str
    job_id: UUID
    asked_at: datetime
    outcome: Outcome | None = Field(description="Null while the piece is being made")
    result_code: int | None = Field(description="As a PLC gets it: 1 is seated")
    message: str
    attempts: int | None


def outcome_of(row: RequestRow) -> Outcome | None:
    return row.outcome or (None if row.job.state in ACTIVE else "interrupted")


def show_request(row: RequestRow) -> LineRequest:
    match outcome := outcome_of(row):
        case None:
            message = "The piece is being made."
        case "seated":
            message = "Seated."
        case "interrupted":
            message = f"Look at the piece, since the job ended first. {row.job.message}"
        case _:
            message = ADVICE[outcome]
    return LineRequest(
        **row.labels,
        request_id=row.request_id,
        job_id=row.job_id,
        asked_at=row.asked_at,
        outcome=outcome,
        result_code=None if outcome is None else RESULT_CODES[outcome],
        message=message,
        attempts=row.attempts,
    )


def find_request(session: Session, cell_id: str, request_id: str) -> RequestRow | None:
    return session.scalar(select(RequestRow).filter_by(cell_id=cell_id, request_id=request_id))


def _repeat(session: Session, cell_id: str, asked: NewRequest, newest_only: bool) -> RequestRow | None:
    if (row := find_request(session, cell_id, str(asked.request_id))) is None:
        return None
    newest = select(func.max(RequestRow.ticket)).filter_by(cell_id=cell_id)
    if (
        row.labels != asked.order.model_dump()
        or row.job.part_id != asked.part_id
        or (newest_only and row.ticket != session.scalar(newest))
    ):
        raise LineRefusal("id_used", f"Another piece had the request id {row.request_id}. Send a new id.")
    return row


def _serving_job(session: Session, cell_id: str, part_id: int) -> JobRow:
    job = next(iter(active_jobs(session, cell_id)), None)
    production = None if job is None else production_of(job)
    if job is None or job.cancel_requested or production is None or production.source != "line":
        raise LineRefusal("not_ready", NOT_WAITING)
    if job.part_id != part_id:
        raise LineRefusal("wrong_part", f"The cell is making part {job.part_id}, and not {part_id}.")
    if open_id := session.scalar(select(RequestRow.request_id).filter_by(job_id=job.id, outcome=None)):
        raise LineRefusal("not_ready", f"The cell is busy with request {open_id}.")
    return job


async def submit(
    server: Services, cell_id: str, asked: NewRequest, *, newest_only: bool = False, ready: bool = True
) -> int:
    """Start the piece, unless the request is a repeat, and give its ticket.

    A counter that has restarted must not get an old piece's result, so with `newest_only` only the cell's
    last request can be repeated. Unless `ready`, nothing but a repeat is taken.
    """
    link = server.hub.cells[cell_id]

    def store() -> tuple[RequestRow | None, bool]:
        with server.database.write() as session:
            if (row := _repeat(session, cell_id, asked, newest_only)) is not None:
                return row, False
            if not ready or link.halt is not None:
                raise LineRefusal("not_ready", "The cell is halted." if link.halt else NOT_WAITING)
            job = _serving_job(session, cell_id, asked.part_id)
            if link.waiting_job != job.id:
                return None, False
            labels, request_id = asked.order.model_dump(), str(asked.request_id)
            session.add(
                row := RequestRow(cell_id=cell_id, request_id=request_id, job_id=job.id, labels=labels)
            )
            return row, True

    # A result reaches the server a moment before the cell says that it waits again.
    deadline_s = time.monotonic() + _BETWEEN_PIECES_S
    while (stored := await run_in_threadpool(store))[0] is None:
        if time.monotonic() > deadline_s:
            raise LineRefusal("not_ready", "The cell is not ready for a piece yet.")
        await asyncio.sleep(LOOK_S / 5)
    row, new = stored
    assert row is not None
    if new:
        link.waiting_job = None
        piece = {"job_id": row.job_id, "ticket": row.ticket, "order": asked.order}
        await link.ask(Command.model_validate({"id": uuid4().hex, "action": "piece", **piece}))
    return row.ticket


async def result(server: Services, ticket: int, within_s: float) -> LineRequest:
    def look() -> LineRequest:
        with server.database.read() as session:
            return show_request(session.get_one(RequestRow, ticket))

    deadline_s = time.monotonic() + within_s
    while (shown := await run_in_threadpool(look)).outcome is None and time.monotonic() < deadline_s:
        await asyncio.sleep(LOOK_S)
    return shown
