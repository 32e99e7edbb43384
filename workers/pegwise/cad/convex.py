"""A stack of shadows as convex pieces: true to microns beside the mating part, and coarser away from it.

Millimetres. Heights fall, shadows grow, and every piece reaches down to the last height. A piece is the
hull of what some levels show within one region, so a chamfer stays a true slope. A region whose hull would
add material is cut in two, along the normal of the wall where that is worst.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import ConvexHull
from shapely import Geometry, Polygon

from pegwise.cad.fit import Fit, raised
from pegwise.cad.mesh import Floats
from pegwise.cad.sections import NOTHING, polygons
from pegwise.core.errors import BadInput

MOST_PIECES = 1500
_SLACKS_MM = ((0.3, 0.03), (1.5, 0.1), (6.0, 1.0))
"""From this far beyond the gap, a piece may stand out by so much."""
_STEP_MM = 0.08  # a ledge narrower than this starts no new band
_FAR_MM = 1e4
_EARLY_MM = 0.3  # the mate counts as near a level when it is this close along the axis


class _Level(NamedTuple):
    height: float
    needed: Geometry
    allowed: Geometry


def _grown(shape: Geometry, by_mm: float) -> Geometry:
    return shape.buffer(by_mm, quad_segs=2)


def _allowed(shadow: Geometry, mate: Geometry, gap_mm: float, fine_mm: float) -> Geometry:
    rough = mate.simplify(0.02)
    zones = [_grown(shadow, slack) - rough.buffer(gap_mm + beyond) for beyond, slack in _SLACKS_MM]
    allowed = shapely.union_all([_grown(shadow, fine_mm), *zones])
    shapely.prepare(allowed)
    return allowed


def _bands(heights: Floats, stack: list[Geometry]) -> Iterator[range]:
    """Runs of levels over which the shadow grows ever more slowly, as it does over a convex solid."""
    first, rate = next(index for index, shadow in enumerate(stack) if not shadow.is_empty), np.inf
    for index in range(first, len(stack) - 1):
        above, below, fall = stack[index], stack[index + 1], heights[index] - heights[index + 1]
        added = [] if below is above else polygons(below - above)
        growth = max((2 * strip.area / strip.length for strip in added), default=0.0)
        if growth > (rate * fall if fall else 0) + _STEP_MM:
            yield range(first, index + 1)
            first = index if fall else index + 1
            rate = np.inf
        if fall:
            rate = growth / fall
    yield range(first, len(stack))


def _knife(level: _Level) -> tuple[Floats, Floats]:
    """A point and a direction along which to cut a region that is not convex."""
    parts = sorted(polygons(level.needed), key=lambda part: -part.area)
    if len(parts) > 1:
        a, b = shapely.get_coordinates(shapely.shortest_line(parts[0], shapely.MultiPolygon(parts[1:])))
        if np.hypot(*(b - a)) > 1e-6:
            return (a + b) / 2, (b - a)[::-1] * [1, -1]
    hull = level.needed.convex_hull
    pocket = max(polygons(hull - level.needed, 0), key=lambda pocket: (pocket - level.allowed).area)
    corners = shapely.get_coordinates(pocket.exterior.simplify(1e-5))[:-1]
    points = shapely.points(corners)
    lid = shapely.multipoints(points[shapely.distance(hull.exterior, points) < 1e-6]).convex_hull
    index = int(np.nan_to_num(shapely.distance(lid, points)).argmax())
    before, after = (corners[(index + step) % len(corners)] - corners[index] for step in (-1, 1))
    along = after / np.hypot(*after) - before / np.hypot(*before)
    if not lid.is_empty and lid.distance(points[index]) < 1e-6:
        return corners.mean(axis=0), after[::-1] * [1, -1]
    return corners[index], along[::-1] * [1, -1]


def _sides(point: Floats, way: Floats) -> list[Polygon]:
    way = _FAR_MM * way / np.hypot(*way)
    side = way[::-1] * [1, -1]
    return [Polygon([point - way, point + way, point + sign * side]) for sign in (1, -1)]


def _within(levels: list[_Level], region: Geometry) -> list[_Level]:
    cut = [level._replace(needed=shapely.MultiPolygon(polygons(level.needed & region))) for level in levels]
    return [level for level in cut if not level.needed.is_empty]


def _worst_bulge(points: Floats, levels: list[_Level]) -> int | None:
    """The level, between the first and the last, at which the points' hull stands out the most."""
    if len(levels) < 3:
        return None
    ends = points[ConvexHull(points).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)]
    excess = {}
    for index, level in enumerate(levels[1:-1], 1):
        a, b = ends[(ends[..., 2] > level.height).sum(axis=1) == 1].transpose(1, 0, 2)
        cut = shapely.multipoints(
            (a + (level.height - a[:, 2:]) / (b - a)[:, 2:] * (b - a))[:, :2]
        ).convex_hull
        if not (cut.is_empty or level.allowed.covers(cut)):
            excess[index] = (cut - level.allowed).area
    return max(excess, key=excess.__getitem__, default=None)


