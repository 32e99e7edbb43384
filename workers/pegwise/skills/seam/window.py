"""The wide seam image: the surface around the tip, redrawn as if seen from straight above.

Lengths are in mm along the base axes, from the tip as taught. The side away from the camera is at the top.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike

from pegwise.cell.interface import Box, Floats, Pixels
from pegwise.models.locator import PADDED, SIDE
from pegwise.skills.driver import spun
from pegwise.skills.seam.outlines import area, ring, rings, swept

SEARCH_MM = 6.5
"""The image holds the whole hole up to this offset, and part of it beyond."""
_CENTRE = (SIDE - 1) / 2
_SUPERSAMPLE, _FRACTION_BITS = 4, 4
_CORNERS = (SIDE / 2 + 1) * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
_PEG_SIDE = 2 * PADDED + 40
_SHANK_MM = 50.0


def transform(matrix: Floats, points: Floats) -> Floats:
    """Apply a projective matrix to (n, d) points."""
    mapped = points @ matrix[:, :-1].T + matrix[:, -1]
    projected: Floats = mapped[..., :-1] / mapped[..., -1:]
    return projected


def inverse(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrix), float)


def coverage(polygon_px: Floats, side: int) -> Pixels:
    """How much of each pixel a polygon covers, from 0 to 255."""
    fine = np.zeros((side * _SUPERSAMPLE, side * _SUPERSAMPLE), np.uint8)
    corners = ((polygon_px + 0.5) * _SUPERSAMPLE - 0.5) * 2**_FRACTION_BITS
    cv2.fillPoly(fine, [np.round(corners).astype(np.int32)], 255, shift=_FRACTION_BITS)
    return np.asarray(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def circle(radius_mm: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.column_stack([radius_mm * np.cos(angles), radius_mm * np.sin(angles)])


@dataclass(frozen=True)
class Window:
    camera: Floats  # (3, 4) from mm to camera pixels
    silhouette_px: Floats  # (n, 2) the peg in the camera's picture
    outline_mm: Floats  # (n, 2) the hole's mouth about its centre

    @cached_property
    def pixel_mm(self) -> float:
        return 2 * (float(np.hypot(*self.outline_mm.T).max()) + SEARCH_MM) / SIDE

    @cached_property
    def tip_px(self) -> Floats:
        return transform(self.camera, np.zeros(3))

    @cached_property
    def gradient(self) -> Floats:
        """(2, 3) camera pixels per mm, at the tip."""
        gradient: Floats = (self.camera[:2, :3] - np.outer(self.tip_px, self.camera[2, :3])) / self.camera[
            2, 3
        ]
        return gradient

    @cached_property
    def hidden(self) -> Floats:
        """The way from the tip, along the surface, to what the peg hides, in mm per mm of height."""
        return np.linalg.solve(self.gradient[:, :2], self.gradient[:, 2]).astype(float)

    @cached_property
    def to_mm(self) -> Floats:
        """(2, 2) from a shift in the seam image's pixels to one along the base axes."""
        away = self.hidden / np.hypot(*self.hidden)
        x, y = self.pixel_mm * away
        return np.array([[y, -x], [-x, -y]])

    def to_px(self, shifts_mm: Floats) -> Floats:
        return shifts_mm @ np.linalg.inv(self.to_mm).T

    def mask(self, polygon_mm: Floats) -> Pixels:
        return coverage(self.to_px(polygon_mm) + _CENTRE, SIDE)

    @cached_property
    def outline(self) -> Pixels:
        return self.mask(self.outline_mm)

    def outline_at(self, turn_rad: float) -> Pixels:
        """The mouth, turned about the tool's axis."""
        return self.mask(spun(self.outline_mm, turn_rad)) if abs(turn_rad) > 1e-3 else self.outline

    def with_peg(self, section_mm: Floats, axis: Floats, turn_rad: float = 0.0) -> "Window":
        """With the silhouette of a prism along `axis`, turned in the fingers."""
        ends = [np.pad(spun(each, turn_rad), ((0, 0), (0, 1))) for each in rings(area(section_mm))]
        tips, tops = ([transform(self.camera, end + up * axis) for end in ends] for up in (0, _SHANK_MM))
        return replace(self, silhouette_px=ring(swept(tips, tops)))

    def homography(self, height_mm: float) -> Floats:
        """From the seam image's pixels, counted from its centre, to the camera's."""
        plane = np.zeros((4, 3))
        plane[:2, :2], plane[2:, 2] = self.to_mm, (-height_mm, 1)
        return self.camera @ plane

    def box(self, height_mm: float, bounds: Box) -> Box | None:
        """The part of the camera's picture that the seam image needs, if it lies within `bounds`."""
        return clipped_box(transform(self.homography(height_mm), _CORNERS), bounds)

    @cached_property
    def _blur_px(self) -> float:
        return 0.35 * self.pixel_mm * float(np.sqrt(abs(np.linalg.det(self.gradient[:, :2]))))

    def image(self, pixels: Pixels, box: Box, height_mm: float, fine: int = 1) -> Pixels:
        """The seam image, from the pixels of any `box` of a frame taken with the tip at this height.

        It has `fine` times the pixels each way.
        """
        to_box = np.array([[1, 0, -box.left], [0, 1, -box.top], [0, 0, 1]])
        from_centre = to_box @ self.homography(height_mm) / [fine, fine, 1]
        return _warped(cv2.GaussianBlur(pixels, (0, 0), self._blur_px / fine), from_centre, fine * SIDE)

    @cached_property
    def _drawn_peg(self) -> tuple[Pixels, Floats]:
        """The peg on the surface, at twice the resolution, and the map to that from camera pixels."""
        to_drawn = np.array([[2, 0, _PEG_SIDE / 2], [0, 2, _PEG_SIDE / 2], [0, 0, 1]]) @ inverse(
            self.homography(0)
        )
        drawn = coverage(transform(to_drawn, self.silhouette_px), _PEG_SIDE)
        return np.asarray(cv2.GaussianBlur(drawn, (3, 3), 0.45), np.uint8), to_drawn

    def peg(self, height_mm: float) -> Pixels:
        """Where the peg stands in the seam image, with a margin all round."""
        drawn, to_drawn = self._drawn_peg
        return _warped(drawn, to_drawn @ self.homography(height_mm), PADDED)


def _warped(pixels: MatLike, from_centre: Floats, side: int) -> Pixels:
    """`from_centre` maps the result's pixels, counted from its centre, to those of `pixels`."""
    matrix = from_centre @ np.array([[1, 0, (1 - side) / 2], [0, 1, (1 - side) / 2], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    result = cv2.warpPerspective(pixels, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(result, np.uint8)


def clipped_box(points_px: Floats, bounds: Box) -> Box | None:
    xs, ys = points_px.T.tolist()
    left, top = max(math.floor(min(xs)), bounds.left), max(math.floor(min(ys)), bounds.top)
    right = min(math.ceil(max(xs)) + 1, bounds.left + bounds.width)
    bottom = min(math.ceil(max(ys)) + 1, bounds.top + bounds.height)
    return Box(left, top, right - left, bottom - top) if right > left and bottom > top else None
