"""A part's set-up as tool poses, and the ways between them. Metres, base frame."""

import math
from itertools import pairwise

import numpy as np
from shapely import MultiPoint, Point

from pegwise.cell.interface import Floats
from pegwise.cell.poses import heading, stepped
from pegwise.core.errors import BadInput
from pegwise.core.part_setup import PartSetup, Spot

_NEAR_M = 0.03


class Route:
    """The tool leans everywhere as it did in Teach, which left it at `rotation`."""

    def __init__(self, setup: PartSetup, rotation: Floats) -> None:
        self._setup, self._rotation = setup, rotation
        self.via = [self.pose(spot) for spot in setup.via]

    def pose(self, spot: Spot) -> Floats:
        turn = 0.0 if spot.turn_deg is None else math.radians(spot.turn_deg) - heading(self._rotation)
        place = np.concatenate([np.array(spot.tip_mm) / 1000, self._rotation])
        return stepped(place, np.array([0, 0, 0, 0, 0, turn]))

    def above(self, spot: Spot) -> Floats:
        return self.pose(spot.raised(self._setup.clear_mm))

    def over_reject(self) -> Floats:
        """As high as the way over the pegs that wait."""
        pose = self.pose(self._setup.reject)
        pose[2] = max(pose[2], self.above(self._setup.pick)[2])
        return pose

    def home_from(self, pose: Floats) -> tuple[float, list[Floats]]:
        """From wherever a job was cut short: the height to rise to, and then the via points on the way back.

        From far off the taught ways, nobody has checked what lies between.
        """
        setup, here = self._setup, Point(pose[:2])
        line = [self.above(setup.pick), *self.via]
        feeder = [self.above(spot) for spot in setup.corners]
        legs = [(0, [*feeder, self.over_reject()])]
        if self.via:
            legs += [(0, [*feeder, line[1]])]
            legs += [(passed, list(ends)) for passed, ends in enumerate(pairwise(line[1:]), 1)]
        for hole in setup.holes:
            legs.append((len(self.via), [*(self.via[-1:] or feeder), self.above(hole)]))

        def distance(ends: list[Floats]) -> float:
            return float(MultiPoint([end[:2] for end in ends]).convex_hull.distance(here))

        passed, ends = min(legs, key=lambda leg: distance(leg[1]))
        if (away_m := distance(ends)) > _NEAR_M:
            raise BadInput(
                f"The tool is {1000 * away_m:.0f} mm from the ways of this part's set-up. "
                "Jog it over the pick pose, then start again."
            )
        return max(pose[2], *(end[2] for end in ends)), self.via[:passed][::-1]
