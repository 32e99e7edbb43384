"""How well outlines lie on a picture's edges, at the camera's own resolution. Camera pixels.

The encoder finds places to a tenth of its coarse pixel, but an angle hangs on a few corners, which it blurs.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from pegwise.cell.interface import Box, Floats, Pixels

_FAINT = 0.012  # the slope of the picture's logarithm at which an edge counts half


class Edges(NamedTuple):
    box: Box
    tensor: NDArray[np.float32]  # (h, w, 3): xx, 2xy and yy of the gradient, near 1 on any clear edge

    @classmethod
    def of(cls, pixels: Pixels, box: Box) -> Self:
        logs = cv2.log(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.9) + 25)
        x, y = (cv2.Sobel(logs, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
        xx, xy, yy = (cv2.transform(a * b, np.full((1, 3), 1 / 3)) for a, b in ((x, x), (x, y), (y, y)))
        strongest = cv2.blur(cv2.dilate(xx + yy, np.ones((5, 5), np.uint8)), (3, 3)) + _FAINT**2
        return cls(box, np.dstack([xx, 2 * xy, yy]) / strongest[..., None])


class Outlines(NamedTuple):
    """Several outlines, each as the same number of points."""

    places: Floats  # (k, n, 2)
    weights: Floats  # (k, n, 3): xx, xy and yy of the normal, times the length that the point stands for

    @classmethod
    def through(cls, places: Floats, counted: NDArray[np.bool_] | bool = True) -> Self:
        """From (k, n + 1, 2) points along each. Only the stretches that are `counted` (k, n) are scored."""
        x, y = np.diff(places, axis=1).transpose(2, 0, 1)
        lengths = np.hypot(x, y) + 1e-9
        counted = counted & (lengths < 2.5 * np.median(lengths))  # not the leap from one piece to the next
        weights = np.stack([y * y, -x * y, x * x], axis=2) * (counted / lengths)[..., None]
        return cls((places[:, 1:] + places[:, :-1]) / 2, weights)

    def scores(self, edges: Edges, shifts_px: Floats, which: slice = slice(None)) -> Floats:
        """(k, s): how many pixels of each outline lie on an edge, at each of (s, 2) shifts."""
        places = (self.places[which, None] + (shifts_px - edges.box[:2])[:, None]).astype(np.float32)
        count, shifts, points = places.shape[:3]
        found = cv2.remap(edges.tensor, places.reshape(-1, points, 2), None, cv2.INTER_LINEAR)
        weights = self.weights[which].reshape(count, -1, 1).astype(np.float32)
        scores: Floats = (found.reshape(count, shifts, -1) @ weights)[..., 0].astype(float)
        return scores


def spaced(line: shapely.Geometry, count: int) -> Floats:
    """`count` + 1 points from one end of a line to the other."""
    points = shapely.line_interpolate_point(line, np.linspace(0, 1, count + 1), normalized=True)
    return np.asarray(shapely.get_coordinates(points), float)


def square(reach_px: float, step_px: float) -> Floats:
    """(s, 2) shifts on a grid."""
    axis = np.arange(-reach_px, reach_px + step_px / 2, step_px)
    return np.stack(np.meshgrid(axis, axis), axis=2).reshape(-1, 2)
