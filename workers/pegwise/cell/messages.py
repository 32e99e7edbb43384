"""What a cell publishes. A sink gets these from the control and render threads, and must never block."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from pegwise.core.results import Phase

ImageTopic = Literal["wrist", "fixed", "overview", "seam", "sweep", "sight"]
LOSSLESS: frozenset[ImageTopic] = frozenset({"seam", "sweep", "sight"})
"""What a skill reads or learns from. `sweep` is the raw crop that Teach keeps, and is not shown live.

`sight` is the fixed camera's 96x96 frame, stamped with its arrival.
"""


@dataclass(frozen=True, slots=True)
class ImageMessage:
    topic: ImageTopic
    time_s: float  # the cell's clock
    wall_s: float  # Unix time at which the pictured state held
    pixels: NDArray[np.uint8]  # (h, w, 3) RGB, or (h, w) grey

    @classmethod
    def now(cls, topic: ImageTopic, time_s: float, pixels: NDArray[np.uint8]) -> Self:
        return cls(topic, time_s, time.time(), pixels)


@dataclass(frozen=True, slots=True)
class ArmMessage:
    """One control tick of one arm, in the base frame."""

    arm: int
    time_s: float
    pose: NDArray[np.float64]  # (6,) metres, then a rotation vector in radians
    velocity: NDArray[np.float64]  # (6,) measured, m/s and rad/s
    wrench: NDArray[np.float64]  # (6,) on the tool, N and N m


@dataclass(frozen=True, slots=True)
class Flow:
    """One frame of a tactile finger, in its own image's pixels."""

    finger: str
    time_s: float
    rest_px: NDArray[np.float64]  # (n, 2) where the markers lie with nothing touching
    flow_px: NDArray[np.float64]  # (n, 2) how far each has moved


@dataclass(frozen=True, slots=True)
class SkillMessage:
    """One decision of the skill."""

    time_s: float
    phase: Phase
    depth_mm: float | None  # tip below the hole's mouth; negative above it
    action: tuple[float, ...] | None = None  # what the touch skill chose, each from -1 to 1


Message = ImageMessage | ArmMessage | Flow | SkillMessage
Sink = Callable[[Message], None]
