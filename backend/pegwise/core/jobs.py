"""What can be asked of a worker, and the states that a job goes through."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pegwise.core.cad import MeshChoice, UploadedFile
from pegwise.core.orders import QUALIFYING_PIECES, Production
from pegwise.core.rehearsal import MOST_LIGHTINGS
from pegwise.core.scene import Shape
from pegwise.core.sensors import Arms

SkillName = Literal["seam", "touch"]
DemonstratedBy = Literal["policy", "person"]
JobKind = Literal[
    "teach", "run", "train", "tune", "import", "rehearse", "demonstrate", "lineup", "retract", "commission"
]
CommissionStep = Literal[
    "check", "look", "push", "jog", "freedrive", "activate", "grip", "release", "calibrate"
]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled", "stopped", "interrupted"]
"""`stopped`: the cell was halted by Stop or a fault. `interrupted`: the worker went away mid-job."""

TouchMethod = Literal[
    "default",
    "direct",
    "supervised",
    "residual",
    "no-vision",
    "no-touch",
    "poses-only",
    "no-sideways",
    "no-hybrid",
    "no-cloning",
]
"""The disassembly paper's method, then its baselines and ablations."""

ACTIVE: tuple[JobState, ...] = ("queued", "running")
SIMULATED_CELL = "sim"
PROOF_TRIALS = 10
FEWEST_LESSONS = 20
USUAL_ARMS: Arms = 2
PART_BUDGET = 0.15

RowId = Annotated[int, Field(ge=1, lt=2**31)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    id: UUID | None = Field(default=None, description="The job's id. Repeating it returns the first job")

    def _refuse(self, case: str, *names: str) -> None:
        """A setting that would have no effect is an error, so that nobody relies on it."""
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"Leave out {name} {case}")


class _CellRequest(_Request):
    cell_id: str = Field(default=SIMULATED_CELL, max_length=64, pattern=r"^[a-z0-9-]+$")
    realtime: bool = Field(default=True, description="False runs a simulated cell as fast as it can")
    seed: Seed | None = Field(default=None, description="Draws pieces and starts; random if left out")


class _MotionRequest(_CellRequest):
    part_id: RowId
    lighting_id: RowId


class TeachRequest(_MotionRequest):
    kind: Literal["teach"]
    skill: SkillName = "seam"
    method: Literal["default", "paper"] = "default"
    arms: Arms | None = Field(default=None, description="For touch: the train job's if left out, or else 2")
    weights_job_id: UUID | None = Field(
        default=None, description="A succeeded train job whose weights replace the shipped ones"
    )
    prove_again: bool = Field(
        default=False, description="Prove the recipe in use, as a new version, instead of tuning anew"
    )
    recipe_id: UUID | None = Field(default=None, description="To prove again: another than the one in use")
    ask_first: bool = Field(
        default=True, description="For seam on a real cell: show the space, and wait for the go-ahead"
    )
    fault: Literal["unseated", "blocked"] | None = Field(
        default=None, description="A fault to rehearse on a simulated cell"
    )

    @model_validator(mode="after")
    def _fit_skill(self) -> Self:
        self._refuse(
            f"for the {self.skill} skill", *(["arms"] if self.skill == "seam" else ["method", "fault"])
        )
        if self.prove_again:
            self._refuse("to prove again", "method", "weights_job_id", "fault")
        else:
            self._refuse("without prove_again", "recipe_id")
        return self


class RunRequest(_MotionRequest):
    kind: Literal["run"]
    skill: SkillName = "seam"
    count: int = Field(default=10, ge=1, le=10_000, description="Insertions; in production, seated pieces")
    speed_mm_s: float = Field(default=5.0, ge=1, le=20, description="For seam. Touch sets its own")
    fault: Literal["blocked"] | None = Field(
        default=None, description="A fault to rehearse on a simulated cell's first piece"
    )
    production: Production | None = Field(
        default=None, description="Without it, one peg is inserted again and again"
    )

    @model_validator(mode="after")
    def _fit_skill(self) -> Self:
        if self.skill == "touch":
            self._refuse("for the touch skill", "speed_mm_s", "production")
        if self.production is not None:
            self._refuse("in production", "fault")
            if self.production.mode == "first_piece":
                if "count" in self.model_fields_set and self.count != 1:
                    raise ValueError("A changeover makes one piece")
                self.count = 1
            elif self.production.mode == "qualify" and self.count < QUALIFYING_PIECES:
                raise ValueError(f"A recipe must pass on at least {QUALIFYING_PIECES} fresh pieces")
        return self


