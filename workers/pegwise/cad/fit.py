"""How two parts in their assembled pose fit. Millimetres; the peg is pushed along -z.

A straight push meets only what each part shows to the other. So a part is a stack of shadows: at each
height, all of the hole's part above it, or all of the peg below it. That fills in cross holes and cavities.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, Polygon

from pegwise.cad.mesh import Floats, Mesh
from pegwise.cad.sections import Slicer, filled, polygons, shadows, twice
from pegwise.core.errors import BadInput
from pegwise.core.scene import PartSpec

LEAST_CLEARANCE_MM, MOST_CLEARANCE_MM = 0.02, 4.0
LEAST_SIZE_MM, MOST_SIZE_MM = 1.5, 60.0
AROUND_MM = 32.0
"""The hole's part is kept as far as this from the peg."""
_LIFT_MM = 0.02  # parts that rest on each other overlap by their files' rounding
_SEAT_MM = 0.5  # a countersunk head touches its seat, and its clearance is measured this far short of that
_BEYOND_MM = 5.0
_OVERTRAVEL_MM = 3.0  # a stop within this of the assembled pose is where the peg is meant to go
_DEEPEST_MM = 45.0
WELD_MM = 0.002


class NotAssembled(BadInput):
    """The peg is not in the hole."""


class Interference(BadInput):
    """The parts overlap a little, which no other axis would cure."""


@dataclass(frozen=True, eq=False)
class Fit:
    """In the frame of the hole's mouth, whose origin is on the middle of the mating outline."""

    origin: Floats  # (3,) of that frame, in the meshes' own
    heights: Floats  # (n,) from the top down, each twice: a flat makes a shadow jump
    hole: list[Geometry]
    peg: list[Geometry]  # a hair short of assembled
    tip_mm: float  # the height of the tip among those
    outline: Polygon  # the convex hull of the peg's mating end
    clearance_mm: float
    depth_mm: float  # of the tip, assembled
    measured_at_mm: float  # the tip's depth when the clearance was measured
    stop_mm: float  # the tip's depth when the peg can go no farther; infinite in an open hole
    lead_in_mm: float  # how much farther off than half the clearance chamfers still catch the peg

    @property
    def size_mm(self) -> float:
        return across(self.outline)

    @property
    def reach_mm(self) -> float:
        """From the axis to just past the mating walls."""
        return self.size_mm / 2 + self.clearance_mm + self.lead_in_mm + 1

    @property
    def mouth(self) -> int:
        """The level just below the mouth."""
        return int(np.flatnonzero(self.heights > -1e-6)[-1])

    @property
    def deepest_mm(self) -> float:
        return min(self.stop_mm, self.depth_mm + _OVERTRAVEL_MM)

    def depths_mm(self, asked_mm: float | None) -> tuple[float, float]:
        """The depth that counts as seated, and that at which the part or the fixture stops the peg."""
        floor = min(self.stop_mm if self.stop_mm == self.deepest_mm else self.depth_mm, _DEEPEST_MM)
        if asked_mm is None:
            return round(min(PartSpec().depth_mm, self.depth_mm, floor - min(1, floor / 10)), 2), floor
        if asked_mm > self.deepest_mm + 0.05:
            raise BadInput(f"depth_mm is {asked_mm:g}, but the peg goes only {floor:.2f} mm past the mouth")
        if asked_mm > floor - 0.3:
            floor = min(asked_mm + 1, self.stop_mm)
        return min(asked_mm, floor - 0.1), floor


def across(shape: Geometry) -> float:
    return 2 * float(shapely.minimum_bounding_radius(shape))


def _gaps(holes: list[Geometry], pegs: list[Geometry]) -> Floats:
    pairs = {(id(a), id(b)): (a, b) for a, b in zip(holes, pegs, strict=True)}
    gaps = {key: np.inf if a.is_empty or b.is_empty else a.distance(b) for key, (a, b) in pairs.items()}
    return np.array([gaps[id(a), id(b)] for a, b in zip(holes, pegs, strict=True)])


def _overlap_mm(holes: list[Geometry], pegs: list[Geometry]) -> float:
    """The greatest thickness of what the two have in common, to a few percent."""
    pairs = {(id(a), id(b)): (a, b) for a, b in zip(holes, pegs, strict=True) if a.intersects(b)}
    common, thickness = [a & b for a, b in pairs.values()], 0.0
    for step in 2.0 ** np.arange(4, -10, -1):
        if left := [c for c in common if not c.buffer(-(thickness + step) / 2, quad_segs=2).is_empty]:
            common, thickness = left, thickness + step
    return thickness


