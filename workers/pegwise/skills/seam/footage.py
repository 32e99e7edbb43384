"""The frames of a teaching sweep, labelled by the robot's poses. Millimetres, along the base axes."""

from dataclasses import dataclass

import numpy as np

from pegwise.cell.interface import Box, Floats, Pixels
from pegwise.skills.driver import PoseLog, spun
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.lessons import Examples
from pegwise.skills.seam.window import Window


@dataclass
class Footage:
    """The same box of each frame, and the tool's path. The axes turn with the tool, as the camera does."""

    box: Box
    centre_px: Floats  # of the whole picture
    poses: PoseLog
    fit: Fit
    crops: list[Pixels]
    arrivals_s: list[float]

    def turns_rad(self, latency_s: float) -> Floats:
        """(n,) the hole's turn about the peg, when each frame was exposed."""
        return -self.poses.turn_at(np.array(self.arrivals_s) - latency_s, np.array(self.fit.rotation))

    def holes_mm(self, latency_s: float) -> Floats:
        """(n, 3) the mouth's centre from the tip, when each frame was exposed."""
        holes_m = np.array(self.fit.mouth_m) - self.poses.at(np.array(self.arrivals_s) - latency_s)
        return spun(1000 * holes_m, self.turns_rad(latency_s))

    def examples(self, window: Window, latency_s: float, which: slice = slice(None)) -> Examples:
        labels = self.holes_mm(latency_s)[which], self.turns_rad(latency_s)[which]
        return Examples.of(
            (
                window.image(crop, self.box, -hole[2]),
                window.peg(-hole[2]),
                window.outline_at(turn_rad),
                window.to_px(hole[:2]),
            )
            for crop, hole, turn_rad in zip(self.crops[which], *labels, strict=True)
        )
