"""What skills report: progress, the outcome of a trial, and what Teach found."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field

Phase = Literal["idle", "tare", "approach", "search", "insert", "seated", "retract", "teach", "travel"]
Failure = Literal[
    "not_found",
    "blocked",
    "overload",
    "not_seated",
    "no_peg",
    "bad_grasp",
    "occupied",
    "slipped",
    "wrong_force",
    "no_match",
]

ADVICE: dict[Failure, str] = {
    "not_found": "The hole was not found in time. Check that the part and lighting match the recipe.",
    "blocked": "The peg entered but stopped short. Clear the hole, then try again.",
    "overload": "The contact force passed its limit. Check the peg and the part for damage.",
    "not_seated": "The peg is not where a seated one would be. Check the peg, the grip and the part.",
    "no_peg": "The fingers held no peg. Check the feeder.",
    "bad_grasp": "The tip met the surface too high or too low. Check the grip, the peg and the hole's pose.",
    "occupied": "Something stands in or over the hole. Clear it.",
    "slipped": "The peg slid in the fingers, or met no firm floor. Clean the fingers, and check the hole.",
    "wrong_force": "The peg went in harder than usual, and may have slid in the fingers. Check for burrs.",
    "no_match": "No released recipe fits the light. Put the lamp back, or teach the part under this light.",
}


class Progress(BaseModel):
    stage: str = Field(description="What is going on, in an operator's words")
    fraction: float = Field(ge=0, le=1, description="Share of the whole work's time that has passed")
    step: int | None = Field(default=None, description="Where `metrics` lie on their curves")
    metrics: dict[str, float] = Field(default={}, description="One point for each named curve")


Report = Callable[[Progress], None]
"""Called often during long work. It may raise `Cancelled`."""


class TrialResult(BaseModel):
    success: bool = Field(description="The simulator's verdict where there is one, else the skill's")
    claimed: bool = Field(description="The skill reported the peg seated")
    failure: Failure | None
    cycle_s: float
    peak_force_n: float
    depth_mm: float = Field(description="Tip below the hole's mouth at the end")
    start_offset_mm: tuple[float, float] | None = Field(description="Start less hole, base x and y")


class ErrorPoint(BaseModel):
    """The encoder's error on one held-back frame, and where the tool was, from the hole."""

    x_mm: float
    y_mm: float
    height_mm: float
    before_mm: float
    after_mm: float


class TeachReport(BaseModel):
    method: str
    robot_s: float = Field(description="Cell time from the seated peg to the last frame")
    compute_s: float = Field(description="Wall time of calibration and tuning")
    frames: int
    clearance_mm: float
    depth_mm: float
    peg_width_px: float
    camera_roll_deg: float
    camera_latency_ms: float | None = Field(description="None where the method does not measure it")
    error_before_mm: float = Field(description="Median on held-back frames, before tuning")
    error_after_mm: float
    error_map: list[ErrorPoint]