def _cover(levels: list[_Level], bottom: float, cuts: int = 0) -> Iterator[Floats]:
    if not levels or levels[-1].needed.buffer(-0.001, quad_segs=1).is_empty:
        return
    hulls = [level.needed.convex_hull for level in levels]
    concave = [level for level, hull in zip(levels, hulls, strict=True) if not level.allowed.covers(hull)]
    if concave:
        if cuts > 40:
            raise BadInput("its mating faces are too intricate to simulate. Export it without fine detail")
        parts = polygons(levels[-1].needed)
        for region in parts if len(parts) > 1 else _sides(*_knife(concave[-1])):
            yield from _cover(_within(levels, region), bottom, cuts + 1)
        return
    rings = [*zip((level.height for level in levels), hulls, strict=True), (bottom, hulls[-1])]
    points = np.vstack(
        [shapely.get_coordinates(shapely.force_3d(hull, z), include_z=True) for z, hull in rings]
    )
    if (worst := _worst_bulge(points, levels)) is None:
        yield points[ConvexHull(points).vertices]
    else:
        yield from _cover(levels[: worst + 1], bottom, cuts)
        yield from _cover(levels[worst:], bottom, cuts)


def _pieces(heights: Floats, stack: list[Geometry], mates: list[Geometry], gap_mm: float) -> list[Floats]:
    """Vertices (n, 3) of each piece. `mates` are the other part's shadows at the same heights."""
    fine_mm, covered, pieces = min(0.006, gap_mm / 4), NOTHING, []
    for band in _bands(heights, stack):
        # Pieces reach down, so levels count only where the shadow changes.
        kept = {index for pair in pairwise(band) if stack[pair[0]] is not stack[pair[1]] for index in pair}
        fresh = (stack[band[-1]] - _grown(covered, fine_mm)).buffer(0.05, join_style="mitre")
        levels = [
            _Level(heights[index], stack[index], _allowed(stack[index], mates[index], gap_mm, fine_mm))
            for index in sorted({band[0], *kept})
        ]
        for piece in _cover(_within(levels, fresh), heights[-1] - 1):
            pieces.append(piece)
            if len(pieces) > MOST_PIECES:
                raise BadInput(f"it needs over {MOST_PIECES} convex pieces. Export it without fine detail")
        covered = stack[band[-1]]
    return pieces


def hole_pieces(fit: Fit) -> list[Floats]:
    """In the frame of the hole's mouth."""
    return _pieces(fit.heights, fit.hole, raised(fit.heights, fit.peg, -_EARLY_MM), fit.clearance_mm / 2)


def peg_pieces(fit: Fit) -> list[Floats]:
    """With the tip at z = 0. The peg is the same problem upside down."""
    heights = -fit.heights[::-1]
    pieces = _pieces(
        heights, fit.peg[::-1], raised(heights, fit.hole[::-1], -_EARLY_MM), fit.clearance_mm / 2
    )
    return [piece * [1, 1, -1] - [0, 0, fit.tip_mm] for piece in pieces]
