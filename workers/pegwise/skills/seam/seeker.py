"""The default steering: look on the way down, land on the likeliest place, then feel around it."""

from itertools import cycle

import numpy as np

from pegwise.cell.interface import WRIST, Floats, Frame, Observation, Pixels
from pegwise.skills.driver import PoseLog, spun, toward
from pegwise.skills.seam.aligner import Aligner
from pegwise.skills.seam.belief import LEAST_MASS, Belief, Estimate, Sighting, Sightings
from pegwise.skills.seam.insertion import SEARCH_SPEED_M_S, TOUCH_N, Aim, Insertion
from pegwise.skills.seam.landmarks import LandmarkSight
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.sight import Sight

_LOOK_MM = 2.5  # from this height the hole's near rim shows beneath an aligned peg
_HIGHEST_LOOK_MM = 8.0
_LOOK_S = 2.0  # after this long without a settled estimate, land anyway and let touch decide
_UNSURE_S = 1.5  # after this long without the hole in sight, move the peg and its shadow elsewhere
_VIEWPOINTS_MM = ((4.5, -1.0), (-4.5, -1.0), (0.0, -5.0), (4.0, 5.0), (-4.0, 5.0))  # right, and away
_FEEL_S = 2.5  # after this long on the surface, lift and look again
_RIM_MM = 0.7  # with this much of the hole in front of the tip, a frame should show it
_CONFIRMED_MM = 0.3
_MOST_SURPRISES = 3
_GRASP_SPREAD_MM = 0.03  # until the tip is seen
_SHARED_ERROR_MM = 0.04
_FRICTION_N = 1.2
_STRIDE_MM = 0.28


def _confirms(sighting: Sighting, believed: Estimate) -> bool:
    return bool(
        sighting.mass > LEAST_MASS and np.hypot(*(sighting.place_mm - believed.place_mm)) < _CONFIRMED_MM
    )


