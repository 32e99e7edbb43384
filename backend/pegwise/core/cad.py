"""Parts from CAD files: the choices that a person makes, and what an import finds. Lengths in mm."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from pegwise.core.files import Sha256

MAX_CAD_BYTES = 400_000_000
MAX_TRIANGLES = 2_000_000
MAX_BODIES = 64
MAX_HOLES = 500
PEG_FILE, HOLE_FILE, REPORT_FILE = "peg.stl", "hole.stl", "import.json"

Unit = Literal["mm", "cm", "m", "in"]
UNIT_MM: dict[Unit, float] = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
Axis = Literal["-z", "+z", "-y", "+y", "-x", "+x"]
BodyNumber = Annotated[int, Field(ge=1, le=MAX_BODIES)]
UploadName = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]+$")]


class UploadedFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Sha256 = Field(description="From `POST /api/cad-files`")
    name: UploadName = Field(description="For messages")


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
        le=MAX_HOLES,
        description="Put the peg into this hole, instead of where its file has it",
    )
    peg_axis: Axis | None = Field(
        default=None, description="With hole_number: where the tip points, in its file"
    )

    @field_validator("mesh_unit", mode="before")
    @classmethod
    def _as_people_write_it(cls, unit: object) -> object:
        return "in" if unit in ("inch", "inches") else unit


class Hole(BaseModel):
    centre_mm: tuple[float, float, float] = Field(description="Of its mouth")
    size_mm: float = Field(description="Across its narrowest wall, corner to corner")
    post: bool = Field(description="No hole, but a post that a collar could go over")


class CadFigures(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    size_mm: float = Field(description="Across the peg's mating end, corner to corner")
    clearance_mm: float = Field(description="Twice the least sideways gap")
    floor_mm: float = Field(description="Depth of the tip below the hole's mouth when the peg stops")
    depth_mm: float = Field(description="A depth that could count as seated")
    lead_in_mm: float = Field(description="Width of the chamfers")
    pieces: int = Field(description="Convex pieces in the simulation")
    outline_mm: list[Annotated[list[tuple[float, float]], Field(max_length=2000)]] = Field(
        max_length=200, description="Rings of the peg's mating end, seen from above"
    )


class ImportReport(BaseModel):
    """Places are in the frame of the job's `peg.stl` and `hole.stl`, in which the peg is pushed along -z."""

    peg_bodies: list[str] = Field(description="Names, where the file has any")
    hole_bodies: list[str]
    triangles: int
    unit_stated: bool = Field(description="The files state their unit, as STEP does")
    choice: MeshChoice = Field(description="With what was left open filled in, for a person to confirm")
    holes: list[Hole] = Field(description="`hole_number` counts these from 1")
    refusal: str | None
    figures: CadFigures | None = Field(description="Null after a refusal")


class PartCad(BaseModel):
    """What an imported part keeps: its two meshes, assembled and in millimetres, by their hashes."""

    model_config = ConfigDict(extra="forbid")

    peg: Sha256
    hole: Sha256
    sources: list[UploadName] = Field(max_length=2, description="The names of the files that it came from")
    figures: CadFigures
