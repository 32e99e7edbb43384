"""What a skill may know of a cell, simulated or real.

Poses are (6,) arrays in the robot's base frame: the tool point in metres, then a rotation vector in radians.
The tool's z axis runs up the peg, so insertion is along -z. Wrenches act on the tool, in N and N m.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from pegwise.cell.messages import Flow, Message
from pegwise.core.sensors import Sensors

Floats = NDArray[np.float64]
Pixels = NDArray[np.uint8]

TICK_S = 0.008
DECISION_S = 0.05
WRIST: Final = "wrist"
FIXED: Final = "fixed"


class Limits(BaseModel):
    """What the guard holds, whatever a skill or a person asks for."""

    model_config = ConfigDict(frozen=True)

    speed_m_s: float = 0.025
    turn_rad_s: float = 0.3
    force_n: float = 20.0  # above it, only motion that relieves the force passes
    fault_force_n: float = 45.0
    twist_n_m: float = 1.0  # about the base's z axis. Above it, only a turn that relieves it passes
    workspace_low_m: tuple[float, float, float]
    workspace_high_m: tuple[float, float, float]
    sample_age_s: float = 0.05
    frame_age_s: float = 0.5
    setpoint_age_s: float = 0.25


@dataclass(frozen=True, slots=True)
class Setpoint:
    """An axis with no compliance goes to `pose`. One with compliance follows the force.

    A compliant axis with a `push` advances until it feels that force, but never beyond `pose`.
    One with a `give` goes to `pose` too, but ever more slowly as the load against it nears that value.
    """

    pose: Floats
    speed_m_s: float
    compliance: Floats = field(default_factory=lambda: np.zeros(6))  # m/s per N, rad/s per N m
    push: Floats = field(default_factory=lambda: np.zeros(6))  # what the tool applies, N and N m
    give: Floats = field(default_factory=lambda: np.zeros(6))  # N and N m


class Sample(NamedTuple):
    time_s: float
    pose: Floats
    wrench: Floats


class Box(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    width: int
    height: int


class Frame(Protocol):
    @property
    def time_s(self) -> float:
        """When the frame arrived. It was exposed earlier, by the camera's latency."""

    @property
    def bounds(self) -> Box: ...

    def crop(self, box: Box) -> Pixels:
        """RGB pixels of a box within `bounds`. Ask for little: a simulator draws on demand."""


@dataclass(frozen=True, slots=True)
class Observation:
    time_s: float
    samples: Sequence[Sequence[Sample]]  # for each arm, every tick since the last observation
    frames: Mapping[str, Frame]  # the newest of each camera that has delivered one
    flows: Mapping[str, Flow] = field(default_factory=dict)  # the newest of each tactile finger

    @property
    def arm(self) -> Sample:
        """The newest sample of the arm that holds the peg."""
        return self.samples[0][-1]


class Cell(Protocol):
    @property
    def limits(self) -> Limits: ...

    @property
    def sensors(self) -> Sensors: ...

    @property
    def stage(self) -> Floats:
        """The pose, from the set-up, at which a hole's mouth is expected. The fixed camera looks at it."""

    @property
    def tip_check_m(self) -> Floats:
        """A free place, from the set-up, where the wrist camera sees the peg against a plain colour."""

    @property
    def exposure(self) -> float:
        """The wrist camera's locked exposure, in the camera's own unit."""

    def step(self, setpoints: Sequence[Setpoint | None], duration_s: float = DECISION_S) -> Observation:
        """Give each arm its setpoint (None stands still) and let time pass. Raises `Halted`."""

    def tare(self) -> Observation:
        """Stand still for a moment and zero the force sensors. The peg must be free of load."""

    def publish(self, message: Message) -> None: ...


class Hand(Protocol):
    """The gripper. Each call returns once the fingers stand still."""

    @property
    def holding(self) -> bool: ...

    def grip(self) -> bool:
        """Whether the fingers closed on something."""

    def release(self) -> None: ...


class Verdict(NamedTuple):
    depth_m: float
    seated: bool
    peak_force_n: float
    start_offset_m: tuple[float, float]


class Station(Cell, Protocol):
    """A cell as the trial loop sees it. A skill never gets this view."""

    def begin_trial(self) -> None: ...

    def verdict(self) -> Verdict | None:
        """The truth about the trial so far, which only a simulator has."""
