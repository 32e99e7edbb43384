"""The phases of one insertion, whatever steers it. Metres, base frame.

Position control in x and y and a constant force in z while searching; compliance once the peg enters;
seated by depth and force together.
"""

from typing import Literal, NamedTuple

import numpy as np

from pegwise.cell.interface import Floats, Observation, Sample, Setpoint
from pegwise.cell.poses import matrix, vector
from pegwise.core.results import Failure, Phase
from pegwise.skills.driver import UP, hybrid, turn_from, turned
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.fingertips import Fingertips, Touch

TOUCH_N = 1.2
SEARCH_SPEED_M_S = 0.005
REACH_M = 0.00045
"""How far past a surface the tool aims. The controller's gain then makes it arrive at about 5 mm/s."""

_SEARCH_N, _INSERT_N, _UNJAM_N, _SEATED_N = 4.0, 10.0, 16.0, 2.5
_ENTERED_M = 0.0002
_SEAT_TOLERANCE_M = 0.0004
_OVERTRAVEL_M = 0.002
_ROAM_M = 0.015  # from the start, in x and y, whatever the steering asks for
_STALL_S, _BLOCKED_S = 0.3, 2.0
_LONGEST_STEP_S = 0.1
_MOST_SLIDE_M = 0.002
_BINDING_N_M = np.array([0.08, 0.08, 0.03])  # smaller moments come of the walls' friction
_EASE_RAD_N_M, _EASE_STEP_RAD = 0.02, 0.004  # in one decision
_MOST_EASE_RAD = np.radians(2.5)


class Aim(NamedTuple):
    """Where the steering wants the tool next. A height below the surface presses on it."""

    goal_m: Floats
    speed_m_s: float
    turn_rad: float = 0.0  # about the peg, from the taught rotation


