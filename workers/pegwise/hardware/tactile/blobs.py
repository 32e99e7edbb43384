"""Markers in one picture, as blobs that stand out from the gel. Places are complex: x + iy, in pixels."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pegwise.cell.interface import Floats, Pixels

Places = NDArray[np.complex128]


class Contrast(NamedTuple):
    """How markers differ from the gel around them."""

    dark: bool
    channel: int | None  # None for grey
    reach_px: int  # odd, and wider than a marker

    def of(self, pixels: Pixels) -> NDArray[np.float32]:
        """From 0 on the gel to 1. It is a ratio, so that a dim corner's markers count as much as others."""
        plane = (
            cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            if self.channel is None
            else cv2.extractChannel(pixels, self.channel)
        )
        plane = cv2.GaussianBlur(plane if self.dark else cv2.bitwise_not(plane), (3, 3), 0)
        gel = cv2.morphologyEx(plane, cv2.MORPH_CLOSE, np.ones((self.reach_px,) * 2, np.uint8))
        return np.asarray((gel - plane) / (gel + np.float32(12)), np.float32)


class Blobs(NamedTuple):
    places: Places
    areas: Floats
    clipped: NDArray[np.bool_]  # by the picture's border

    def pick(self, which: NDArray[np.bool_]) -> "Blobs":
        return Blobs(self.places[which], self.areas[which], self.clipped[which])


def find_blobs(contrast: NDArray[np.float32], level: float, area: float | None = None) -> Blobs:
    """Round blobs of about a marker's contrast `level`, and of about its `area` if that is known."""
    inside = contrast > 0.4 * level
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8), connectivity=4)
    at = np.flatnonzero(inside)
    label, (y, x) = labels.ravel()[at] - 1, np.divmod(at, contrast.shape[1])
    weight = np.minimum(contrast.ravel()[at] - 0.399 * level, 0.3 * level)  # soft edges give subpixel places
    mass, x, y = (np.bincount(label, weight * factor, count - 1) for factor in (1, x, y))
    left, top, width, height, areas = boxes[1:].T.astype(float)
    rows, columns = contrast.shape
    clipped = (left == 0) | (top == 0) | (left + width == columns) | (top + height == rows)
    longer = np.maximum(width, height)
    keep = (areas >= 4) & (clipped | ((longer < 2 * np.minimum(width, height)) & (areas > 0.3 * longer**2)))
    x, y = x / mass, y / mass
    if area is not None:
        keep &= (areas > np.where(clipped, 0.15, 0.3) * area) & (areas < 2.3 * area)
        radius = np.sqrt(area / np.pi) - 0.3
        x, y = (np.where(clipped, _unclip(z, side, radius), z) for z, side in ((x, columns), (y, rows)))
    return Blobs(x + 1j * y, areas, clipped).pick(keep)


@cache
def _cut_discs() -> tuple[Floats, Floats]:
    """How far from a border a unit disc's visible part has its centroid, and how far its centre then is."""
    centre = np.linspace(-0.95, 1, 40)
    half_chord = np.sqrt(1 - centre**2)
    return centre + 2 / 3 * half_chord**3 / (np.arccos(-centre) + centre * half_chord), centre


def _unclip(centroid: Floats, side: int, radius: float) -> Floats:
    inward = np.where(centroid < side / 2, 1, -1)
    gap = np.minimum(centroid + 0.5, side - 0.5 - centroid) / radius
    centre: Floats = centroid + inward * radius * np.where(gap < 1, np.interp(gap, *_cut_discs()) - gap, 0)
    return centre
