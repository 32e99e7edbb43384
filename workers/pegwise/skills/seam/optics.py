"""A pinhole camera fitted to the peg's silhouette and to sightings of the hole. Millimetres and pixels."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from pegwise.cell.interface import Floats
from pegwise.skills.driver import UP
from pegwise.skills.seam.tip import Tip
from pegwise.skills.seam.window import inverse, transform

_ARC_POINTS = 24
_ROUND_MISS_PX = 1.0


class Optics(NamedTuple):
    """The tip is the origin. The optical axis is taken to pass through the picture's centre."""

    azimuth: float  # radians about the peg, of the side that the camera stands on
    tilt: float
    roll: float
    tip_x: float  # pixels
    tip_y: float
    px_per_mm: float  # at the tip
    widening: float  # 1000 / focal length in pixels
    radius_px: float  # half the peg's width, at the tip
    latency_s: float
    middle_x: float = 0.0  # the peg's middle from the tool's axis, which only a turning sweep can tell
    middle_y: float = 0.0

    @classmethod
    def guess(cls, tip: Tip, tilt: float, slim: float = 1.0) -> Self:
        """`slim` is the tip's depth along the view, over its width."""
        x, y = np.array(tip.lowest) + np.array(tip.up) * np.cos(tilt) * slim * tip.width_px / 2
        return cls(0.0, tilt, np.radians(tip.roll_deg), x, y, 10.0, 0.7, tip.width_px / 2, 0.05)

    @property
    def radius_mm(self) -> float:
        return self.radius_px / self.px_per_mm

    @property
    def middle_mm(self) -> Floats:
        return np.array([self.middle_x, self.middle_y])

    def matrix(self, centre_px: Floats) -> Floats:
        turn = Rotation.from_euler("ZXZ", [self.azimuth, self.tilt, self.roll]).as_matrix().T
        axes = self.px_per_mm * np.diag([1, -1, -self.widening / 1000]) @ turn
        matrix = np.column_stack([axes, [self.tip_x, self.tip_y, 1.0]])
        matrix[:2, :3] += np.outer(centre_px, axes[2])
        return matrix


class Silhouette:
    """The peg says much about the camera: its sides meet at the z axis's vanishing point, and a round tip's
    ellipse shows the tilt. That leaves sightings little more than scale, azimuth and latency to settle."""

    def __init__(self, tip: Tip, centre_px: Floats, axis: Floats = UP, *, keyed: bool = False) -> None:
        """`axis` is the peg's, in the base frame."""
        self.centre_px, self._axis, self._keyed = centre_px, axis, keyed
        outline = np.array(tip.silhouette)
        self.sides = np.array(
            [np.cross([*near, 1], [*far, 1]) for near, far in (outline[[1, 0]], outline[[-2, -1]])]
        )
        self.edge_px = outline[2:-2]
        low = self.edge_px[(self.edge_px - tip.lowest) @ tip.up < np.subtract(tip.left, tip.lowest) @ tip.up]
        arc = low if len(low) > 4 else self.edge_px
        self._arc = arc[np.linspace(0, len(arc) - 1, _ARC_POINTS).round().astype(int)]
        self._lowest = np.array([tip.lowest])
        self.round, self.slim = True, 1.0
        self.optics = self.fit(Optics.guess(tip, np.radians(45)))
        misses = abs(self._arc_misses(self.optics, self._arc))
        arched = np.percentile(misses, 85) < _ROUND_MISS_PX and 0.15 < self.optics.tilt < 1.3
        self.round = bool(arched and not keyed and not tip.gaps)

    def on_tip_plane(self, optics: Optics, pixels: Floats) -> Floats:
        return transform(inverse(optics.matrix(self.centre_px)[:, [0, 1, 3]]), pixels)

    def _arc_misses(self, optics: Optics, pixels: Floats) -> Floats:
        reach_mm = np.hypot(*(self.on_tip_plane(optics, pixels) - optics.middle_mm).T)
        misses: Floats = reach_mm * optics.px_per_mm - optics.radius_px
        return misses

    def _misses(self, optics: Optics, arc_weight: float) -> Floats:
        planes = self.sides @ optics.matrix(self.centre_px)
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        # Any other outline has no centre to go by: it is put half its depth behind the lowest point.
        tip = (
            arc_weight * self._arc_misses(optics, self._arc)
            if self.round
            else 0.2 * (self._arc_misses(optics, self._lowest) + (1 - self.slim) * optics.radius_px)
        )
        sides = 4 * (abs(planes @ [*optics.middle_mm, 0, 1]) * optics.px_per_mm - optics.radius_px)
        likely = [0.5 * (optics.widening - 0.7), *(0.1 * optics.middle_mm)]
        return np.concatenate([600 * planes[:, :3] @ self._axis, sides, tip, likely])

    def fit(
        self, start: Optics, sighted: Callable[[Optics], Floats] | None = None, tolerance_px: float = 1.0
    ) -> Optics:
        """`sighted` gives the sightings' misses in pixels. Those well past `tolerance_px` count little."""
        free = len(start) if self._keyed and sighted else len(start) - 2

        def misses(values: Floats) -> Floats:
            optics = Optics(*values)
            if sighted is None:  # what nothing else determines stays as it is
                return np.append(self._misses(optics, 0.6), 0.1 * (values - start[:free]))
            raw = sighted(optics)
            # A chamfer flattens the tip's ellipse, so sightings have more say on the tilt.
            return np.append(self._misses(optics, 0.15), raw / (1 + (raw / tolerance_px) ** 2) ** 0.4)

        scales = [0.02, 0.02, 0.02, 1, 1, 0.2, 0.1, 1, 0.01, 0.1, 0.1][:free]
        return Optics(
            *least_squares(misses, np.array(start[:free]), x_scale=scales, max_nfev=20, ftol=1e-5).x.tolist()
        )
