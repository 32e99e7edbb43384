"""Putting a peg into one of a part's holes, for files that do not show the two assembled.

Millimetres; the peg is pushed along -z.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation
from shapely import Geometry, Polygon

from pegwise.cad.fit import LEAST_SIZE_MM, MOST_CLEARANCE_MM, MOST_SIZE_MM, WELD_MM, across, first_contact
from pegwise.cad.mesh import Floats, Mesh
from pegwise.cad.sections import Slicer, filled, openings, polygons, shadows, twice
from pegwise.core.cad import MAX_HOLES

_WALL_MM = 0.5  # an outline that holds over this height is a wall
_LEAD_MM = 2.5  # the peg's outline is taken this far from its tip, past the usual chamfer
_SLOPE_MM = 0.8  # a peg stays this far short of a sloping seat
_DEEPEST_MM = 40.0


class Stack:
    """A whole part's shadows as the other part sees them, from the top down."""

    def __init__(self, mesh: Mesh, *, peg: bool) -> None:
        self.mesh, slicer, (low, high) = mesh, Slicer(mesh.welded(WELD_MM)), mesh.bounds[:, 2]
        self.lead_mm = low + min(_LEAD_MM, (high - low) / 3)
        self.heights = twice(np.append(slicer.levels(low, high), [low, high, self.lead_mm]))
        sections = slicer.cuts(self.heights)
        self.shadows = shadows(sections[::-1])[::-1] if peg else shadows(sections)

    @cached_property
    def lead(self) -> Geometry:
        return self.shadows[int(np.abs(self.heights - self.lead_mm).argmin())]


@dataclass
class Wall:
    outline: Polygon
    post: bool
    level: int  # the highest
    top_mm: float
    bottom_mm: float


@dataclass(frozen=True)
class Seat:
    gap_mm: float  # negative where the peg does not fit
    turn: Floats  # (3, 3) of the peg, before the shift
    shift: Floats  # (2,)
    wall: Wall


def find_sites(hole: Stack, peg: Stack) -> list[list[Wall]]:
    """Each hole as its walls, the narrowest first; for a collar, each post too. From left to right."""
    bore = max((opening.area for opening in openings(peg.lead)), default=0)
    walls: list[Wall] = []
    going: list[Wall] = []
    for level, (height, shadow) in enumerate(zip(hole.heights, hole.shadows, strict=True)):
        if level and shadow is not hole.shadows[level - 1]:
            posts = [post for post in polygons(filled(shadow)) if post.area < 1.5 * bore]
            tree, before, going = shapely.STRtree([wall.outline for wall in going]), going, []
            for outline, post in [*((o, False) for o in openings(shadow)), *((p, True) for p in posts)]:
                known = (before[index] for index in tree.query(outline, "intersects"))
                same = (w for w in known if w.post == post and abs(w.outline.area / outline.area - 1) < 0.1)
                if (wall := next(same, None)) is None:
                    walls.append(wall := Wall(outline, post, level, height, height))
                wall.outline, wall.level = outline, level  # the tightest place on a drafted wall
                going.append(wall)
        for wall in going:
            wall.bottom_mm = height
    walls = [wall for wall in walls if wall.top_mm - wall.bottom_mm >= _WALL_MM]
    sites: list[list[Wall]] = []
    for wall in sorted(walls, key=lambda wall: wall.outline.area)[: 4 * MAX_HOLES]:
        if LEAST_SIZE_MM / 2 <= across(wall.outline) <= MOST_SIZE_MM:
            middle = wall.outline.centroid
            if site := next((s for s in sites if s[0].outline.centroid.distance(middle) < 0.2), None):
                site.append(wall)
            else:
                sites.append([wall])
    return sorted(sites, key=lambda site: tuple(_middle(site[0].outline).round(1)))[:MAX_HOLES]


def _middle(shape: Geometry) -> Floats:
    return np.array(shape.centroid.coords[0])


