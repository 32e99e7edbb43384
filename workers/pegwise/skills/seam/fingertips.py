"""What tactile fingers add to the seam skill: how far the peg has slid in them, and the moments on it.

Teach's presses show how the markers move under load. Whatever shear the wrist's load does not account for
later is a slide. SI units, along the tool's axes unless named.
"""

from collections import deque
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats, Observation, Sample
from pegwise.cell.messages import Flow
from pegwise.cell.poses import matrix

_SCALE = np.array([1, 1, 1, 100, 100, 100])  # N, and N cm: of like size for a peg
_LAGS_S = np.arange(0, 0.13, 0.008)
_LEAST_EXPLAINED = 0.8
_SLID_M = 0.00012  # less is within the error of the fit


def _features(flows: Sequence[Flow]) -> Floats:
    """Four a finger: its markers' mean shear in x and y, their spreading and their turning, in pixels."""
    rows = []
    for flow in flows:
        rest, moved = (pairs[:, 0] + 1j * pairs[:, 1] for pairs in (flow.rest_px, flow.flow_px))
        outward = np.exp(1j * np.angle(rest - rest.mean()))
        rows += [moved.mean(), ((moved - moved.mean()) * outward.conj()).mean()]
    return np.array(rows).view(float)


def _load(sample: Sample) -> Floats:
    load: Floats = (sample.wrench.reshape(2, 3) @ matrix(sample.pose[3:])).ravel()
    return load


def _loads_at(times_s: Floats, log: Sequence[tuple[float, Floats]]) -> Floats:
    logged_s, loads = (np.array(part) for part in zip(*log, strict=True))
    return np.column_stack([np.interp(times_s, logged_s, axis) for axis in loads.T])


def _regressed(causes: Floats, effects: Floats, noise: float) -> tuple[Floats, Floats]:
    """The linear map, zero for what never varied above `noise`, and each effect's share explained."""
    causes, effects = causes - causes.mean(axis=0), effects - effects.mean(axis=0)
    spread = causes.T @ causes + len(causes) * noise**2 * np.eye(causes.shape[1])
    slopes = np.linalg.solve(spread, causes.T @ effects).astype(float)
    return slopes, 1 - (effects - causes @ slopes).var(axis=0) / (effects.var(axis=0) + 1e-12)


class Touch(BaseModel):
    """The fingers' calibration, for one part in one grip."""

    model_config = ConfigDict(frozen=True)

    fingers: list[str]
    lag_s: float  # of their pictures behind the wrist's sensor
    per_load: list[list[float]]  # (6, features)
    to_slide: list[list[float]]  # (features, 3)
    to_moments: list[list[float]] | None  # (features, 3). None if Teach's presses did not show them

    @classmethod
    def fit(cls, observations: Sequence[Observation], axial_n_m: float) -> Self | None:
        """None without fingers, or if they do not follow the load."""
        fingers = sorted(observations[-1].flows)
        flows = [
            [each.flows[name] for name in fingers] for each in observations if set(each.flows) == set(fingers)
        ]
        if not fingers:
            return None
        log = [(sample.time_s, _load(sample)) for each in observations for sample in each.samples[0]]
        times_s, features = np.array([each[0].time_s for each in flows]), np.array([*map(_features, flows)])

        def explained(lag_s: float) -> float:
            return float(_regressed(features, _loads_at(times_s - lag_s, log)[:, :3], 1e-3)[1].mean())

        lag_s = float(max(_LAGS_S, key=explained))
        if explained(lag_s) < _LEAST_EXPLAINED:
            return None
        loads = _loads_at(times_s - lag_s, log)
        per_load = _SCALE[:, None] * _regressed(loads * _SCALE, features, 0.02)[0]
        # A gel shears alike in every direction, and a load along the peg only shears it.
        to_slide = np.zeros((len(fingers), 4, 3))
        for row, (_, across, up, *_) in zip(
            to_slide, per_load.reshape(6, -1, 4).transpose(1, 0, 2), strict=True
        ):
            row[:2, 2] = up[:2] / (up[:2] @ up[:2] * axial_n_m * len(fingers))
            square = np.array([-row[1, 2], row[0, 2]])
            row[:2, 1] = square * np.sign(square @ across[:2])
        to_moments, shares = _regressed(features, loads[:, 3:], 1e-3)
        return cls(
            fingers=fingers,
            lag_s=lag_s,
            per_load=per_load.tolist(),
            to_slide=to_slide.reshape(-1, 3).tolist(),
            to_moments=to_moments.tolist() if shares[:2].min() > _LEAST_EXPLAINED else None,
        )


class Fingertips:
    """For one trial, which begins with the peg under no load. Its readings are along the base axes."""

    def __init__(self, touch: Touch) -> None:
        self._touch = touch
        self._log: deque[tuple[float, Floats]] = deque(maxlen=200)
        self._slides: deque[Floats] = deque(np.zeros((3, 3)), maxlen=3)
        self._rest: Floats | None = None
        self.slid_m = np.zeros(3)
        self.moments_n_m: Floats | None = None

    def observe(self, observation: Observation) -> None:
        touch = self._touch
        self._log += [(sample.time_s, _load(sample)) for sample in observation.samples[0]]
        if not set(touch.fingers) <= set(observation.flows):
            return
        flows = [observation.flows[name] for name in touch.fingers]
        features = _features(flows)
        self._rest = features if self._rest is None else self._rest
        moved, to_base = features - self._rest, matrix(observation.arm.pose[3:])
        load = _loads_at(np.array([flows[0].time_s - touch.lag_s]), self._log)[0]
        self._slides.append((moved - load @ np.array(touch.per_load)) @ np.array(touch.to_slide))
        slid_m = np.median(self._slides, axis=0)  # a jolt reaches the two sensors at different times
        self.slid_m = to_base @ (slid_m * (abs(slid_m) > _SLID_M))
        if touch.to_moments is not None and not self.slid_m.any():
            self.moments_n_m = to_base @ (moved @ np.array(touch.to_moments))
        else:
            self.moments_n_m = None
