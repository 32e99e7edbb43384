"""A belief over the tool place at which the peg drops in. Millimetres along the base axes, from the start."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pegwise.cell.interface import Floats

_CELL_MM, _CELLS = 0.25, 97
_AXIS: Floats = (np.arange(_CELLS, dtype=float) - _CELLS // 2) * _CELL_MM
_START_RANGE_MM = 6.0
_FRAME_WEIGHT = 0.4  # successive frames share their errors, so none counts in full
_WORST_FRAME = -9.0  # no single frame can rule a place out
_AGREE_MM = 0.6
LEAST_MASS = 0.3  # a sighting less likely than this is not one
_FINE_CELLS = 81
_TURN_MM = 0.25  # a right angle costs as much time as this much way, since the grasp must bend anew
_FINE_AXIS = np.arange(_FINE_CELLS, dtype=np.float32) - _FINE_CELLS // 2


class Sighting(NamedTuple):
    place_mm: Floats
    spread_mm: Floats
    mass: float


class Estimate(NamedTuple):
    place_mm: Floats
    spread_mm: Floats
    sure: bool  # the hole has been seen, and in one place


class Sightings:
    def __init__(self) -> None:
        self._places_mm, self._weights = np.empty((0, 2)), np.empty((0, 2))

    def add(self, sighting: Sighting) -> None:
        if sighting.mass > LEAST_MASS:
            self._places_mm = np.concatenate([self._places_mm, sighting.place_mm[None]])
            self._weights = np.concatenate([self._weights, (sighting.mass / sighting.spread_mm[None]) ** 2])

    def usual_mm(self) -> Floats:
        """The median in x and in y, or the origin."""
        count = len(self._places_mm)
        return np.sort(self._places_mm, axis=0)[count // 2] if count else np.zeros(2)

    def fuse(self, near_mm: Floats, within_mm: float) -> tuple[Floats, Floats] | None:
        """The weighted mean of those near a place, and its spread were they independent."""
        weights = self._weights * (np.hypot(*(self._places_mm - near_mm).T) < within_mm)[:, None]
        total = weights.sum(axis=0)
        return ((weights * self._places_mm).sum(axis=0) / total, total**-0.5) if total[0] else None


class Belief:
    """A coarse grid settles which place is the hole; the sightings that agree with it give the fine place."""

    def __init__(self, capture_mm: float) -> None:
        self._capture_mm = capture_mm
        beyond = np.maximum(abs(_AXIS) - _START_RANGE_MM, 0) ** 2
        self._prior = -(beyond[:, None] + beyond).astype(np.float32)
        self._touched: list[list[Floats]] = [[]]
        self.forget_frames()

    def forget_frames(self) -> None:
        self._evidence = np.zeros((_CELLS, _CELLS), np.float32)
        self._sightings = Sightings()

    def see(self, heat: NDArray[np.float32], to_mm: Floats, tool_mm: Floats, sighting: Sighting) -> None:
        """`heat` holds log-probabilities of shifts from `tool_mm`; `to_mm` maps its pixels to mm."""
        to_px = to_mm.T / (to_mm[0] @ to_mm[0])  # it only turns, mirrors and scales
        affine = np.column_stack([to_px * _CELL_MM, to_px @ (_AXIS[0] - tool_mm) + len(heat) // 2])
        floor = float(heat.max()) + _WORST_FRAME
        self._evidence += _FRAME_WEIGHT * cv2.warpAffine(
            np.maximum(heat - floor, 0),
            affine,
            (_CELLS, _CELLS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        self._sightings.add(sighting)

    def touch(self, place_mm: Floats | None) -> None:
        """The peg slid here under load and did not enter. None: it left the surface."""
        if place_mm is not None:
            self._touched[-1].append(place_mm)
        elif self._touched[-1]:
            self._touched.append([])

    def doubt(self, place_mm: Floats, radius_mm: float) -> None:
        """A thorough search around here found nothing."""
        away = np.hypot(_AXIS - place_mm[0], _AXIS[:, None] - place_mm[1])
        self._prior[away < radius_mm] -= 40

    def estimate(self) -> Estimate:
        scores = self._evidence + self._prior
        row, column = divmod(int(scores.argmax()), _CELLS)
        shares = np.exp(np.maximum(scores - scores[row, column], -30))
        shares /= shares.sum()
        peak = _AXIS[[column, row]]
        sure = shares[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4].sum() > 0.7
        if fine := self._sightings.fuse(peak, _AGREE_MM):
            return Estimate(*fine, sure)
        mean = np.array([shares.sum(axis=0) @ _AXIS, shares.sum(axis=1) @ _AXIS])
        return Estimate(mean.clip(-_START_RANGE_MM, _START_RANGE_MM), np.full(2, 0.4), False)

    def next_spot(self, centre_mm: Floats, spread_mm: Floats, tip_mm: Floats, heading: Floats) -> Floats:
        """The untouched place with the best chance for the way there."""
        cell_mm = max(self._capture_mm / 2.5, 0.025)
        across, down = ((_FINE_AXIS * cell_mm / spread).astype(np.float32) ** 2 for spread in spread_mm)
        chance = (1 + (across + down[:, None]) / 3) ** -2.5  # Student's t: far misses do happen
        reach = self._capture_mm / cell_mm
        paths = [
            ((np.array(path) - centre_mm) / cell_mm + _FINE_CELLS // 2) * 16 for path in self._touched if path
        ]
        open_ = np.ones_like(chance)
        lines = [np.vstack([path, path[-1:]]).astype(np.int32) for path in paths]
        cv2.polylines(open_, lines, False, 0.002, max(1, round(1.8 * reach)), shift=4)
        gain = cv2.GaussianBlur(chance * open_, (0, 0), 0.5 * reach)
        tip = ((tip_mm - centre_mm) / cell_mm).astype(np.float32)
        x, y = _FINE_AXIS - tip[0], _FINE_AXIS[:, None] - tip[1]
        way = np.hypot(x, y)
        turn = 1 - (x * heading[0] + y * heading[1]) / (way + 0.1)
        row, column = divmod(int((gain / (way * cell_mm + _TURN_MM * turn + 0.4)).argmax()), _FINE_CELLS)
        spot: Floats = centre_mm + cell_mm * _FINE_AXIS[[column, row]]
        return spot