def raised(heights: Floats, pegs: list[Geometry], by_mm: float) -> list[Geometry]:
    """The peg's shadows at the same heights, once it is raised. Between two, the smaller stands."""
    below = np.searchsorted(-heights, by_mm - heights)
    return [pegs[index] if index < len(pegs) else Polygon() for index in below]


def _refuse(holes: list[Geometry], pegs: list[Geometry], swept_mm: float, gap_mm: float) -> BadInput:
    """`holes` and `pegs` are the sections themselves."""
    if (overlap_mm := _overlap_mm(holes, pegs)) > 1:
        return NotAssembled(
            f"the parts run into each other by {overlap_mm:.1f} mm, so they are not in their assembled pose "
            "or are an interference fit. Check the pose, the insertion axis and the hole"
        )
    if overlap_mm >= 0.01:
        return Interference(
            f"this is an interference fit: the peg overlaps the hole's wall by {overlap_mm:.2f} mm. "
            "Pegwise inserts only parts with clearance"
        )
    if _gaps(holes, pegs).min() > MOST_CLEARANCE_MM / 2:
        return NotAssembled("the peg lies under the part, not in a hole. The files must show them assembled")
    if swept_mm >= 0.01:
        return BadInput(
            f"the parts cannot be assembled by a straight push: an undercut of {swept_mm:.2f} mm is in the "
            "way, as on a snap, a thread or a bayonet. Check the insertion axis"
        )
    return BadInput(
        f"the clearance is {2 * gap_mm:.3f} mm, which is an interference or line-to-line fit; the least is "
        f"{LEAST_CLEARANCE_MM} mm. Draw the parts at their real sizes, with the peg centred"
    )


def _is_guided(holes: list[Geometry], pegs: list[Geometry], gaps: Floats) -> bool:
    """Walls stand on two opposite sides of the peg, at least."""
    near = {(id(a), id(b)): (a, b) for a, b, gap in zip(holes, pegs, gaps, strict=True) if gap < 3}
    ways = np.exp(1j * np.pi / 4 * np.arange(8)).view(float).reshape(8, 2)

    def meets(shift: Floats) -> bool:
        return any(a.intersects(shapely.transform(b, lambda xy: xy + shift)) for a, b in near.values())

    blocked = np.array([any(meets(far * way) for far in gaps.min() + np.array([1, 2.5, 5])) for way in ways])
    return bool((blocked[:4] & blocked[4:]).any())


def _mouth(holes: list[Geometry], pegs: list[Geometry], gaps: Floats) -> int:
    """The highest level that guides the peg: close to it, or around it like a chamfer or a counterbore."""
    close = gaps <= gaps.min() + 2
    return next(
        index
        for index, (hole, peg) in enumerate(zip(holes, pegs, strict=True))
        if close[index] or (gaps[index] <= 8 and (filled(hole).covers(peg) or filled(peg).covers(hole)))
    )


def first_contact(
    hole_heights: Floats, holes: list[Geometry], peg_heights: Floats, pegs: list[Geometry]
) -> tuple[float, bool]:
    """How far the peg can go on before it rests on something, and whether it is flat on flat.

    On slopes the answer may be too great by the spacing of the levels.
    """
    drop, flat, level = np.inf, False, len(pegs) - 1
    for index in reversed(range(len(holes))):  # ever smaller shadows, which meet the peg ever higher
        while level >= 0 and not holes[index].intersects(pegs[level]):
            level -= 1
        if level >= 0 and peg_heights[level] - hole_heights[index] <= drop:
            drop, flat = peg_heights[level] - hole_heights[index], index % 2 == 1 and level % 2 == 0
    return float(drop), flat


def _lead_in_mm(heights: Floats, holes: list[Geometry], pegs: list[Geometry], gap_mm: float) -> float:
    """By how much slopes, and not ledges, narrow the gap that the tip finds at the mouth."""
    count = sum(not peg.is_empty for peg in pegs)
    holes, pegs, sloped = holes[:count], pegs[:count], np.diff(heights[:count]) < 0
    to_tip, to_mouth = _gaps(holes, pegs[-1:] * count), _gaps(holes[:1] * count, pegs)
    slopes = np.abs(np.diff(to_tip)[sloped]).sum() + np.abs(np.diff(to_mouth)[sloped]).sum()
    return float(np.clip(to_tip[0] - gap_mm, 0, slopes))


