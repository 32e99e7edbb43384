"""What turns the tool, so that a keyed peg lines up with its hole. Radians from the taught rotation."""

import numpy as np

from pegwise.cell.interface import Floats, Frame
from pegwise.skills.seam.angles import HoleAngle, PegAngle
from pegwise.skills.seam.edges import Edges
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.key import MOST_TURN_RAD
from pegwise.skills.seam.sight import Glance, Sight

_WIGGLE_RAD_S, _WIDEST_WIGGLE_RAD = 0.15, 0.2


class Aligner:
    def __init__(self, sight: Sight, section_mm: Floats, fit: Fit) -> None:
        self._sight, self._play_rad = sight, fit.play_rad or 0.0
        self.peg, self.hole = PegAngle(sight.window, section_mm, fit.axis), HoleAngle(sight.window)
        self._rounds = 0

    def begin(self, tool_rad: float) -> None:
        """The hole is expected to stand as the tool does at the start."""
        self.hole.begin(tool_rad)
        self.look_again(0)

    def look_again(self, rounds: int) -> None:
        """After this many searches that failed. In every other one, the fixture is not trusted."""
        self._rounds = rounds
        self.peg.begin()
        self.hole.begin(self.hole.expected_rad, trusted=rounds % 2 == 0)

    @property
    def goal_rad(self) -> float:
        return float(np.clip(self.hole.turn_rad - self.peg.turn_rad, -MOST_TURN_RAD, MOST_TURN_RAD))

    def glance(self, frame: Frame, height_mm: float, tool_rad: float) -> Glance | None:
        """A peg that proves to be turned otherwise than was thought is looked at once more."""
        for last in (False, True):
            self._sight.window, thought_rad = self.peg.window, self.peg.turn_rad
            glance = self._sight.glance(frame, height_mm, self.hole.turn_rad - tool_rad)
            if last or glance is None or self.peg.settled:
                break
            box = self.peg.box(frame.bounds)
            self.peg.add(Edges.of(frame.crop(box), box))
            self.peg.fit(glance.tip.place_mm)
            if abs(self.peg.turn_rad - thought_rad) < np.radians(2):
                break
        return glance

    def see_hole(self, glance: Glance, height_mm: float, tool_rad: float) -> None:
        hole_mm = np.append(glance.hole.place_mm, -height_mm)
        self.hole.see(Edges.of(glance.crop, glance.box), self.peg.window, hole_mm, tool_rad)

    def wiggle_rad(self, felt_s: float) -> float:
        """To and fro about the goal while the peg rests on the surface: as far as sight may err, and further
        each time that it fails."""
        spread_rad = np.hypot(self.peg.spread_rad, self.hole.spread_rad)
        reach_rad = min(max(2 * spread_rad, (0.5 + 0.5 * self._rounds) * self._play_rad), _WIDEST_WIGGLE_RAD)
        zigzag = np.arcsin(np.sin(felt_s * _WIGGLE_RAD_S / reach_rad * np.pi / 2)) * 2 / np.pi
        goal_rad = self.goal_rad + (-1) ** self._rounds * reach_rad * zigzag
        return float(np.clip(goal_rad, -MOST_TURN_RAD, MOST_TURN_RAD))
