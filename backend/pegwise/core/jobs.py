"""What can be asked of a worker, and the states that a job goes through."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

JobKind = Literal["teach", "run", "train"]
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

RowId = Annotated[int, Field(ge=1, lt=2**31)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    id: UUID | None = Field(default=None, description="The job's id. Repeating it returns the first job")


class _MotionRequest(_Request):
    cell_id: str = Field(default=SIMULATED_CELL, max_length=64, pattern=r"^[a-z0-9-]+$")
    part_id: RowId
    lighting_id: RowId
    realtime: bool = Field(default=True, description="False runs a simulated cell as fast as it can")
    seed: Seed | None = Field(default=None, description="Draws the simulated pieces; random if left out")


class TeachRequest(_MotionRequest):
    kind: Literal["teach"]
    method: Literal["default", "paper"] = "default"
    weights_job_id: UUID | None = Field(
        default=None, description="A succeeded train job whose weights replace the shipped ones"
    )
    fault: Literal["unseated", "blocked"] | None = Field(
        default=None, description="A fault to rehearse on a simulated cell"
    )


class RunRequest(_MotionRequest):
    kind: Literal["run"]
    count: int = Field(default=10, ge=1, le=10_000, description="Insertions")
    speed_mm_s: float = Field(default=5.0, ge=1, le=20)
    fault: Literal["blocked"] | None = Field(
        default=None, description="A fault to rehearse on a simulated cell's first piece"
    )


class TrainRequest(_Request):
    kind: Literal["train"]
    algorithm: Literal["sac", "td3", "ppo"] = "sac"
    seed: Seed = 0
    budget: float = Field(default=1.0, ge=0.005, le=10, description="1 is what the shipped weights had")


JobRequest = Annotated[TeachRequest | RunRequest | TrainRequest, Field(discriminator="kind")]
