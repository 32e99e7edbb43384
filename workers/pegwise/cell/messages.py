"""What a cell publishes. A sink gets these from the control and render threads, and must never block."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from pegwise.core.results import Phase

ImageTopic = Literal["wrist", "overview", "seam", "sweep"]
LOSSLESS: frozenset[ImageTopic] = frozenset({"seam", "sweep"})
"""What a skill reads or learns from. `sweep` is the raw crop that Teach keeps, and is not shown live."""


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
class SkillMessage:
    """One decision of the skill."""

    time_s: float
    phase: Phase
    depth_mm: float | None  # tip below the hole's mouth; negative above it


Message = ImageMessage | ArmMessage | SkillMessage
Sink = Callable[[Message], None]
