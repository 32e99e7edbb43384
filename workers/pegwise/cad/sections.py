"""Cuts across the insertion axis, and the shadows that they add up to. Millimetres; z is the axis."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import Geometry, Polygon

from pegwise.cad.mesh import Floats, Mesh

TRUE_MM = 0.0007
"""How far a section's outline may lie from the mesh."""
NOTHING = Polygon()
_BESIDE_MM = 0.005  # a flat may be this uneven
_MOST_LEVELS = 48
_SLOPE_STEP_MM = 0.25


def polygons(shape: Geometry, least_mm2: float = 1e-5) -> list[Polygon]:
    """Without the lines, points and specks that overlays leave behind."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return list(parts[shapely.area(parts) > least_mm2])


def filled(shape: Geometry) -> Geometry:
    return shapely.union_all([Polygon(part.exterior) for part in polygons(shape)])


def openings(shape: Geometry) -> list[Polygon]:
    return [Polygon(ring) for part in polygons(shape) for ring in part.interiors]


class Slicer:
    def __init__(self, mesh: Mesh, window: Polygon | None = None) -> None:
        """Sections are cut down to the `window`."""
        self._mesh, self._window = mesh, window
        self._low, self._high = mesh.spans(2)
        self._wound, crosses = mesh.is_wound_one_way(), mesh.crosses()
        self._areas, self._seen = (
            np.linalg.norm(crosses, axis=1),
            np.abs(crosses[:, 2]),
        )  # the latter from above

    def levels(self, low: float, high: float) -> Floats:
        """Heights between which the section changes evenly: where flats lie, and slopes begin and end."""
        seen = self._seen
        chosen = (seen > 1e-4 * self._areas) & (self._high >= low) & (self._low <= high)
        for axis in (0, 1) if self._window else ():
            least, most = self._mesh.spans(axis)
            chosen &= (most >= self._window.bounds[axis]) & (least <= self._window.bounds[axis + 2])  # type: ignore[union-attr]
        order = np.flatnonzero(chosen)[np.argsort(self._low[chosen])]
        if not len(order):
            return np.empty(0)
        starts, ends, seen = self._low[order].clip(low), self._high[order].clip(max=high), seen[order]
        reached = np.maximum.accumulate(ends)
        new = np.append(True, starts[1:] > reached[:-1] + _BESIDE_MM)
        runs = np.column_stack([starts[new], reached[np.roll(new, -1)]])
        heights = _heaviest(np.append(starts, ends), np.tile(seen, 2))
        run_ends = _heaviest(runs.ravel(), np.repeat(np.add.reduceat(seen, np.flatnonzero(new)), 2))
        step = max(_SLOPE_STEP_MM, np.ptp(runs, axis=1).sum() / 16)
        along = [
            np.linspace(a, b, int((b - a) / step) + 2)[1:-1] for a, b in runs[np.ptp(runs, axis=1) > step]
        ]
        return np.concatenate([heights, run_ends, *along])

    def cuts(self, heights: Floats) -> list[Geometry]:
        """For heights that come `twice`. The two of a pair differ only where a flat lies between them."""
        flat = (self._seen > 0.98 * self._areas) & (self._high - self._low < 2 * _BESIDE_MM)
        flats, sections = np.append(self._low[flat], self._mesh.bounds[:, 2]), []
        for z in heights[::2]:
            if np.abs(flats - z).min() < 2 * _BESIDE_MM:
                sections += [self.cut(z + _BESIDE_MM), self.cut(z - 1.5 * _BESIDE_MM)]
            else:
                sections += [self.cut(z)] * 2
        return sections

    def cut(self, z: float) -> Geometry:
        segments = self._segments(z)
        if len(segments) < 3:
            return NOTHING
        lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(segments)))
        lines = shapely.simplify(np.append(lines, _bridges(lines)), TRUE_MM, preserve_topology=False)
        faces = np.array(polygons(shapely.polygonize([shapely.union_all(lines)])))
        section = shapely.union_all([face for face in faces if self._inside(face, segments)])
        return shapely.MultiPolygon(polygons(section & self._window if self._window else section))

    def _segments(self, z: float) -> Floats:
        """(n, 2, 2). Seen from above they run counter-clockwise around the material."""
        corners = self._mesh.vertices[self._mesh.faces[(self._low <= z) & (self._high > z)]]
        above = corners[..., 2] > z
        rows, after = np.arange(len(corners)), np.roll(above, -1, axis=1)
        falls, rises = (above & ~after).argmax(axis=1), (~above & after).argmax(axis=1)
        # Always from an edge's lower end, so that both of its faces give the very same point.
        lower = np.stack([corners[rows, (falls + 1) % 3], corners[rows, rises]], axis=1)
        upper = np.stack([corners[rows, falls], corners[rows, (rises + 1) % 3]], axis=1)
        share = (z - lower[..., 2:]) / (upper - lower)[..., 2:]
        segments: Floats = (lower + share * (upper - lower))[..., :2]
        return segments[np.flatnonzero((segments[:, 0] != segments[:, 1]).any(axis=1))]

    def _inside(self, face: Polygon, segments: Floats) -> bool:
        a, b = np.moveaxis((segments - shapely.get_coordinates(face.point_on_surface())) @ [1, 1j], 1, 0)
        if self._wound:  # the winding number also copes with gaps, and with shells that overlap
            return bool(abs(np.angle(b * a.conj()).sum()) > np.pi)
        votes = 0
        for turn in np.exp(1j * np.array([0.3, 1.5, 2.8, 4.1, 5.3])):  # a ray may escape through a gap
            p, q = a * turn, b * turn
            crossing = ((p.imag > 0) != (q.imag > 0)) & (((q * p.conj()).imag > 0) == (q.imag > p.imag))
            votes += crossing.sum() % 2
        return votes > 2


def _heaviest(heights: Floats, weights: Floats) -> Floats:
    """All distinct heights if they are few, and else as many, spread by weight."""
    order = np.argsort(heights)
    heights, total = heights[order], np.cumsum(weights[order])
    distinct: Floats = heights[np.append(True, np.diff(heights.round(3)) > 0)]
    if len(distinct) <= _MOST_LEVELS:
        return distinct
    # A few large flats must not use up the levels.
    shares = np.diff(total[np.append(np.diff(heights.round(3)) > 0, True)], prepend=0) ** 0.5
    marks = (np.arange(_MOST_LEVELS) + 0.5) / _MOST_LEVELS * shares.sum()
    return np.unique(distinct[np.searchsorted(np.cumsum(shares), marks)])


def _bridges(lines: np.ndarray) -> np.ndarray:
    """Where cracks or missing faces leave outlines open, join the loose ends, the nearest first."""
    ends = shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
    ends, counts = np.unique(ends, axis=0, return_counts=True)
    ends, bridges = ends[counts % 2 == 1], []
    while len(ends) > 1:
        near = KDTree(ends).query(ends, k=2)[1][:, 1]
        mutual = near[near] == np.arange(len(ends))
        mutual[[0, near[0]]] |= not mutual.any()  # ties
        bridges += [ends[[i, near[i]]] for i in np.flatnonzero(mutual) if i < near[i]]
        ends = ends[~mutual]
    return np.asarray(shapely.linestrings(np.reshape(bridges, (-1, 2, 2))))


def twice(levels: Floats) -> Floats:
    """The distinct levels from the top down, each once for just above it and once for just below."""
    kept = [levels.max()]
    for level in np.sort(levels)[::-1]:
        kept += [level] * bool(kept[-1] - level > _BESIDE_MM)
    return np.repeat(kept, 2)


def shadows(sections: list[Geometry]) -> list[Geometry]:
    """For each section, the union of it and all before it. One that adds nothing repeats the last object."""
    result, shadow, roomy = [], NOTHING, NOTHING
    for section in sections:
        if not (section.is_empty or roomy.covers(section)):
            # Closing takes out the hairline slits between outlines that nearly agree.
            roomy = (shadow | section).buffer(2 * TRUE_MM, join_style="mitre")
            shadow = roomy.buffer(-2 * TRUE_MM, join_style="mitre").simplify(TRUE_MM)
            shapely.prepare(roomy)
        result.append(shadow)
    return result
