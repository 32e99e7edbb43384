"""Matching the peg's visible edge to the hole's rim. Nothing here knows a shape.

Places are in millimetres, in the plane of the peg's tip or of the hole's mouth.
"""

import numpy as np

from pegwise.cell.interface import Floats

_GAP_MM = 0.4
_PRIOR = np.array([1 / 4.0, 1 / 4.0, 1 / np.radians(2.5), 1 / 0.12]) ** 2  # x, y, yaw and the gap
_EDGE_MM = 0.25  # a residual's spread, given that neighbouring rays err alike
_FAR_MM = 100.0


def swept(rim: Floats, away: Floats) -> Floats:
    """The rim as a peg of its shape would show it: its near side, then two sides that run off `away`."""
    across = rim @ [away[1], -away[0]]
    near = rim[across.argmin() : across.argmax() + 1] if across.argmin() < across.argmax() else rim
    return np.vstack([near[0] + _FAR_MM * away, near, near[-1] + _FAR_MM * away])


def match(edge: Floats, trust: Floats, rim: Floats, away: Floats, start: Floats) -> Floats:
    """The shift in x and y, and the yaw in radians, that put the edge evenly within the rim.

    Both run counter-clockwise. `trust` weighs each place of the edge, and `start` is a first shift.
    """
    wall = swept(rim, away)
    corners, sides = wall[:-1], np.diff(wall, axis=0)
    lengths = np.maximum(np.hypot(*sides.T), 1e-9)
    outward = np.column_stack([sides[:, 1], -sides[:, 0]]) / lengths[:, None]
    turned = edge[:, ::-1] * [-1, 1]
    guess = np.array([*start, 0.0, _GAP_MM])
    fit = guess.copy()
    for tolerance_mm in (3.0, 1.0, 0.5, 0.4, 0.4):
        from_corners = (edge + fit[:2] + fit[2] * turned)[:, None] - corners
        along = np.clip((from_corners * sides).sum(axis=2) / lengths**2, 0, 1)
        nearest = ((from_corners - along[..., None] * sides) ** 2).sum(axis=2).argmin(axis=1)
        normal = outward[nearest]
        residual = (from_corners[np.arange(len(edge)), nearest] * normal).sum(axis=1) + fit[3]
        slopes = np.column_stack([normal, (normal * turned).sum(axis=1), np.ones(len(edge))])
        weighted = slopes.T * trust / (1 + (residual / tolerance_mm) ** 2) / _EDGE_MM**2
        fit -= np.linalg.solve(
            weighted @ slopes + np.diag(_PRIOR), weighted @ residual + _PRIOR * (fit - guess)
        )
    return fit[:3]
