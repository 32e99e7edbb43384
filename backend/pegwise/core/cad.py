"""Parts from CAD files: the choices that a person makes, and what an import finds. Lengths in mm."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

MAX_CAD_BYTES = 400_000_000
MAX_TRIANGLES = 2_000_000
MAX_BODIES = 64

Unit = Literal["mm", "cm", "m", "in"]
UNIT_MM: dict[Unit, float] = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
Axis = Literal["-z", "+z", "-y", "+y", "-x", "+x"]
BodyNumber = Annotated[int, Field(ge=1, le=MAX_BODIES)]


class MeshChoice(BaseModel):
    """How to read a peg and its hole from their files."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    mesh_unit: Unit | None = Field(default=None, description="Of STL and OBJ. Needed where size leaves doubt")
    mesh_axis: Axis | None = Field(default=None, description="The way the peg is pushed, in the hole's file")
    peg_body: BodyNumber | None = Field(default=None, description="Which of its file's bodies is the peg")
    hole_body: BodyNumber | None = None
    hole_number: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="Put the peg into this hole, instead of where its file has it",
    )
    peg_axis: Axis | None = Field(
        default=None, description="With hole_number: where the tip points, in its file"
    )

    @field_validator("mesh_unit", mode="before")
    @classmethod
    def _as_people_write_it(cls, unit: object) -> object:
        return "in" if unit in ("inch", "inches") else unit
