"""Trials, and the matrix of results by part, lighting and skill."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from pegwise.core.jobs import RowId, SkillName
from pegwise.core.protocol import Purpose, TrialFailure, TrialFigures
from pegwise.core.results import ADVICE
from pegwise.core.statistics import wilson
from pegwise.core.tables import TrialRow
from pegwise.server.context import Server
from pegwise.server.problems import Refusal
from pegwise.server.replay import Replay, replay

router = APIRouter(tags=["results"])

_ADVICE: dict[TrialFailure, str] = dict(ADVICE.items()) | {
    "fault": "A fault halted the cell. The job's message names the cause.",
    "stopped": "The trial was stopped before its end, and is not counted.",
}


class Trial(TrialFigures):
    id: UUID
    job_id: UUID
    number: int = Field(description="Counts from 1 within the job")
    skill: SkillName
    purpose: Purpose
    cell_id: str
    simulated: bool
    part_id: int
    lighting_id: int
    recipe_id: UUID
    started_at: datetime
    advice: str | None
    has_recording: bool


class TrialPage(BaseModel):
    items: list[Trial]
    next: int | None = Field(description="Pass as `before` for the next page; null on the last")


class FailureCount(BaseModel):
    failure: TrialFailure
    count: int
    advice: str


class Result(BaseModel):
    part_id: int
    lighting_id: int
    skill: SkillName
    trials: int
    successes: int
    false_successes: int
    success_rate: float
    interval: tuple[float, float] = Field(description="95% Wilson interval of the success rate")
    mean_cycle_s: float | None = Field(description="Over successes")
    peak_force_n: float = Field(description="The highest of any trial")
    failures: list[FailureCount] = Field(description="Most frequent first")


class Results(BaseModel):
    simulated: bool
    entries: list[Result]


def _summarise(part_id: int, lighting_id: int, skill: SkillName, groups: Sequence[Any]) -> Result:
    trials = sum(group.trials for group in groups)
    successes = sum(group.trials for group in groups if group.success)
    failures: Counter[TrialFailure] = Counter()
    for group in groups:
        if group.failure is not None:
            failures[group.failure] += group.trials
    return Result(
        part_id=part_id,
        lighting_id=lighting_id,
        skill=skill,
        trials=trials,
        successes=successes,
        false_successes=sum(group.trials for group in groups if group.claimed and not group.success),
        success_rate=successes / trials,
        interval=wilson(successes, trials),
        mean_cycle_s=sum(group.cycle_s for group in groups if group.success) / successes
        if successes
        else None,
        peak_force_n=max(group.peak_force_n for group in groups),
        failures=[FailureCount(failure=f, count=n, advice=_ADVICE[f]) for f, n in failures.most_common()],
    )


@router.get("/results")
def get_results(server: Server, simulated: bool = True, part_id: RowId | None = None) -> Results:
    """Production trials of simulated cells or of real ones, never both. Stopped trials do not count."""
    place = (TrialRow.part_id, TrialRow.lighting_id, TrialRow.skill)
    keys = (*place, TrialRow.success, TrialRow.failure, TrialRow.claimed)
    query = (
        select(
            *keys,
            func.count().label("trials"),
            func.sum(TrialRow.cycle_s).label("cycle_s"),
            func.max(TrialRow.peak_force_n).label("peak_force_n"),
        )
        .filter_by(simulated=simulated, purpose="production")
        .group_by(*keys)
    )
    if part_id is not None:
        query = query.filter_by(part_id=part_id)
    places = defaultdict(list)
    with server.database.read() as session:
        for group in session.execute(query):
            if group.failure != "stopped":
                places[group.part_id, group.lighting_id, group.skill].append(group)
    return Results(simulated=simulated, entries=[_summarise(*p, places[p]) for p in sorted(places)])


def _show(row: TrialRow) -> Trial:
    derived = {"advice": row.failure and _ADVICE[row.failure], "has_recording": row.recording is not None}
    stored = {name: getattr(row, name) for name in Trial.model_fields.keys() - derived}
    return Trial.model_validate(stored | derived)


class TrialFilter(BaseModel):
    job_id: UUID | None = None
    recipe_id: UUID | None = None
    part_id: RowId | None = None
    lighting_id: RowId | None = None
    skill: SkillName | None = None
    purpose: Purpose | None = None
    simulated: bool | None = None
    success: bool | None = None
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=500)


@router.get("/trials")
def list_trials(server: Server, wanted: Annotated[TrialFilter, Query()]) -> TrialPage:
    """Newest first."""
    query = select(TrialRow).filter_by(**wanted.model_dump(exclude_none=True, exclude={"before", "limit"}))
    if wanted.before is not None:
        query = query.where(TrialRow.serial < wanted.before)
    with server.database.read() as session:
        rows = session.scalars(query.order_by(TrialRow.serial.desc()).limit(wanted.limit + 1)).all()
    page = rows[: wanted.limit]
    return TrialPage(items=list(map(_show, page)), next=page[-1].serial if len(rows) > len(page) else None)


def _find(server: Server, trial_id: UUID) -> TrialRow:
    with server.database.read() as session:
        row = session.scalar(select(TrialRow).filter_by(id=trial_id))
    if row is None:
        raise Refusal(404, f"There is no trial {trial_id}.")
    return row


@router.get("/trials/{trial_id}")
def get_trial(server: Server, trial_id: UUID) -> Trial:
    return _show(_find(server, trial_id))


def _recording(server: Server, trial_id: UUID) -> str:
    recording = _find(server, trial_id).recording
    if recording is None:
        raise Refusal(404, "This trial has no recording. Its job's log says why.")
    return recording


@router.get("/trials/{trial_id}/recording", response_class=FileResponse)
def download_recording(server: Server, trial_id: UUID) -> FileResponse:
    """An MCAP file."""
    return server.artifacts.download(_recording(server, trial_id), f"trial-{trial_id}.mcap")


@router.get("/trials/{trial_id}/replay", response_class=Replay)
def replay_trial(server: Server, trial_id: UUID) -> Replay:
    return replay(server.artifacts.existing(_recording(server, trial_id)))
