"""The outline of a peg of any shape: its near side from its silhouette, its far side from its hole.

A ring is (n, 2) corners. One of several pieces, such as a plug's prongs, joins them by hair-thin bridges.
"""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import LineString, Polygon

from pegwise.cell.interface import Floats

_HAIR = 0.002


def ring(shape: shapely.Geometry) -> Floats:
    pieces = shapely.get_parts(shape)
    if len(pieces) > 1:
        bridge = LineString([piece.representative_point() for piece in pieces]).buffer(_HAIR)
        pieces = shapely.get_parts(shapely.union_all([*pieces, bridge]))
    return np.array(max(pieces, key=lambda piece: piece.area).exterior.coords)[:-1]


def area(corners: Floats) -> shapely.Geometry:
    """What a ring encloses, without its bridges."""
    return Polygon(corners).buffer(-2 * _HAIR, join_style="mitre").buffer(2 * _HAIR, join_style="mitre")


def swept(starts: list[Floats], ends: list[Floats]) -> shapely.Geometry:
    """All that rings cover while their corners go straight from one place to another."""
    covered = []
    for start, end in zip(starts, ends, strict=True):
        sides = np.stack([start, end, np.roll(end, 1, axis=0), np.roll(start, 1, axis=0)], axis=1)
        covered += [Polygon(start).buffer(0), *shapely.convex_hull(shapely.multipoints(sides))]
    return shapely.union_all(covered).buffer(_HAIR, join_style="mitre").simplify(5 * _HAIR)


def rings(shape: shapely.Geometry) -> list[Floats]:
    return [ring(piece) for piece in shapely.get_parts(shape) if piece.area > 0]


def traced(mask: NDArray[np.bool_], least_px: float) -> shapely.Geometry:
    """The blobs of a mask that have at least this area, along the outer edges of their pixels."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    blobs = [Polygon(each[:, 0]) for each in contours if cv2.contourArea(each) >= least_px]
    return shapely.union_all([blob.buffer(0.5, join_style="mitre") for blob in blobs]).simplify(0.8)


def section(hidden: shapely.Geometry, seen: shapely.Geometry, sides: Floats) -> shapely.Geometry:
    """The peg's tip, in a plane whose y runs toward the camera.

    `hidden` is what the peg hides of that plane, and so is exact on the near side. `seen` is a rough whole.
    `sides` are the two straight lines that bound `hidden`, as (a, b) of x = a y + b, the left one first.
    """
    x, y = np.vstack(rings(seen)).T
    offsets = x - (sides[:, :1] * y + sides[:, 1:])
    widest = [offsets[0].argmin(), offsets[1].argmax()]
    stretch = np.polyfit(x[widest], x[widest] - offsets[[0, 1], widest], 1)
    fitted = [np.column_stack([np.polyval(stretch, each[:, 0]), each[:, 1]]) for each in rings(seen)]
    nearer = swept(fitted, [each + np.array([0, np.ptp(y) + np.ptp(x)]) for each in fitted])
    pieces = shapely.get_parts(hidden.intersection(nearer).buffer(-0.2).buffer(0.2, join_style="mitre"))
    return shapely.union_all([piece for piece in pieces if piece.area > 0.03 * seen.area]).simplify(0.05)
