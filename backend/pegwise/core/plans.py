"""What the server tells a worker about production and tuning, and what the worker hands back."""

from uuid import UUID

from pydantic import BaseModel, Field

from pegwise.core.evidence import Baseline
from pegwise.core.part_setup import PartSetup


class PlannedRecipe(BaseModel):
    id: UUID
    sha256: str
    title: str
    baseline: Baseline | None = Field(description="None while it is being tried")


class Plan(BaseModel):
    setup: PartSetup
    recipes: list[PlannedRecipe] = Field(description="The one for the job's own lighting first")


class Lesson(BaseModel):
    """A seated piece to tune on."""

    recording: str
    labels: list[list[float]]


class Qualified(BaseModel):
    baseline: Baseline


class NewWarning(BaseModel):
    id: UUID
    text: str
