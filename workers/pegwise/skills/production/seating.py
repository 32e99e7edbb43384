"""Whether a peg is truly seated, and where its hole's centre is. Metres, base frame.

The tool's pose cannot tell: a peg that slides up in the fingers lets the tool go as deep as a seated one.
"""

from collections.abc import Sequence

import numpy as np

from pegwise.cell.interface import Floats, Sample
from pegwise.core.evidence import CURVE_STEP_MM
from pegwise.skills.driver import UP
from pegwise.skills.production.moves import Moves, Routine
from pegwise.skills.seam.feel import Fit

FLOOR_TOLERANCE_M = 0.0004
_STEP_M = CURVE_STEP_MM / 1000
_CURVE_MARGIN_N, _MOST_STEPS_OVER = 2.5, 2
_FIRM_N, _FIRMER_N = 6.0, 3.0
_WALL_N = 1.2
_SPEED_M_S = 0.004
_LIFT_M = 0.0003


def give(fit: Fit) -> Floats:
    """m/N along x, y and z."""
    return np.array([1 / fit.sideways_n_m, 1 / fit.sideways_n_m, 1 / fit.axial_n_m])


def force_curve(samples: Sequence[Sample], surface_m: float, fit: Fit) -> Floats:
    """The mean axial force over each step of the last way down, from the mouth to just above the floor."""
    heights_m, forces_n = np.array([(sample.pose[2], sample.wrench[2]) for sample in samples]).T
    depths_m = surface_m - heights_m - forces_n / fit.axial_n_m
    last = np.arange(len(samples)) > max(np.flatnonzero(depths_m < 0), default=-1)
    count = max(1, int((fit.depth_m - FLOOR_TOLERANCE_M) / _STEP_M))
    steps = (depths_m[last] / _STEP_M).astype(int)
    sums, hits = (np.bincount(steps, weights, count)[:count] for weights in (forces_n[last], None))
    curve: Floats = sums / np.maximum(hits, 1)
    return curve


def too_hard(curve_n: Floats, taught_n: Sequence[float]) -> bool:
    """A brief snag is allowed. Resistance that lasts is a burr, the wrong peg, or one that slides."""
    return int((curve_n > np.array(taught_n) + _CURVE_MARGIN_N).sum()) > _MOST_STEPS_OVER


def feel_floor(moves: Moves, fit: Fit, last_n: float) -> Routine[float | None]:
    """The tip's height on a firm floor, which must bear more than the `last_n` that brought the peg there.

    None if it gives way. The peg is left all but free of load.
    """
    force_n = max(_FIRM_N, last_n + _FIRMER_N)
    floor = yield from moves.press(-UP, _LIFT_M + 3 * FLOOR_TOLERANCE_M, force_n, _SPEED_M_S, give(fit))
    if not floor.met:
        return None
    rest = moves.pose.copy()
    rest[2] = floor.tip_m[2]
    yield from moves.go(rest, 0.00012, bump_n=force_n + 10)
    return float(floor.tip_m[2])


def feel_centre(moves: Moves, fit: Fit) -> Routine[Floats | None]:
    """Just off the floor, halve a chord in x and one in y. Gives the tool's x and y, if there are walls."""
    centre = moves.pose.copy()
    centre[2] += moves.observation.arm.wrench[2] / fit.axial_n_m + _LIFT_M
    yield from moves.go(centre, 0.0002, bump_n=20)
    for axis in (0, 1):
        walls = []
        for sign in (1, -1):
            way = sign * np.eye(3)[axis]
            wall = yield from moves.press(way, fit.clearance_m + 0.001, _WALL_N, _SPEED_M_S, give(fit))
            if not wall.met:
                yield from moves.go(centre, 0.0001, bump_n=10)
                return None
            walls.append(wall.tip_m[axis])
        centre[axis] = np.mean(walls)
        yield from moves.go(centre, 0.00006, bump_n=10)
    return centre[:2]
