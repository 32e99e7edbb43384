"""Scene files: a simulated part, its light and the camera. Lengths in mm, angles in degrees."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from pegwise.core.cad import MeshChoice
from pegwise.core.errors import BadInput
from pegwise.core.photos import read_photo

MAX_SCENE_BYTES = 64_000
LEAST_DEPTH_MM = 2.0

Shape = Literal["round", "square", "hexagon", "d", "triangle"]
_COLOUR = r"^#[0-9a-fA-F]{6}$"
Colour = Annotated[str, StringConstraints(pattern=_COLOUR)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


class PlainPart(_Section):
    """What describes a part without any CAD file."""

    shape: Shape = "round"
    size_mm: float = Field(
        default=10.0, ge=2, le=30, description="Diameter, width across flats, or longest side"
    )
    clearance_mm: float = Field(default=0.3, ge=0.02, le=4, description="Twice the gap around a centred peg")
    depth_mm: float = Field(
        default=10.0, ge=LEAST_DEPTH_MM, le=40, description="Depth below the mouth that counts as seated"
    )
    peg_color: Colour = "#9a9aa0"
    surface: str = Field(default="#ebebeb", min_length=1, max_length=4096, description="A colour, or a photo")
    surface_mm: float = Field(default=120.0, ge=10, le=2000, description="Width that the photo covers")
    gloss: float = Field(default=0.2, ge=0, le=1, description="Specular strength")
    hole_shade: float = Field(
        default=0.4, ge=0, le=2, description="The wall's share of the surface's mean colour"
    )

    @field_validator("surface")
    @classmethod
    def _whole_colour(cls, surface: str) -> str:
        if surface.startswith("#") and not re.fullmatch(_COLOUR, surface):
            raise ValueError("a colour is written as #rrggbb")
        return surface

    @property
    def photo(self) -> Path | None:
        return None if self.surface.startswith("#") else Path(self.surface)


class PartSpec(MeshChoice, PlainPart):
    peg_mesh: str | None = Field(default=None, min_length=1, max_length=4096)
    hole_mesh: str | None = Field(default=None, min_length=1, max_length=4096)

    @property
    def meshes(self) -> tuple[Path, Path] | None:
        return (Path(self.peg_mesh), Path(self.hole_mesh)) if self.peg_mesh and self.hole_mesh else None

    @property
    def choice(self) -> MeshChoice:
        return MeshChoice(**self.model_dump(include=set(MeshChoice.model_fields)))


class LightingSpec(_Section):
    name: Name = "overhead"
    azimuth_deg: float = Field(default=0.0, ge=-360, le=360, description="0 is the camera's side")
    elevation_deg: float = Field(default=70.0, ge=5, le=90)
    intensity: float = Field(default=0.7, ge=0, le=3, description="Diffuse light, which casts shadows")
    ambient: float = Field(default=0.3, ge=0, le=2)
    color: Colour = "#ffffff"


class CameraSpec(_Section):
    tilt_deg: float = Field(default=45.0, ge=15, le=70, description="From the peg's axis")
    roll_deg: float = Field(default=0.0, ge=-180, le=180)
    gain: float = Field(default=1.0, gt=0, le=16, description="Applied before noise and clipping")
    noise: float = Field(default=2.0, ge=0, le=50, description="Standard deviation, grey levels")
    latency_ms: float = Field(default=40.0, ge=0, le=300)


class StartSpec(_Section):
    """Each value bounds a uniform draw, except the height."""

    offset_mm: float = Field(default=5.0, ge=0, le=25, description="In x and in y")
    height_mm: float = Field(default=3.0, ge=0.5, le=100, description="Tip above the hole's mouth")
    yaw_deg: float = Field(default=0.0, ge=0, le=180)
    tilt_deg: float = Field(default=0.0, ge=0, le=10)
    grasp_mm: float = Field(default=0.1, ge=0, le=3, description="Shift of the peg in the fingers")


class Scene(_Section):
    name: Name
    part: PartSpec = PartSpec()
    lighting: LightingSpec = LightingSpec()
    camera: CameraSpec = CameraSpec()
    start: StartSpec = StartSpec()


def load_scene(path: Path) -> Scene:
    """Read and check a scene file. A surface photo and meshes come back as absolute paths."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_SCENE_BYTES + 1)
        if len(raw) > MAX_SCENE_BYTES:
            raise BadInput(f"{path}: a scene file holds at most {MAX_SCENE_BYTES:,} bytes")
        scene = Scene.model_validate(tomllib.loads(raw.decode("utf-8-sig")))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: this is not UTF-8 text. Save the scene as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: this is not valid TOML: {error}") from error
    except ValidationError as error:
        raise BadInput(f"{path}: {_explain(error)}") from error
    scene = scene.model_copy(update={"part": _with_meshes_found(path, scene.part)})
    if scene.part.photo is None:
        return scene
    photo = path.parent.absolute() / scene.part.photo
    try:
        read_photo(photo, f"{path}: part.surface: {scene.part.surface}")
    except ValueError as error:
        raise BadInput(f"{path}: part.surface: {error}") from error
    return scene.model_copy(update={"part": scene.part.model_copy(update={"surface": str(photo)})})


def _with_meshes_found(path: Path, part: PartSpec) -> PartSpec:
    given = part.model_fields_set
    if part.meshes is None:
        if stray := given - set(PlainPart.model_fields):
            raise BadInput(f"{path}: part.{min(stray)} needs both part.peg_mesh and part.hole_mesh")
        return part
    if stray := given & {"shape", "size_mm", "clearance_mm"}:
        raise BadInput(f"{path}: part.{min(stray)} is measured from the meshes. Leave it out")
    found = {}
    for key, file in zip(("peg_mesh", "hole_mesh"), part.meshes, strict=True):
        found[key] = str(path.parent.absolute() / file)
        if not os.path.isfile(found[key]):  # noqa: PTH113 (`Path.is_file` raises on an overlong name)
            raise BadInput(f"{path}: part.{key}: there is no file {file}")
    return part.model_copy(update=found)


def _explain(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            section = Scene.model_fields[str(problem["loc"][0])].default if len(problem["loc"]) > 1 else None
            known = (Scene if section is None else type(section)).model_fields
            problems.append(f"{key} is not a known key (use {', '.join(known)})")
        elif problem["type"] == "missing":
            problems.append(f"{key} is missing")
        elif problem["type"] == "string_pattern_mismatch":
            problems.append(f"{key} = {problem['input']!r}: a colour is written as #rrggbb")
        else:
            problems.append(f"{key} = {problem['input']!r}: {problem['msg']}")
    return "; ".join(problems)
