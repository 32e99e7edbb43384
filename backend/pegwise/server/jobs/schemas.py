"""Jobs as the API shows them."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from pegwise.core.jobs import JobKind, JobRequest, JobState, SkillName
from pegwise.core.tables import JobRow


class JobFile(BaseModel):
    name: str
    size: int = Field(description="Bytes")


class Job(BaseModel):
    id: UUID
    number: int
    kind: JobKind
    skill: SkillName
    title: str
    state: JobState
    cancel_requested: bool
    request: JobRequest
    seed: int
    requested_by: str
    cell_id: str | None
    simulated: bool
    part_id: int | None
    lighting_id: int | None
    recipe_id: UUID | None = Field(description="The recipe that a run uses, or that a teach job made")
    stage: str
    fraction: float = Field(description="Progress, from 0 to 1")
    time_left_s: float | None
    message: str | None = Field(description="How it ended, and what to do")
    trials: int
    successes: int
    files: list[JobFile]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class JobPage(BaseModel):
    items: list[Job]
    next: int | None = Field(description="Pass as `before` for the next page; null on the last")


class LogLine(BaseModel):
    number: int
    time: datetime
    text: str


class Curve(BaseModel):
    name: str
    steps: list[int]
    values: list[float]


def show_job(row: JobRow) -> Job:
    simulated = row.fingerprint is None if row.cell is None else row.cell.simulated  # tuning is for a cell
    derived = {"requested_by": row.user.name, "simulated": simulated}
    stored = {name: getattr(row, name) for name in Job.model_fields.keys() - derived}
    return Job.model_validate(stored | derived, from_attributes=True)