class Seeker:
    def __init__(self, recipe: Recipe) -> None:
        assert recipe.card.calibration is not None
        self._method, self._latency_s = recipe.card.method, recipe.card.calibration.latency_s
        self._window = recipe.card.calibration.window()
        self._capture_mm = 500 * recipe.card.fit.clearance_m
        self._drag_mm = 1000 * _FRICTION_N / recipe.card.fit.sideways_n_m
        fit, section_mm = recipe.card.fit, recipe.card.calibration.section_mm
        self._taught, self._play_rad = np.array(fit.rotation), fit.play_rad or np.inf
        self._key: Aligner | None = None
        self._sight: Sight | LandmarkSight
        if landmarks := recipe.card.calibration.landmarks:
            self._sight = LandmarkSight(self._window, landmarks)
        else:
            self._sight = Sight(self._window, recipe.weights)
            self._key = Aligner(self._sight, np.array(section_mm), fit) if section_mm else None
        self.seam_image: Pixels | None = None

    def begin(self, insertion: Insertion) -> None:
        self._origin_m = insertion.tool_m[:2]
        self._poses, self._belief = PoseLog(), Belief(self._capture_mm)
        self._tips = Sightings()
        if self._key:
            self._key.begin(insertion.turn_rad)
        self._shift = (np.zeros(2), np.full(2, _GRASP_SPREAD_MM))
        self._hole = self._belief.estimate()
        self._seen_s: float | None = None
        self._looking_s: float | None = None
        self._viewpoints = cycle(_VIEWPOINTS_MM)
        self._landed_s: float | None = None
        self._detour_mm: Floats | None = None
        self._heading = np.zeros(2)
        self._rounds = self._surprises = 0
        self._streak = 0  # frames in a row that confirmed the estimate; negative, that did not

    def _mm(self, place_m: Floats) -> Floats:
        return 1000 * (place_m[:2] - self._origin_m)

    @property
    def _goal_rad(self) -> float:
        return self._key.goal_rad if self._key else 0.0

    def _look(self, frame: Frame, insertion: Insertion) -> None:
        exposed_s = frame.time_s - self._latency_s
        tool_m, tool_rad = self._poses.at(exposed_s), float(self._poses.turn_at(exposed_s, self._taught))
        tool_mm, height_mm = self._mm(tool_m), 1000 * (tool_m[2] - insertion.surface_m)
        if height_mm > _HIGHEST_LOOK_MM:
            return
        key, slid_mm = self._key, spun(1000 * insertion.slid_m[:2], -tool_rad)
        measuring = key is not None and not key.peg.settled
        if not (
            glance := key.glance(frame, height_mm, tool_rad) if key else self._sight.glance(frame, height_mm)
        ):
            return
        self.seam_image = glance.image
        sighting = glance.hole._replace(place_mm=tool_mm + spun(glance.hole.place_mm, tool_rad))
        self._confirm(sighting, tool_mm, height_mm)
        self._belief.see(glance.heat, spun(self._window.to_mm.T, tool_rad).T, tool_mm, sighting)
        self._hole = self._belief.estimate()
        if key:
            if measuring and self._method.follow_tip:
                self._shift = key.peg.shift_mm - slid_mm, np.full(2, _GRASP_SPREAD_MM)
            if _confirms(sighting, self._hole):
                key.see_hole(glance, height_mm, tool_rad)
        elif self._method.follow_tip and height_mm > 0.1:  # on the surface, friction bends the grasp
            self._tips.add(glance.tip._replace(place_mm=glance.tip.place_mm - slid_mm))
            self._shift = self._tips.fuse(self._tips.usual_mm(), 0.5) or self._shift

    def _confirm(self, sighting: Sighting, tool_mm: Floats, height_mm: float) -> None:
        """A shadow can pass for the hole, but travels with the peg. Drop what frames stop showing."""
        believed, hidden = self._hole, self._window.hidden
        rim_mm = (height_mm * hidden - (believed.place_mm - tool_mm)) @ hidden / np.hypot(*hidden)
        if not believed.sure or rim_mm < _RIM_MM:
            return
        if _confirms(sighting, believed):
            self._streak = max(self._streak, 0) + 1
            return
        self._streak = min(self._streak, 0) - 1
        if self._streak <= -3 and self._surprises < _MOST_SURPRISES:
            self._forget_frames()
            self._streak, self._surprises = 0, self._surprises + 1

    def _forget_frames(self) -> None:
        self._belief.forget_frames()
        if self._key:
            self._key.look_again(self._rounds)

    def _estimate(self, insertion: Insertion) -> Estimate:
        """The hole, less how far the peg has shifted in the fingers."""
        hole, (shift_mm, spread_mm) = self._hole, self._shift
        place_mm = hole.place_mm - spun(shift_mm, self._goal_rad) - 1000 * insertion.slid_m[:2]
        return Estimate(place_mm, np.hypot(hole.spread_mm, spread_mm), hole.sure)

    def aim(self, observation: Observation, insertion: Insertion) -> Aim:
        now_s, frame = observation.time_s, observation.frames.get(WRIST)
        self._poses.add(observation)
        self.seam_image = None
        pressed = insertion.force_n[2] > TOUCH_N
        if frame and frame.time_s != self._seen_s and self._landed_s is None:
            self._seen_s = frame.time_s
            self._look(frame, insertion)
        if self._method.rule_out_touched:
            for sample in observation.samples[0][::2]:
                self._belief.touch(self._mm(insertion.tip(sample)) if sample.wrench[2] > TOUCH_N else None)
        estimate = self._estimate(insertion)
        if self._landed_s is None and pressed and self._detour_mm is None:
            self._landed_s = now_s
        if self._landed_s is not None and now_s > self._landed_s + _FEEL_S:
            self._look_again(estimate)
        if self._landed_s is None:
            return self._descend(estimate, insertion, now_s)
        return self._feel(estimate, insertion, now_s - self._landed_s)

    def _aside(self, right_mm: float, away_mm: float) -> Floats:
        """A shift along the base axes, given as the camera sees it."""
        shift_mm: Floats = self._window.to_mm @ np.array([right_mm, -away_mm]) / self._window.pixel_mm
        return shift_mm

    def _start_over(self, via_mm: Floats) -> None:
        self._forget_frames()
        self._hole, self._detour_mm = self._belief.estimate(), via_mm
        self._landed_s, self._surprises = None, 0

    def _look_again(self, failed: Estimate) -> None:
        """From another side each time. A place that has failed twice is given up."""
        self._rounds, self._tips = self._rounds + 1, Sightings()
        if self._rounds % 2 == 0:
            self._belief.doubt(failed.place_mm, 0.8)
        self._start_over(failed.place_mm + self._aside(1.5 * (-1) ** self._rounds, 1.5))

    def _descend(self, estimate: Estimate, insertion: Insertion, now_s: float) -> Aim:
        here = np.append(self._mm(insertion.tool_m), 1000 * (insertion.tool_m[2] - insertion.surface_m))
        waiting = self._seen_s is None or here[2] > _HIGHEST_LOOK_MM
        if waiting or self._detour_mm is not None or self._looking_s is None:
            self._looking_s = now_s
        elif not estimate.sure and now_s > self._looking_s + _UNSURE_S:
            self._start_over(self._aside(*next(self._viewpoints)))
        patient = now_s < self._looking_s + _LOOK_S
        if self._detour_mm is not None:
            goal = np.append(self._detour_mm, _LOOK_MM)
            if np.linalg.norm(goal - here) < 0.5:
                self._detour_mm = None
        elif waiting:
            goal = np.append(here[:2], min(here[2], _LOOK_MM))
        elif not estimate.sure or (patient and self._surprises and self._streak < 5):
            goal = np.append(estimate.place_mm, _LOOK_MM)
        elif patient and estimate.spread_mm.max() > max(0.6 * self._capture_mm, 0.04):
            goal = np.append(estimate.place_mm, min(here[2], 1.2))
        else:
            # Come in on a slope that ends just above the mouth, so as not to drag the peg over the surface.
            slack_mm = max(0.7 * self._capture_mm, 0.05) + 0.45 * max(here[2], 0)
            slack_rad = 0.4 * self._play_rad + 0.03 * max(here[2], 0)
            aside, askew = np.hypot(*(estimate.place_mm - here[:2])), abs(self._goal_rad - insertion.turn_rad)
            goal = np.append(estimate.place_mm, 0.15 if aside > slack_mm or askew > slack_rad else -1.0)
        goal_m = insertion.tool_m + (goal - here) / 1000
        ahead_m = toward(insertion.tool_m, goal_m, insertion.speed_m_s)
        if goal[2] < 0:  # the last of the way down: finish the sideways move first
            ahead_m[:2] = goal_m[:2]
        return Aim(ahead_m, insertion.speed_m_s, self._goal_rad)

    def _feel(self, estimate: Estimate, insertion: Insertion, felt_s: float) -> Aim:
        tip_mm = self._mm(insertion.tip_m)
        spot_mm = estimate.place_mm
        if self._method.rule_out_touched:
            spot_mm = self._belief.next_spot(
                spot_mm, np.hypot(2 * estimate.spread_mm, _SHARED_ERROR_MM), tip_mm, self._heading
            )
        way = spot_mm - tip_mm
        # Friction keeps the peg behind the tool, so the tool aims past the spot, and by a stride more
        # to keep its speed: creeping up on each spot is four times slower than sweeping through it.
        self._heading = way / max(float(np.hypot(*way)), 1e-6)
        goal_mm = spot_mm + self._heading * (self._drag_mm + _STRIDE_MM)
        turn_rad = self._key.wiggle_rad(felt_s) if self._key else 0.0
        return Aim(np.append(self._origin_m + goal_mm / 1000, -np.inf), SEARCH_SPEED_M_S, turn_rad)
