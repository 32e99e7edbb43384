"""What a rehearsal finds. All of it is simulated."""

from pydantic import BaseModel, Field

from pegwise.core.scene import LightingSpec

REHEARSAL_FILE = "rehearsal.json"
MOST_LIGHTINGS = 12


class Outcome(BaseModel):
    trials: int
    successes: int
    interval: tuple[float, float] = Field(description="Of the share of successes: 95%, by Wilson")
    false_successes: int
    failures: dict[str, int]
    mean_cycle_s: float | None = Field(description="Over the successes")
    peak_force_n: float | None


class LightingOutcome(Outcome):
    lighting: LightingSpec
    teach_s: float | None = Field(description="Of the robot's time, and tuning")
    refused: str | None = Field(description="Why Teach made no recipe, which fails all trials")


class Rehearsal(BaseModel):
    """Grows by a lighting at a time while its job runs."""

    subject: str = Field(description="A hash of the part as it was")
    lightings: list[LightingOutcome]
    overall: Outcome