def measure(peg: Mesh, hole: Mesh) -> Fit:
    start = np.append(peg.bounds[:, :2].mean(axis=0), peg.bounds[0, 2])  # small numbers from here on
    peg, hole = (
        peg.moved(-start).welded(WELD_MM).moved([0, 0, _LIFT_MM]),
        hole.moved(-start).welded(WELD_MM),
    )
    if not (len(peg.faces) and len(hole.faces)) or hole.bounds[1, 2] <= _LIFT_MM:
        raise NotAssembled("the peg is not in the hole. The files must show the parts assembled")
    window = shapely.box(*(peg.bounds[0, :2] - AROUND_MM), *(peg.bounds[1, :2] + AROUND_MM))
    pegs, holes = Slicer(peg), Slicer(hole, window)
    top = hole.bounds[1, 2]
    ends = [-_BEYOND_MM, _LIFT_MM, top, top + _BEYOND_MM, *hole.bounds[:, 2].clip(-_BEYOND_MM)]
    levels = np.concatenate([ends, holes.levels(-_BEYOND_MM, top), pegs.levels(0, top + _BEYOND_MM)])
    heights = twice(levels)
    hole_cuts, peg_cuts = holes.cuts(heights), pegs.cuts(heights)
    hole_stack, peg_stack = shadows(hole_cuts), shadows(peg_cuts[::-1])[::-1]

    gaps, lift_mm = _gaps(hole_stack, peg_stack), _LIFT_MM
    if gaps.min() > MOST_CLEARANCE_MM / 2 + 0.001:
        apart = f": the clearance would be {2 * gaps.min():.1f} mm" if np.isfinite(gaps.min()) else ""
        raise NotAssembled(
            f"the peg is not in a hole that fits it{apart}. The files must show the parts assembled, with "
            f"at most {MOST_CLEARANCE_MM:g} mm of clearance. Check the unit and the axis"
        )
    gap_mm = float(gaps.min())
    if gap_mm < 2 * _LIFT_MM:
        swept_mm = _overlap_mm(hole_stack, peg_stack)
        short_mm = float(_gaps(hole_stack, raised(heights, peg_stack, _SEAT_MM)).min())
        if swept_mm < 0.05 and gap_mm + _LIFT_MM < short_mm <= MOST_CLEARANCE_MM / 2:
            gap_mm, lift_mm = short_mm, _SEAT_MM
        elif 2 * gap_mm < LEAST_CLEARANCE_MM - 0.004:
            raise _refuse(hole_cuts, peg_cuts, swept_mm, gap_mm)

    if not _is_guided(hole_stack, peg_stack, gaps):
        raise NotAssembled("the peg lies beside the part, not in a hole. The files must show them assembled")
    mouth = _mouth(hole_stack, peg_stack, gaps)
    near = hole_stack[mouth].buffer(gaps[mouth] + 2)
    outline = shapely.MultiPolygon([p for p in polygons(peg_stack[mouth]) if p.intersects(near)]).convex_hull
    if not LEAST_SIZE_MM <= across(outline) <= MOST_SIZE_MM:
        raise BadInput(
            f"the peg's mating end is {across(outline):.3g} mm across, and must be {LEAST_SIZE_MM:g} to "
            f"{MOST_SIZE_MM:g} mm. Check the unit"
        )
    origin = np.array([*outline.centroid.coords[0], heights[mouth]])
    stacked = {id(shape): shape for shape in [*hole_stack, *peg_stack, outline]}
    moved = {key: shapely.transform(shape, lambda xy: xy - origin[:2]) for key, shape in stacked.items()}
    depth_mm = float(origin[2])
    return Fit(
        origin=start + origin,
        heights=heights - depth_mm,
        hole=[moved[id(shape)] for shape in hole_stack],
        peg=[moved[id(shape)] for shape in peg_stack],
        tip_mm=_LIFT_MM - depth_mm,
        outline=moved[id(outline)],
        clearance_mm=2 * gap_mm,
        depth_mm=depth_mm,
        measured_at_mm=depth_mm - lift_mm,
        stop_mm=depth_mm - _LIFT_MM + max(first_contact(heights, hole_stack, heights, peg_stack)[0], 0),
        lead_in_mm=_lead_in_mm(heights[mouth:], hole_stack[mouth:], peg_stack[mouth:], gap_mm),
    )
