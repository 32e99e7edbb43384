"""What workers and the server say to each other, over HTTP and over the worker's socket."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from pegwise.core.cad import PartCad
from pegwise.core.evidence import Evidence
from pegwise.core.files import Sha256 as Sha256
from pegwise.core.jobs import JobRequest
from pegwise.core.orders import Order
from pegwise.core.plans import Lesson, Plan
from pegwise.core.results import Failure, TeachReport
from pegwise.core.scene import LightingSpec, Scene
from pegwise.core.sensors import SEAM_SENSORS, Sensors
from pegwise.core.setup import Setup

LIVE_VERSION = 1
BASIS_FILE = "touch-basis.safetensors"

FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,119}$")]
EndState = Literal["succeeded", "failed", "cancelled", "stopped", "interrupted"]
Purpose = Literal["proof", "production"]
TrialFailure = Literal[Failure, "fault", "stopped"]
"""Beyond a skill's own failures: the guard halted the cell, or the trial was stopped from outside."""


class Halt(BaseModel):
    cause: Literal["stop", "fault", "crash"]
    reason: str
    since: datetime


class CellStatus(BaseModel):
    """A cell worker sends this when it connects, whenever it changes, and in answer to a command."""

    stream: Literal["status"] = "status"
    halt: Halt | None
    waiting_job: UUID | None = Field(default=None, description="It stands clear, and takes a request now")
    answers: str | None = Field(default=None, description="The id of the command that this answers")


class Command(BaseModel):
    id: str
    action: Literal["stop", "finish", "reset", "go_ahead", "piece"]
    reason: str = ""
    job_id: UUID | None = Field(default=None, description="The one that may go ahead, or make a piece")
    ticket: int = 0
    order: Order | None = None


Share = Annotated[float, Field(ge=-1, le=1)]


class Jog(BaseModel):
    """What a person holds down now. It expires in the worker, so it must be sent again and again."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    action: Literal["jog"] = "jog"
    axes: tuple[Share, Share, Share, Share, Share, Share] = Field(
        default=(0, 0, 0, 0, 0, 0),
        description="Along x, y and z, then about them, as shares of the jog speed",
    )
    ticket: float | None = Field(default=None, description="Of the newest `jog` message on the live socket")
    done: bool = Field(default=False, description="The person has finished")


class Assignment(BaseModel):
    """All that a worker needs for a job that it has claimed. Files are named by their hashes."""

    job_id: UUID
    attempt: int
    request: JobRequest
    seed: int
    scene: Scene | None = None
    sensors: Sensors = Field(default=SEAM_SENSORS, description="What the cell must have")
    setup: Setup | None = Field(default=None, description="A real cell's")
    basis: Sha256 | None = Field(default=None, description="A real cell's calibration of its fingers")
    photo: Sha256 | None = None
    cad: PartCad | None = None
    lightings: list[LightingSpec] = Field(default=[], description="To rehearse under")
    subject: str = Field(default="", description="A hash of the part that is rehearsed")
    recipe_id: UUID | None = Field(default=None, description="To run, or for Teach to start from")
    recipe: Sha256 | None = None
    weights: dict[FileName, Sha256] = {}
    demonstrations: list[Sha256] = []
    plan: Plan | None = Field(default=None, description="For production")
    lessons: list[Lesson] = Field(default=[], description="For tuning")


class Finding(BaseModel):
    code: str = Field(description="For programs, such as local_mode")
    text: str = Field(description="The cause, and what to do")


Point = tuple[float, float, float]


class TeachSpace(BaseModel):
    """The box in which the peg's tip stays during Teach and its proof. Millimetres, base frame."""

    low_mm: Point
    high_mm: Point
    tip_mm: Point = Field(description="Where it is now, which Teach takes for seated")
    tip_check_mm: Point
    turn_deg: float = Field(default=0, description="How far the tool may turn about the peg, either way")
    lean_deg: float = Field(default=0, description="How far it may lean, about the tip")
    refusal: str | None = Field(description="Why Teach cannot start from here")


class Preflight(BaseModel):
    """What a real cell's worker found when it last looked."""

    job_id: UUID
    time: datetime
    blockers: list[Finding]
    space: TeachSpace | None = None
    asking: bool = Field(default=False, description="The job waits for the go-ahead to sweep that space")


class HandPush(BaseModel):
    agrees: bool


class LogEntry(BaseModel):
    id: UUID
    time: datetime
    text: str


class CurvePoint(BaseModel):
    name: str = Field(max_length=120)
    step: int
    value: float = Field(allow_inf_nan=False)


class JobUpdate(BaseModel):
    attempt: int
    stage: str
    fraction: float = Field(ge=0, le=1)
    time_left_s: float | None
    log: list[LogEntry]
    points: list[CurvePoint]


class JobEnd(BaseModel):
    state: EndState
    message: str
    update: JobUpdate


class NewFile(BaseModel):
    name: FileName
    sha256: Sha256


class NewRecipe(BaseModel):
    id: UUID
    parent_id: UUID | None
    sha256: Sha256
    card: dict[str, Any]
    report: TeachReport | None


class DemonstrationFigures(BaseModel):
    id: UUID
    number: int = Field(description="Counts from 1 within the job")
    started_at: datetime
    sensors: Sensors
    duration_s: float
    sideways_mm: float | None = Field(description="How far beside the hole the replay landed on purpose")
    start_offset_mm: tuple[float, float] | None = Field(
        default=None, description="Where the replay began, from the hole, along the holder's x and y"
    )


class NewDemonstration(DemonstrationFigures):
    recording: Sha256


class TrialFigures(BaseModel):
    success: bool = Field(description="The simulator's verdict where there is one, else the skill's")
    claimed: bool = Field(description="The skill reported the peg seated")
    failure: TrialFailure | None
    cycle_s: float
    peak_force_n: float
    depth_mm: float | None = Field(description="Tip below the hole's mouth at the end")
    start_offset_mm: tuple[float, float] | None = Field(description="Start less hole, base x and y")
    piece_serial: str | None = None
    lot: str | None = None
    work_order: str | None = None
    attempt: int | None = Field(default=None, description="In production: counts from 1 for each piece")
    evidence: Evidence | None = Field(default=None, description="What the production cycle measured")


class NewTrial(TrialFigures):
    id: UUID
    recipe_id: UUID | None = Field(default=None, description="The job's, if left out")
    number: int
    started_at: datetime
    recording: Sha256 | None
