"""Shows a skill each hole as if it were the taught one: at the same height, and turned the same way."""

from dataclasses import replace

import numpy as np

from pegwise.cell.interface import Floats, Observation, Sample, Setpoint
from pegwise.cell.poses import heading, matrix, vector
from pegwise.skills.seam.feel import Fit


class Aligned:
    def __init__(self, fit: Fit, touched: Floats) -> None:
        """`touched` is the tool's pose with this peg's tip on this piece's surface."""
        self._from_m, self._to_m = touched[:3], np.array(fit.mouth_m)
        self._turn = matrix(np.array([0, 0, heading(np.array(fit.rotation)) - heading(touched[3:])]))

    def place(self, place_m: Floats) -> Floats:
        """As the skill sees it."""
        seen_m: Floats = self._turn @ (place_m - self._from_m) + self._to_m
        return seen_m

    def _sample(self, sample: Sample) -> Sample:
        pose = np.concatenate([self.place(sample.pose[:3]), vector(self._turn @ matrix(sample.pose[3:]))])
        return Sample(sample.time_s, pose, (sample.wrench.reshape(2, 3) @ self._turn.T).ravel())

    def observation(self, observation: Observation) -> Observation:
        return replace(observation, samples=[[self._sample(sample) for sample in observation.samples[0]]])

    def setpoint(self, setpoint: Setpoint | None) -> Setpoint | None:
        """As the cell needs it. The seam skill treats x and y alike, so its compliance needs no turning."""
        if setpoint is None:
            return None
        place_m = (setpoint.pose[:3] - self._to_m) @ self._turn + self._from_m
        return replace(
            setpoint, pose=np.concatenate([place_m, vector(self._turn.T @ matrix(setpoint.pose[3:]))])
        )