def _placed(shape: Geometry, pose: Floats) -> Geometry:
    """`pose` is a turn about the origin in radians, then a shift."""
    turn = Rotation.from_euler("z", pose[0]).as_matrix()[:2, :2]
    return shapely.transform(shape, lambda xy: xy @ turn.T + pose[1:])


def _room(lead: Geometry, material: Geometry) -> float:
    return float(lead.distance(material) or -(lead & material).area)


def _seat(peg: Stack, hole: Stack, wall: Wall, prong: Polygon) -> Seat:
    lead, middle = shapely.transform(peg.lead, lambda xy: xy - _middle(prong)), _middle(wall.outline)
    material = hole.shadows[wall.level] & shapely.Point(middle).buffer(across(lead) + MOST_CLEARANCE_MM)
    rough = lead.simplify(0.01), material.simplify(0.01)

    def room(pose: Floats) -> float:
        return _room(_placed(lead, pose), material)

    turns = np.radians([0, 90, 180, 270, *range(0, 360, 2)])
    rooms = np.array([_room(_placed(rough[0], np.append(turn, middle)), rough[1]) for turn in turns])
    pose = np.append(turns[np.argmax(rooms > rooms.max() - 0.015)], middle)  # as drawn, if that is as good
    simplex = pose + np.vstack([np.zeros(3), np.diag([0.01, 0.05, 0.05])])
    options = {"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-5, "maxfev": 400}
    best = minimize(lambda pose: -room(pose), pose, method="Nelder-Mead", options=options)
    pose = best.x if -best.fun > room(pose) + 0.002 else pose
    turn = Rotation.from_euler("z", pose[0]).as_matrix()
    return Seat(room(pose), turn, pose[1:] - turn[:2, :2] @ _middle(prong), wall)


def _mates(peg: Stack, wall: Wall) -> list[Polygon]:
    """The outlines at the peg's tip that might go with this wall, the likeliest first."""
    outlines = openings(peg.lead) if wall.post else polygons(filled(peg.lead))
    return sorted(outlines, key=lambda outline: abs(outline.area - wall.outline.area))[:3]


def spare_mm(peg: Stack, wall: Wall) -> float:
    """Roughly the clearance, by areas alone."""
    spares = [
        (wall.outline.area - mate.area) / mate.length * (-2 if wall.post else 2) for mate in _mates(peg, wall)
    ]
    return spares[0] if spares else -np.inf


def best_seat(peg: Stack, hole: Stack, site: list[Wall]) -> Seat | None:
    """In the narrowest wall that takes the peg, or else in the one that comes nearest."""
    best = None
    for wall in sorted(site, key=lambda wall: (spare_mm(peg, wall) <= 0, abs(spare_mm(peg, wall)))):
        for mate in _mates(peg, wall):
            seat = _seat(peg, hole, wall, mate)
            if seat.gap_mm > 0:
                return seat
            best = best or seat
    return best


def seated(peg: Stack, hole: Stack, seat: Seat) -> Mesh:
    """The peg pushed home: to its stop, or through an open hole as far as leaves something to hold."""
    (tip, top), wall = peg.mesh.bounds[:, 2], seat.wall
    pose = np.append(np.arctan2(seat.turn[1, 0], seat.turn[0, 0]), seat.shift)
    moved = {id(shadow): _placed(shadow, pose) for shadow in peg.shadows}
    depth = min(wall.top_mm - wall.bottom_mm, 0.6 * (top - tip))
    if seat.gap_mm > 0:
        drop, flat = first_contact(
            hole.heights, hole.shadows, peg.heights, [moved[id(s)] for s in peg.shadows]
        )
        stop = wall.top_mm - (tip - drop)
        if stop < top - tip or (wall.post and np.isfinite(stop)):
            depth = stop - (0 if flat else _SLOPE_MM)
    return peg.mesh.moved([*seat.shift, wall.top_mm - min(depth, _DEEPEST_MM) - tip], seat.turn)
