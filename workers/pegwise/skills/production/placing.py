"""One production trial: come down, match the light, touch the surface, insert, and verify the seat."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

import numpy as np

from pegwise.cell.interface import DECISION_S, WRIST, Floats, Frame, Limits, Observation, Pixels, Sample
from pegwise.cell.poses import between
from pegwise.core.errors import BadInput
from pegwise.core.evidence import Baseline, Evidence
from pegwise.core.part_setup import PartSetup
from pegwise.core.results import Failure
from pegwise.models.locator import Locator
from pegwise.skills.driver import UP, PoseLog
from pegwise.skills.production import light, seating
from pegwise.skills.production.aligned import Aligned
from pegwise.skills.production.labels import Approach, judge
from pegwise.skills.production.moves import Moves, Routine
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.trial import Decision

Outcome = Failure | Literal["seated"]

_LOOK_M, _START_M = 0.0035, 0.003  # above the surface
_OCCUPIED_M = 0.006  # whatever is met higher than this is no surface
_TOUCH_N, _TOUCH_M_S, _DRAG_N = 2.0, 0.005, 0.8
_ASIDE_M = 0.002
_TURNED_RAD = 0.02
_FRAME_STEP_M, _MOST_FRAMES = 0.0005, 16


class Choice:
    """A recipe that the cycle may use. Without a baseline, it is taken to fit any light."""

    def __init__(self, id: UUID, recipe: Recipe, baseline: Baseline | None, speed_m_s: float) -> None:
        card = recipe.card
        if card.calibration is None or card.tip is None:
            raise BadInput("Production needs a recipe of the default method. Teach the part with that.")
        self.id, self.fit, self.tip, self.baseline = id, card.fit, card.tip, baseline
        self.window, self.latency_s = card.calibration.window(), card.calibration.latency_s
        self.skill, self.encoder = SeamSkill(recipe, speed_m_s), Locator.of(recipe.weights)


class Placing:
    """A skill for `run_trial`, good for one attempt. It starts above the hole, and without a `mouth` pose it
    only records that the fingers are empty. `choices` begins with the recipe that fitted last."""

    decision_s, time_limit_s = DECISION_S, 180.0  # each stage has a limit of its own

    def __init__(
        self,
        choices: Sequence[Choice],
        setup: PartSetup,
        limits: Limits,
        mouth: Floats | None,
        top_m_s: float,
        evidence: Evidence,
    ) -> None:
        self.choice, self.evidence = choices[0], evidence
        self.outcome: Outcome | None = None
        self.approach: Approach | None = None
        self.centre_m: Floats | None = None
        """The tool's x and y that the labels take for the hole's centre."""
        self._choices, self._setup, self._limits, self._top_m_s = choices, setup, limits, top_m_s
        self._mouth = mouth
        self._samples: list[Sample] = []
        self._frames: list[tuple[float, Pixels, Floats]] = []

    def begin(self, observation: Observation) -> None:
        self._moves = Moves(self._limits, observation, "approach", self._top_m_s)
        self._routine: Routine[Outcome] | None = None

    def decide(self, observation: Observation) -> Decision:
        try:
            if self._routine is None:
                self._routine = self._place()
                return next(self._routine)
            return self._routine.send(observation)
        except StopIteration as end:
            self.outcome, moves = end.value, self._moves
        phase = "seated" if self.outcome == "seated" else moves.phase
        return Decision([None], phase, moves.surface_m - float(moves.pose[2]), self.outcome)

    def _place(self) -> Routine[Outcome]:
        moves, mouth = self._moves, self._mouth
        if mouth is None:
            return "no_peg"
        moves.surface_m = float(mouth[2])
        if not (yield from moves.go(_raised(mouth, _LOOK_M))):
            return "occupied" if moves.pose[2] > mouth[2] + _OCCUPIED_M else "bad_grasp"
        if not self._match((yield from self._still_frame())):
            return "no_match"
        if failure := (yield from self._touch_surface(mouth)):
            return failure
        aligned = Aligned(self.choice.fit, np.concatenate([mouth[:2], [moves.surface_m], mouth[3:]]))
        if (outcome := (yield from self._insert(aligned))) != "seated":
            return outcome
        outcome = yield from self._verify(aligned)
        self.evidence.overruled = outcome != "seated"
        return outcome

    def _still_frame(self) -> Routine[Frame]:
        moves = self._moves
        due_s = moves.observation.time_s + self.choice.latency_s
        while (frame := moves.observation.frames.get(WRIST)) is None or frame.time_s < due_s:
            yield from moves.step(None)
        return frame

    def _match(self, frame: Frame) -> bool:
        picture = frame.crop(frame.bounds)

        def rated(choice: Choice) -> tuple[float, Floats, Choice]:
            seen = light.signature(picture, choice.tip)
            return 0.0 if choice.baseline is None else light.distance(seen, choice.baseline), seen, choice

        distance, seen, choice = min(map(rated, self._choices), key=lambda rating: rating[0])
        self.evidence.light = seen.round(3).tolist()
        self.evidence.light_distance = None if choice.baseline is None else round(distance, 3)
        if distance <= 1:
            self.choice = choice
        return distance <= 1

    def _touch_surface(self, mouth: Floats) -> Routine[Failure | None]:
        """Beside the expected place, lest the peg sink into the hole or its chamfer. Should the hole be just
        there, a second touch on the other side finds the surface."""
        moves, fit, range_m = self._moves, self.choice.fit, self._setup.grasp_mm / 1000
        for side in (1, -1):
            beside = _raised(mouth, range_m + 0.0004)
            beside[0] += side * (_ASIDE_M + fit.clearance_m / 2)
            if not (yield from moves.go(beside)):
                return "bad_grasp"
            travel_m = moves.pose[2] - (mouth[2] - range_m)
            touch = yield from moves.press(-UP, travel_m, _TOUCH_N, _TOUCH_M_S, seating.give(fit))
            if not touch.met and touch.force_n > _DRAG_N:
                return "slipped"
            if touch.met:
                break
            yield from moves.go(_raised(beside, 0.001), bump_n=12)
        if not touch.met:
            return "bad_grasp"
        moves.surface_m = float(touch.tip_m[2])
        self.evidence.surface_mm = round(1000 * (moves.surface_m - mouth[2]), 3)
        if abs(moves.surface_m - mouth[2]) > range_m:
            return "bad_grasp"
        yield from moves.go(_raised(mouth, moves.surface_m - mouth[2] + _START_M), bump_n=12)
        yield from self._still_frame()
        return None

    def _insert(self, aligned: Aligned) -> Routine[Outcome]:
        moves, skill, poses = self._moves, self.choice.skill, PoseLog()
        deadline_s, landed = moves.observation.time_s + skill.time_limit_s, False
        skill.begin(aligned.observation(moves.observation))
        while moves.observation.time_s < deadline_s:
            seen = aligned.observation(moves.observation)
            decision = skill.decide(seen)
            poses.add(seen)
            self._samples += moves.observation.samples[0]
            if decision.outcome:
                return decision.outcome
            moves.phase, landed = decision.phase, landed or decision.phase != "approach"
            if decision.seam_image is not None and not landed and len(self._frames) < _MOST_FRAMES:
                tool_m = poses.at(seen.frames[WRIST].time_s - self.choice.latency_s)
                if not self._frames or np.linalg.norm(tool_m - self._frames[-1][2]) > _FRAME_STEP_M:
                    self._frames.append((seen.time_s, decision.seam_image, tool_m))
            moves.observation = yield decision._replace(setpoints=[aligned.setpoint(decision.setpoints[0])])
        return "not_found"

    def _verify(self, aligned: Aligned) -> Routine[Outcome]:
        moves, fit, usual, evidence = self._moves, self.choice.fit, self.choice.baseline, self.evidence
        curve_n = seating.force_curve(self._samples, moves.surface_m, fit)
        evidence.curve_n = curve_n.round(2).tolist()
        if usual is not None and seating.too_hard(curve_n, usual.curve_n):
            return "wrong_force"
        centre_m = (yield from seating.feel_centre(moves, fit)) if self._setup.feel_centre else None
        if (floor_m := (yield from seating.feel_floor(moves, fit, float(curve_n[-1])))) is None:
            return "slipped"
        depth_m = moves.surface_m - floor_m
        evidence.floor_mm = round(1000 * depth_m, 3)
        if abs(depth_m - fit.depth_m) > seating.FLOOR_TOLERANCE_M:
            return "blocked" if depth_m < fit.depth_m else "slipped"
        evidence.centred = centre_m is not None
        self.centre_m = moves.pose[:2] if centre_m is None else centre_m
        assert self._mouth is not None
        # A tool that had to turn met a peg or a hole whose outline was not the taught one.
        if np.linalg.norm(between(moves.pose, self._mouth)[3:]) < _TURNED_RAD:
            self._label(aligned.place(np.append(self.centre_m, moves.surface_m)))
        return "seated"

    def _label(self, mouth_m: Floats) -> None:
        if not self._frames or self.choice.fit.post:  # the encoder has no part in finding a post
            return
        times_s, images, tools_m = zip(*self._frames, strict=True)
        self.approach = Approach(images, 1000 * (mouth_m - np.array(tools_m)))
        self.evidence.labels = np.column_stack([times_s, self.approach.ways_mm]).round(4).tolist()
        errors_mm, _ = judge(self.choice.encoder, self.choice.window, self.approach)
        self.evidence.error_mm = round(float(np.median(errors_mm)), 4) if len(errors_mm) else None


def _raised(pose: Floats, by_m: float) -> Floats:
    return np.concatenate([pose[:3] + by_m * UP, pose[3:]])
