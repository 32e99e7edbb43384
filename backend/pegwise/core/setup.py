"""A real cell's set-up: its devices, tool, workspace and limits. Millimetres and degrees, unless named."""

import hashlib
import json
import math
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from pegwise.core.errors import BadInput
from pegwise.core.jobs import SkillName

MAX_SETUP_BYTES = 64_000

Model = Literal["cb3", "e-series"]
RATE_HZ: dict[Model, int] = {"cb3": 125, "e-series": 500}

_Length = Annotated[float, Field(ge=-3000, le=3000)]
_Radians = Annotated[float, Field(ge=-6.3, le=6.3)]
_Share = Annotated[float, Field(ge=-1, le=1)]
_Pixel = Annotated[int, Field(ge=0, le=4096)]
Place = tuple[_Length, _Length, _Length]

_SOURCES = {
    "usb": (r"\d{1,3}|/dev/\S+", "a number, or a path under /dev"),
    "stream": (r"(https?|rtsp)://\S+", "an address that begins with http://, https:// or rtsp://"),
    "file": (r"/.+", "a file's full path"),
    "realsense": (r"\d+", "its serial number"),
}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class Robot(_Section):
    host: str = Field(max_length=253, description="The controller's address or name")
    model: Model = Field(description="CB3 runs at 125 Hz, e-Series at 500 Hz")
    upper_registers: bool = Field(
        default=False, description="Leave registers 0 to 23 to a fieldbus. Not for PolyScope 5.23 or later"
    )
    watchdog_hz: float = Field(
        default=10, ge=7, le=50, description="The controller stops when commands come less often than this"
    )

    @field_validator("host")
    @classmethod
    def _bare(cls, host: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", host):
            raise ValueError("Should be the controller's IPv4 address or host name, with no port")
        return host


class Tool(_Section):
    tcp_mm: Place = Field(description="The pendant's active TCP, from the flange. Put it at the peg's tip")
    tcp_rad: tuple[_Radians, _Radians, _Radians] = Field(
        default=(0, 0, 0), description="That TCP's RX, RY and RZ"
    )
    peg_direction: tuple[_Share, _Share, _Share] = Field(
        default=(0, 0, 1), description="The way that the peg points, along the TCP's axes"
    )
    turn_deg: float = Field(
        default=0, ge=-360, le=360, description="About the peg, so that x runs from finger to finger"
    )
    payload_kg: float | None = Field(default=None, gt=0, le=35, description="Empty keeps the pendant's")
    payload_centre_mm: Place = Field(default=(0, 0, 0), description="Its centre of gravity, from the flange")

    @model_validator(mode="after")
    def _points_somewhere(self) -> Self:
        if math.hypot(*self.peg_direction) < 0.1:
            raise ValueError("the peg's direction cannot be zero")
        return self


class ForceSensor(_Section):
    kind: Literal["wrist", "ft300"] = Field(
        default="wrist", description="The e-Series' own, or a Robotiq FT 300-S with its URCap"
    )
    offset_mm: float = Field(default=0, ge=0, le=200, description="From the flange to an FT 300-S's origin")
    turn_deg: float = Field(default=0, ge=-360, le=360, description="Of an FT 300-S about the flange's z")
    reversed: bool = Field(default=False, description="It reports what the tool applies, not what it feels")
    confirmed: str = Field(
        default="", max_length=64, description="Set by the hand push. A change to sensor or tool voids it"
    )


class GripperSetup(_Section):
    """A Robotiq 2F, through its URCap."""

    speed: int = Field(default=30, ge=0, le=255, description="0 is the slowest")
    force: int = Field(default=30, ge=0, le=255, description="0 is the gentlest")
    opening: int = Field(default=0, ge=0, le=255, description="Where it lets go: 0 is open, 255 closed")


class Video(_Section):
    kind: Literal["usb", "stream", "file", "realsense"]
    source: str = Field(max_length=1000, description="Device, address, file or serial number")
    width: int = Field(default=640, ge=64, le=4096, description="Of the picture that the device gives")
    height: int = Field(default=480, ge=64, le=4096, description="Of the picture that the device gives")
    fps: int = Field(default=30, ge=15, le=120, description="Frames a second")
    exposure: float | None = Field(
        default=None, gt=0, le=1e6, description="In the camera's own unit. Lock a stream's in its camera"
    )
    crop: tuple[_Pixel, _Pixel, _Pixel, _Pixel] | None = Field(
        default=None, description="The part to use: left, top, width and height in pixels"
    )
    quarter_turns: int = Field(default=0, ge=0, le=3, description="Anticlockwise, after the crop")
    may_repeat: bool = Field(
        default=False, description="Its codec repeats a still scene exactly. Otherwise that counts as frozen"
    )

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        pattern, wanted = _SOURCES[self.kind]
        if not re.fullmatch(pattern, self.source):
            raise ValueError(f"the source of a {self.kind} camera is {wanted}")
        left, top, width, height = self.crop or (0, 0, self.width, self.height)
        if min(width, height) < 64 or left + width > self.width or top + height > self.height:
            raise ValueError("the crop must lie within the picture, and be at least 64 pixels each way")
        return self


class Camera(Video):
    place: Literal["wrist", "fixed"] = Field(
        default="wrist", description="On the wrist for the seam skill, fixed for the touch skill"
    )
    mount: str = Field(
        default="", max_length=120, description="A note on mount and lens. Change it when they change"
    )

    @model_validator(mode="after")
    def _locked(self) -> Self:
        if self.exposure is None and self.kind in ("usb", "realsense"):
            raise ValueError("this camera needs an exposure to lock")
        return self


class Finger(Video):
    """A GelSight-type sensor with markers."""

    name: Literal["peg-left", "peg-right"]


class Workspace(_Section):
    low_mm: Place = Field(description="The corner with the least x, y and z that the TCP may reach")
    high_mm: Place = Field(description="The opposite corner, in the robot's base frame too")

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if any(low >= high for low, high in zip(self.low_mm, self.high_mm, strict=True)):
            raise ValueError("the low corner must be below the high one in x, y and z")
        return self

    def holds(self, place_mm: Place) -> bool:
        return all(a <= b <= c for a, b, c in zip(self.low_mm, place_mm, self.high_mm, strict=True))


class MotionLimits(_Section):
    speed_mm_s: float = Field(default=10, ge=5, le=50, description="The tool's top speed")
    turn_deg_s: float = Field(default=6, ge=1, le=30, description="The tool's top rate of turn")
    force_n: float = Field(default=15, ge=12, le=60, description="Above it, only relieving motion passes")
    fault_force_n: float = Field(default=35, ge=15, le=100, description="Above it, the cell halts")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.fault_force_n <= self.force_n:
            raise ValueError("the fault force must be above the force limit")
        return self


class Setup(_Section):
    robot: Robot
    tool: Tool
    force: ForceSensor = ForceSensor()
    gripper: GripperSetup | None = None
    camera: Camera
    fingers: tuple[Finger, ...] = Field(default=(), max_length=2)
    workspace: Workspace
    limits: MotionLimits = MotionLimits()
    stage_mm: Place = Field(description="The TCP with the peg's tip at a hole's mouth")
    stage_turn_deg: float = Field(
        default=0, ge=-360, le=360, description="About z, so that a fixed camera stands on the -y side"
    )
    tip_check_mm: Place = Field(description="A free place where the camera sees the peg on a plain colour")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.robot.model == "cb3" and self.force.kind == "wrist":
            raise ValueError("a CB3 has no force sensor of its own, so it needs an FT 300-S")
        if len({finger.name for finger in self.fingers}) < len(self.fingers):
            raise ValueError("each finger needs a name of its own")
        for name, place in (("stage", self.stage_mm), ("tip check", self.tip_check_mm)):
            if not self.workspace.holds(place):
                raise ValueError(f"the {name} lies outside the workspace")
        return self

    def fingerprint(self) -> str:
        """Of what a recipe depends on. When it changes, the cell's recipes need a new proof."""
        payload = {"payload_kg", "payload_centre_mm"}
        seen = [video.model_dump(exclude={"may_repeat"}) for video in (self.camera, *self.fingers)]
        staged = [self.stage_mm, self.stage_turn_deg] if self.camera.place == "fixed" else None
        return _digest([seen, self.tool.model_dump(exclude=payload), staged])

    @property
    def skill(self) -> SkillName:
        """The one that its camera is placed for."""
        return "seam" if self.camera.place == "wrist" else "touch"

    def unfit_for(self, skill: SkillName) -> str | None:
        if skill != self.skill:
            wanted = "a camera on the wrist" if skill == "seam" else "a fixed camera"
            return f"The {skill} skill needs {wanted}, which this cell's set-up does not have."
        if skill == "touch" and len(self.fingers) < 2:
            return "The touch skill needs two tactile fingers. Add them to this cell's set-up."
        return None

    @property
    def force_confirmed(self) -> bool:
        return self.force.confirmed == self._force_digest()

    def with_force_confirmed(self) -> Self:
        return self.with_push_record(self._force_digest())

    def with_push_record(self, record: str) -> Self:
        return self.model_copy(update={"force": self.force.model_copy(update={"confirmed": record})})

    def _force_digest(self) -> str:
        sensor = self.force.model_dump(exclude={"confirmed"})
        return _digest([sensor, self.robot.host, self.robot.model, self.tool.tcp_rad])


def _digest(values: object) -> str:
    # Through floats, since a default of 0 comes back from storage as 0.0.
    text = json.dumps(json.loads(json.dumps(values), parse_int=float), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def load_setup(path: Path) -> Setup:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_SETUP_BYTES + 1)
        if len(raw) > MAX_SETUP_BYTES:
            raise BadInput(f"{path}: a set-up holds at most {MAX_SETUP_BYTES:,} bytes")
        return Setup.model_validate_json(raw.decode("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: this is not UTF-8 text. Save the set-up as UTF-8") from error
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error)}") from error


def explain(error: ValidationError) -> str:
    problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return "; ".join(problem.removeprefix(": ") for problem in problems)
