"""A recipe: everything that Teach found and tuned, as one safetensors file with its JSON card inside."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats, Limits
from pegwise.models.store import Tensors, pack, unpack
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.fingertips import Touch
from pegwise.skills.seam.landmarks import Landmarks
from pegwise.skills.seam.methods import Method
from pegwise.skills.seam.tip import Point, Tip
from pegwise.skills.seam.window import Window


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True)

    camera: list[
        tuple[float, float, float, float]
    ]  # 3x4, from mm about the tip, along the base axes, to pixels
    silhouette_px: list[Point]
    outline_mm: list[Point]
    latency_s: float
    section_mm: list[Point] | None = None  # the outline of a keyed peg's tip
    landmarks: Landmarks | None = None  # for a part over a post, in place of the encoder

    @classmethod
    def of(cls, window: Window, latency_s: float, section_mm: Floats | None = None) -> Self:
        return cls(
            camera=window.camera.tolist(),
            silhouette_px=window.silhouette_px.tolist(),
            outline_mm=window.outline_mm.tolist(),
            latency_s=latency_s,
            section_mm=None if section_mm is None else section_mm.tolist(),
        )

    def window(self) -> Window:
        return Window(np.array(self.camera), np.array(self.silhouette_px), np.array(self.outline_mm))


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    skill: Literal["seam"] = "seam"
    method: Method
    fit: Fit
    exposure: float
    limits: Limits
    tip: Tip | None = None
    calibration: Calibration | None = None  # for the wide seam image only
    touch: Touch | None = None  # where the cell has tactile fingers


@dataclass(frozen=True)
class Recipe:
    card: Card
    weights: Tensors

    def to_bytes(self) -> bytes:
        return pack(self.weights, self.card)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls(*unpack(blob, Card))
