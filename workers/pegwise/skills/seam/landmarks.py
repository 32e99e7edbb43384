"""Sight for a part that goes over a post, which it hides. The encoder knows only holes.

Teach keeps the edges that stood still on the piece as the tool moved: the post's sides, its shoulders and its
top. A trial looks for that pattern. Edges are complex here, at twice their angle, so that their sign is lost.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy import fft

from pegwise.cell.interface import Box, Floats, Frame, Pixels
from pegwise.models.locator import SIDE
from pegwise.skills.seam.belief import Sighting
from pegwise.skills.seam.edges import Edges
from pegwise.skills.seam.sight import Glance
from pegwise.skills.seam.window import Window, circle, clipped_box, transform

Field = NDArray[np.complex64]
Point = tuple[int, int, float, float]

_FINE = 2 * SIDE
_MOST_POINTS = 1500
_TIP_MM, _TIP_REACH = 5.0, 10  # so much of the part's lowest edge is followed, over so many fine pixels
_SHARPNESS = 40.0  # the log odds between a match as good as in Teach and none
_PARALLAX = 0.03  # landmarks lie at many depths, so a sighting errs by this share of the offset


class Landmarks(BaseModel):
    """Edges as column, row, real and imaginary part, in a seam image of twice the resolution."""

    model_config = ConfigDict(frozen=True)

    piece: list[Point]
    tip: list[Point]


def edge_field(pixels: Pixels) -> Field:
    xx, xy, yy = cv2.split(Edges.of(pixels, Box(0, 0, 0, 0)).tensor)
    return np.asarray(xx - yy + 1j * xy, np.complex64)


def _free(window: Window, height_mm: float) -> NDArray[np.bool_]:
    peg = window.peg(height_mm)
    margin = (len(peg) - SIDE) // 2
    hidden = cv2.dilate(cv2.resize(peg, None, fx=2, fy=2), np.ones((5, 5), np.uint8))
    return np.asarray(hidden[2 * margin : -2 * margin, 2 * margin : -2 * margin] < 64)


def matches(field: Field, spectrum: Field) -> NDArray[np.float32]:
    """How well a pattern fits at each shift. The middle is no shift."""
    scores = fft.ifft2(fft.fft2(field, spectrum.shape) * spectrum.conj()).real
    return np.asarray(fft.fftshift(scores), np.float32)


def peak(scores: NDArray[np.float32]) -> Floats:
    """(x, y) from the middle, to a fraction of a pixel."""
    row, column = np.add(np.unravel_index(scores[1:-1, 1:-1].argmax(), np.subtract(scores.shape, 2)), 1)
    lines = np.array([scores[row, column - 1 : column + 2], scores[row - 1 : row + 2, column]], float)
    nudge = (lines[:, 2] - lines[:, 0]) / (4 * lines[:, 1] - 2 * lines[:, 0] - 2 * lines[:, 2] + 1e-9)
    place: Floats = np.array([column, row]) - np.array(scores.shape[::-1]) // 2 + nudge.clip(-1, 1)
    return place


def _points(field: Field) -> list[Point]:
    """The strongest edges, scaled so that the field that they come from scores 1."""
    strength = abs(field)
    rows, columns = np.nonzero(strength > max(np.sort(strength, axis=None)[-_MOST_POINTS], 0.1))
    weights = field[rows, columns] * strength[rows, columns] / (strength[rows, columns] ** 3).sum()
    values = (np.round(part.astype(float), 7).tolist() for part in (weights.real, weights.imag))
    return list(zip(columns.tolist(), rows.tolist(), *values, strict=True))


def learn_landmarks(window: Window, box: Box, crops: Sequence[Pixels], holes_mm: Floats) -> Landmarks:
    """Frames near the goal count most, since landmarks at other depths shift otherwise."""
    total, still = np.zeros((_FINE, _FINE, 3), np.float32), np.zeros((_FINE, _FINE), np.complex64)
    for crop, hole in zip(crops, holes_mm, strict=True):
        field, free = edge_field(window.image(crop, box, -hole[2], fine=2)), _free(window, -hole[2])
        layers = np.dstack([field.real * free, field.imag * free, free]).astype(np.float32)
        back = np.column_stack([np.eye(2), -2 * window.to_px(hole[:2])])
        total += cv2.warpAffine(layers, back, (_FINE, _FINE)) / (1 + (np.hypot(*hole[:2]) / 3) ** 2)
    for crop in crops[::4]:
        still += edge_field(window.image(crop, box, 0, fine=2)) / len(crops[::4])
    rim = ~_free(window, 0) & (cv2.dilate(_free(window, 0).astype(np.uint8), np.ones((11, 11))) > 0)
    lowest = np.flatnonzero(rim.any(axis=1))[-1]
    rim[: max(lowest - round(2 * _TIP_MM / window.pixel_mm), 0)] = False  # the fingers do not shift
    piece = (total[..., 0] + 1j * total[..., 1]) / (total[..., 2] + 0.05 * total[..., 2].max())
    return Landmarks(piece=_points(piece.astype(np.complex64)), tip=_points(still * rim))


class LandmarkSight:
    def __init__(self, window: Window, landmarks: Landmarks) -> None:
        self.window = window
        fields = np.zeros((2, _FINE + 64, _FINE + 64), np.complex64)
        for field, points in zip(fields, (landmarks.piece, landmarks.tip), strict=True):
            for column, row, real, imaginary in points:
                field[row, column] = complex(real, imaginary)
        self._piece, self._tip = fft.fft2(fields)

    def _sighting(self, scores: NDArray[np.float32], parallax: float) -> Sighting:
        place_px, chance = peak(scores), np.exp(_SHARPNESS * (scores - scores.max()))
        column, row = np.round(place_px).astype(int) + len(scores) // 2
        mass = chance[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].sum() / chance.sum()
        place_mm = self.window.to_mm @ place_px / 2
        spread_mm = np.full(2, 0.04 + parallax * np.hypot(*place_mm))
        return Sighting(place_mm, spread_mm, float(mass * (scores.max() > 0.25)))

    def glance(self, frame: Frame, height_mm: float, hole_rad: float = 0.0) -> Glance | None:
        corners = [transform(self.window.homography(each), SIDE * circle(0.72)) for each in (0, height_mm)]
        if (box := clipped_box(np.vstack(corners), frame.bounds)) is None:
            return None
        return self.read(frame.crop(box), box, height_mm)

    def read(self, crop: Pixels, box: Box, height_mm: float) -> Glance:
        window, middle = self.window, len(self._piece) // 2
        fine = window.image(crop, box, height_mm, fine=2)
        reach = slice(middle - SIDE, middle + SIDE)
        scores = matches(edge_field(fine) * _free(window, height_mm), self._piece)[reach, reach]
        reach = slice(middle - _TIP_REACH, middle + _TIP_REACH + 1)
        tip = matches(edge_field(window.image(crop, box, 0, fine=2)), self._tip)[reach, reach]
        heat = np.asarray(_SHARPNESS * cv2.dilate(scores, np.ones((3, 3)))[::2, ::2], np.float32)
        image = np.asarray(cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
        return Glance(image, heat, self._sighting(scores, _PARALLAX), self._sighting(tip, 0), box, crop)
