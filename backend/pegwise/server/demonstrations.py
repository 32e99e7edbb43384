"""Demonstrations: listed by part and lighting, replayed, kept or discarded."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import DemonstratedBy, RowId
from pegwise.core.protocol import DemonstrationFigures
from pegwise.core.sensors import Arms, Sensors
from pegwise.core.tables import DemonstrationRow
from pegwise.server.context import Server
from pegwise.server.jobs.store import find_job
from pegwise.server.problems import Refusal
from pegwise.server.replay import Replay, replay

MAX_TRAINED_ON = 500

router = APIRouter(tags=["demonstrations"])


class Demonstration(DemonstrationFigures):
    serial: int = Field(description="Counts from 1 over all demonstrations")
    job_id: UUID
    cell_id: str
    simulated: bool
    part_id: int
    lighting_id: int
    by: DemonstratedBy
    kept: bool = Field(description="Training for its part and lighting mixes it in")


class DemonstrationPage(BaseModel):
    items: list[Demonstration]
    next: int | None = Field(description="Pass as `before` for the next page; null on the last")


class DemonstrationFilter(BaseModel):
    job_id: UUID | None = None
    trained_by: UUID | None = Field(default=None, description="A train job that mixed them in")
    part_id: RowId | None = None
    lighting_id: RowId | None = None
    kept: bool | None = None
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=500)


class Keeping(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kept: bool


def kept_demonstrations(session: Session, part_id: int, lighting_id: int) -> Sequence[DemonstrationRow]:
    query = select(DemonstrationRow).filter_by(part_id=part_id, lighting_id=lighting_id, kept=True)
    return session.scalars(query.order_by(DemonstrationRow.serial)).all()


def unfit_for_training(kept: Sequence[DemonstrationRow], arms: Arms) -> str | None:
    """Why these cannot be mixed into training for that many arms."""
    if len(kept) > MAX_TRAINED_ON:
        return (
            f"Training takes at most {MAX_TRAINED_ON} demonstrations, and {len(kept)} are kept. Discard some."
        )
    wanted = Sensors.for_touch(arms)
    for row in kept:
        if not wanted.same_but_for_the_grid(sensors := Sensors.model_validate(row.sensors)):
            return (
                f"Demonstration {row.serial} is from a cell with {sensors}, "
                f"but this training is for {wanted}. Discard it, or train for its cell."
            )
    return None


def _show(row: DemonstrationRow) -> Demonstration:
    return Demonstration.model_validate(row, from_attributes=True)


def _find(session: Session, demonstration_id: UUID) -> DemonstrationRow:
    row = session.scalar(select(DemonstrationRow).filter_by(id=demonstration_id))
    if row is None:
        raise Refusal(404, f"There is no demonstration {demonstration_id}.")
    return row


@router.get("/demonstrations")
def list_demonstrations(server: Server, wanted: Annotated[DemonstrationFilter, Query()]) -> DemonstrationPage:
    """Newest first."""
    query = select(DemonstrationRow).filter_by(
        **wanted.model_dump(exclude_none=True, exclude={"before", "limit", "trained_by"})
    )
    if wanted.before is not None:
        query = query.where(DemonstrationRow.serial < wanted.before)
    with server.database.read() as session:
        if wanted.trained_by is not None:
            query = query.where(
                DemonstrationRow.recording.in_(find_job(session, wanted.trained_by).demonstrations)
            )
        rows = session.scalars(query.order_by(DemonstrationRow.serial.desc()).limit(wanted.limit + 1)).all()
    page = rows[: wanted.limit]
    return DemonstrationPage(
        items=list(map(_show, page)), next=page[-1].serial if len(rows) > len(page) else None
    )


@router.patch("/demonstrations/{demonstration_id}")
def keep_demonstration(server: Server, demonstration_id: UUID, body: Keeping) -> Demonstration:
    """Discarding deletes nothing, and can be undone. A train job keeps those that it was given."""
    with server.database.write() as session:
        row = _find(session, demonstration_id)
        row.kept = body.kept
        shown = _show(row)
    server.hub.announce_change()
    return shown


@router.get("/demonstrations/{demonstration_id}/recording", response_class=FileResponse)
def download_demonstration(server: Server, demonstration_id: UUID) -> FileResponse:
    """An MCAP file."""
    with server.database.read() as session:
        row = _find(session, demonstration_id)
    return server.artifacts.download(row.recording, f"demonstration-{row.id}.mcap")


@router.get("/demonstrations/{demonstration_id}/replay", response_class=Replay)
def replay_demonstration(server: Server, demonstration_id: UUID) -> Replay:
    with server.database.read() as session:
        row = _find(session, demonstration_id)
    return replay(server.artifacts.existing(row.recording))