class Insertion:
    def __init__(
        self, fit: Fit, speed_m_s: float, touch: Touch | None = None, *, eases: bool = False
    ) -> None:
        self.fit, self.speed_m_s = fit, speed_m_s
        self.phase: Phase = "approach"
        self.outcome: Failure | Literal["seated"] | None = None
        self.surface_m = fit.mouth_m[2]
        """The taught height, until this piece's own is felt."""
        self._give = 1 / np.array([fit.sideways_n_m, fit.sideways_n_m, fit.axial_n_m])
        self._taught = self._rotation = np.array(fit.rotation)
        self.turn_rad = 0.0
        """The tool's, about the peg, from the taught rotation."""
        self._deepest_m = self._progress_s = self._stalled_s = self._observed_s = 0.0
        self._snags = 0
        self._start_m: Floats | None = None
        self.tool_m = self.tip_m = self.force_n = self._moments_n_m = self._eased_rad = np.zeros(3)
        self._fingertips, self._eases = touch and Fingertips(touch), eases
        self.slid_m = np.zeros(3)
        """How far the peg has slid in the fingers during this trial, if they can feel that."""

    def tip(self, sample: Sample) -> Floats:
        """The tool point, less what the grasp has given way and the peg has slid up."""
        tip: Floats = sample.pose[:3] + sample.wrench[:3] * self._give + self.slid_m * UP
        return tip

    @property
    def depth_m(self) -> float:
        return float(self.surface_m - self.tip_m[2])

    @property
    def steered(self) -> bool:
        return self.phase in ("approach", "search")

    def observe(self, observation: Observation) -> None:
        sample, now_s = observation.arm, observation.time_s
        self._moments_n_m = np.mean([each.wrench[3:] for each in observation.samples[0][-3:]], axis=0)
        if fingertips := self._fingertips:
            fingertips.observe(observation)
            self.slid_m = fingertips.slid_m
            if fingertips.moments_n_m is not None:
                self._moments_n_m = np.append(fingertips.moments_n_m[:2], self._moments_n_m[2])
        self.tool_m, self.tip_m, self.force_n = sample.pose[:3], self.tip(sample), sample.wrench[:3]
        self.turn_rad = turn_from(self._taught, sample.pose[3:])
        # A real cell's step lasts longer while a late sensor holds the arm, which is no stall of the peg.
        self._progress_s += max(0.0, now_s - self._observed_s - _LONGEST_STEP_S)
        self._observed_s = now_s
        pressed = self.force_n[2] > TOUCH_N
        if np.linalg.norm(self.slid_m) > _MOST_SLIDE_M:
            self.outcome = "slipped"
            return
        if self.steered:
            walled = np.hypot(*self.force_n[:2]) > 3 + 0.5 * max(self.force_n[2], 0)  # more than friction
            self._snags = self._snags + 1 if walled else 0
            if self.depth_m > _ENTERED_M:
                self.phase, self._deepest_m = "insert", self.depth_m
                self._progress_s, self._stalled_s, self._eased_rad = now_s, 0.0, np.zeros(3)
                if self.fit.play_rad is not None:
                    self._rotation = turned(self._taught, self.turn_rad)  # the angle that let it in
            elif pressed:
                if self.depth_m < -_ENTERED_M:
                    self.surface_m = self.tip_m[2]  # this piece stands higher than the taught one
                self.phase = "search"
            return
        if self.depth_m > self._deepest_m + 0.0001:
            self._deepest_m, self._progress_s = self.depth_m, now_s
        self._stalled_s = now_s - self._progress_s
        if self.depth_m > self.fit.depth_m - _SEAT_TOLERANCE_M and self.force_n[2] > _SEATED_N:
            self.phase, self.outcome = "seated", "seated"
        elif self.depth_m > self.fit.depth_m + _OVERTRAVEL_M:
            self.outcome = "not_seated"
        elif self._stalled_s > _STALL_S and self.depth_m < min(0.002, self.fit.depth_m / 2):
            self.phase, self.surface_m = (
                "search",
                self.tip_m[2],
            )  # that was this piece's surface, not its hole
        elif self._stalled_s > _BLOCKED_S:
            self.outcome = "blocked"

    def search(self, aim: Aim) -> Setpoint:
        if self._start_m is None:
            self._start_m = self.tool_m[:2]
        goal = aim.goal_m.copy()
        goal[:2] = goal[:2].clip(self._start_m - _ROAM_M, self._start_m + _ROAM_M)
        surface_m = self.surface_m - self.slid_m[2]  # for the tool
        goal[2] = max(goal[2], surface_m - REACH_M - _SEARCH_N * self._give[2] * (self.phase == "search"))
        if self._snags >= 2:  # a corner of the peg has dipped into the mouth and caught: hop over the edge
            goal[2] = max(goal[2], surface_m + 0.0002)
        self._rotation = turned(self._taught, aim.turn_rad)
        lifting = goal[2] > self.tool_m[2]
        push = None if lifting else -_SEARCH_N * UP
        return hybrid(goal, self._rotation, min(aim.speed_m_s, self.speed_m_s), push)

    def insert(self) -> Setpoint:
        stalled = self._stalled_s > 2 * _STALL_S
        push_n = _UNJAM_N if stalled else _INSERT_N
        bottom_m = min(self.surface_m - self.fit.depth_m - self.slid_m[2], self.tool_m[2]) - REACH_M
        goal = np.append(self.tool_m[:2], bottom_m)
        rotation = self._eased() if self._eases else self._rotation
        return hybrid(goal, rotation, self.speed_m_s, -push_n * UP, floating=True)

    def _eased(self) -> Floats:
        """A peg that lies askew binds between its tip and the rim. Turning with that moment frees it."""
        binding_n_m = self._moments_n_m - self._moments_n_m.clip(-_BINDING_N_M, _BINDING_N_M)
        eased_rad = self._eased_rad + (_EASE_RAD_N_M * binding_n_m).clip(-_EASE_STEP_RAD, _EASE_STEP_RAD)
        self._eased_rad = eased_rad * _MOST_EASE_RAD / max(float(np.linalg.norm(eased_rad)), _MOST_EASE_RAD)
        return vector(matrix(self._eased_rad) @ matrix(self._rotation))
