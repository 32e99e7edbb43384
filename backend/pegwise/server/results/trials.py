"""Single trials, and their recordings."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.jobs import RowId, SkillName
from pegwise.core.protocol import Purpose, TrialFigures
from pegwise.core.tables.outcomes import Outcome, TrialRow
from pegwise.server.context import Server
from pegwise.server.problems import Refusal
from pegwise.server.replay import Replay, replay
from pegwise.server.results.filters import TrialFilter
from pegwise.server.results.summary import ADVICE
from pegwise.server.retention import RECORDED

router = APIRouter(prefix="/trials", tags=["results"])


class Trial(TrialFigures):
    id: UUID
    serial: int = Field(description="Counts from 1 over all trials")
    job_id: UUID
    number: int = Field(description="Counts from 1 within the job. A piece's attempts share it")
    skill: SkillName
    purpose: Purpose
    cell_id: str
    simulated: bool
    part_id: int
    lighting_id: int
    recipe_id: UUID
    started_at: datetime
    first_outcome: Outcome | None = Field(description="The cell's own verdict, if a person has corrected it")
    advice: str | None
    has_recording: bool
    no_recording: str | None = Field(description="Why there is none")
    no_correction: str | None = Field(description="Why the verdict cannot be corrected")


class TrialPage(BaseModel):
    items: list[Trial]
    next: int | None = Field(description="Pass as `before` for the next page; null on the last")


class PageFilter(TrialFilter):
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=500)


def _no_recording(row: TrialRow) -> str | None:
    if row.recording is not None:
        return None
    if row.recording_bytes is not None:
        return "This trial's recording was dropped to free disk space. Its figures stay."
    return "This trial has no recording. Its job's log says why."


def no_correction(row: TrialRow) -> str | None:
    if row.purpose == "proof":
        return "A proof's verdict stays, since a recipe rests on it. If it is wrong, teach the part again."
    return "A stopped trial is not counted, so it has no verdict." if row.failure == "stopped" else None


def show_trial(row: TrialRow) -> Trial:
    derived = {
        "advice": row.failure and ADVICE[row.failure],
        "has_recording": row.recording is not None,
        "no_recording": _no_recording(row),
        "no_correction": no_correction(row),
    }
    stored = {name: getattr(row, name) for name in Trial.model_fields.keys() - derived}
    return Trial.model_validate(stored | derived)


def find_trial(session: Session, trial_id: UUID) -> TrialRow:
    row = session.scalar(select(TrialRow).filter_by(id=trial_id))
    if row is None:
        raise Refusal(404, f"There is no trial {trial_id}.")
    return row


@router.get("")
def list_trials(server: Server, wanted: Annotated[PageFilter, Query()]) -> TrialPage:
    """Newest first."""
    with server.database.read() as session:
        # Serials alone come from an index, also for a filter whose trials must be sorted.
        query = wanted.narrow(session, select(TrialRow.serial), before=wanted.before)
        serials = session.scalars(query.order_by(TrialRow.serial.desc()).limit(wanted.limit + 1)).all()
        rows = session.scalars(
            select(TrialRow).where(TrialRow.serial.in_(serials)).order_by(TrialRow.serial.desc())
        ).all()
    page = rows[: wanted.limit]
    return TrialPage(
        items=list(map(show_trial, page)), next=page[-1].serial if len(rows) > len(page) else None
    )


@router.get("/{trial_id}")
def get_trial(server: Server, trial_id: UUID) -> Trial:
    with server.database.read() as session:
        return show_trial(find_trial(session, trial_id))


@router.get("/{trial_id}/reference")
def get_reference(server: Server, trial_id: UUID) -> Trial | None:
    """A recorded good trial of the same recipe: the last before this one, or else the first after it."""
    with server.database.read() as session:
        row = find_trial(session, trial_id)
        # Retention bounds the recorded trials, so the walk is over those and not over the recipe's.
        recorded = (
            select(TrialRow.serial, TrialRow.recipe_id, TrialRow.success)
            .where(RECORDED)
            .cte()
            .prefix_with("MATERIALIZED")
        )
        good = select(recorded.c.serial).filter_by(recipe_id=row.recipe_id, success=True)
        serial = recorded.c.serial
        nearest = good.where(serial != row.serial).order_by(
            serial > row.serial, func.abs(serial - row.serial)
        )
        found = session.scalar(nearest.limit(1))
        return None if found is None else show_trial(session.get_one(TrialRow, found))


def _recording(server: Server, trial_id: UUID) -> str:
    with server.database.read() as session:
        row = find_trial(session, trial_id)
    if row.recording is None:
        raise Refusal(404, str(_no_recording(row)))
    return row.recording


@router.get("/{trial_id}/recording", response_class=FileResponse)
def download_recording(server: Server, trial_id: UUID) -> FileResponse:
    """An MCAP file."""
    return server.artifacts.download(_recording(server, trial_id), f"trial-{trial_id}.mcap")


@router.get("/{trial_id}/replay", response_class=Replay)
def replay_trial(server: Server, trial_id: UUID, pictures: bool = True) -> Replay:
    """Without pictures it has only forces and decisions, and no tactile flow either."""
    return replay(server.artifacts.existing(_recording(server, trial_id)), pictures=pictures)