class DemonstrateRequest(_MotionRequest):
    kind: Literal["demonstrate"]
    skill: Literal["touch"] = "touch"
    arms: Arms = USUAL_ARMS
    count: int = Field(default=20, ge=1, le=200, description="Disassemblies")
    by: DemonstratedBy = Field(default="policy", description="The peg-out policy, or a person who jogs")

    @model_validator(mode="after")
    def _keep_pace(self) -> Self:
        if self.by == "person" and not self.realtime:
            raise ValueError("A person can jog only in real time")
        return self


class LineupRequest(_MotionRequest):
    """Holds the cell while its fixed camera is lined up, and moves nothing."""

    kind: Literal["lineup"]
    skill: Literal["touch"] = "touch"
    arms: Arms = USUAL_ARMS


class RetractRequest(_CellRequest):
    """Pulls the peg straight out, with a force limit and giving way to the hole's walls."""

    kind: Literal["retract"]


class CommissionRequest(_CellRequest):
    """One step of setting up a real cell."""

    kind: Literal["commission"]
    step: CommissionStep = Field(description="`check` is the preflight. It, `look` and `push` move nothing")


class TrainRequest(_Request):
    kind: Literal["train"]
    skill: SkillName = "seam"
    algorithm: Literal["sac", "td3", "ppo"] = Field(default="sac", description="For seam")
    seed: Seed = 0
    budget: float = Field(
        default_factory=lambda: 1.0,
        ge=0.005,
        le=10,
        description=f"1 is what the shipped weights had. If left out 1, or {PART_BUDGET} for a part",
    )
    arms: Arms = Field(default=USUAL_ARMS, description="For touch")
    method: TouchMethod = Field(default="default", description="For touch")
    part_id: RowId | None = Field(default=None, description="For touch: train on from the shipped weights")
    lighting_id: RowId | None = None
    shape: Shape | None = Field(default=None, description="The nearest to the part's; its own if left out")

    @model_validator(mode="after")
    def _fit_skill(self) -> Self:
        foreign = ["arms", "method", "part_id"] if self.skill == "seam" else ["algorithm"]
        self._refuse(f"for the {self.skill} skill", *foreign)
        if self.part_id is None:
            self._refuse("when there is no part_id", "lighting_id", "shape")
        elif self.lighting_id is None:
            raise ValueError("Training for a part needs a lighting_id too")
        elif "budget" not in self.model_fields_set:
            self.budget = PART_BUDGET
        return self


class TuneRequest(_Request):
    """Makes a candidate from a recipe and the production pieces that it has seated."""

    kind: Literal["tune"]
    recipe_id: UUID
    pieces: int = Field(default=100, ge=FEWEST_LESSONS, le=1000, description="The newest, at most")


class ImportRequest(_Request):
    """Measures a peg and its hole. A part is then made with this job's id."""

    kind: Literal["import"]
    files: list[UploadedFile] = Field(min_length=1, max_length=2, description="Peg and hole, or one assembly")
    choice: MeshChoice = Field(default=MeshChoice(), description="What is left out is proposed")


class RehearseRequest(_Request):
    """Teaches the seam skill and inserts new pieces under each lighting, all in simulation."""

    kind: Literal["rehearse"]
    part_id: RowId
    lighting_ids: list[RowId] | None = Field(
        default=None,
        min_length=1,
        max_length=MOST_LIGHTINGS,
        description=f"If left out, the first {MOST_LIGHTINGS}",
    )
    trials: int = Field(default=20, ge=1, le=1000, description="For each lighting")
    speed_mm_s: float = Field(default=5.0, ge=1, le=20)
    offset_mm: float = Field(
        default=5.0, ge=0, le=25, description="How far off a piece may start, in x and y"
    )
    yaw_deg: float = Field(default=5.0, ge=0, le=180, description="How far it may be turned in the fingers")
    seed: Seed = 0


PartRequest = TeachRequest | RunRequest | DemonstrateRequest | LineupRequest
CellRequest = PartRequest | RetractRequest | CommissionRequest
JobRequest = Annotated[
    CellRequest | TrainRequest | TuneRequest | ImportRequest | RehearseRequest, Field(discriminator="kind")
]
