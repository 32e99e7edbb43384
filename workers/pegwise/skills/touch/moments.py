"""What the touch skill takes from each observation: tool poses, a 96x96 frame and 15 tactile features."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED, Floats, Observation, Pixels, Sample
from pegwise.cell.poses import between, matrix
from pegwise.cell.tactile import TouchBasis


@dataclass(frozen=True)
class Shot:
    time_s: float  # of its arrival
    poses: Floats  # (2, 6) at its exposure, in the stage's frame
    pixels: Callable[[], Pixels]


@dataclass(frozen=True)
class Moment:
    poses: Floats  # (2, 6) base frame: the peg's tool, and the hole's holder. A fixture is at the stage
    touch: Floats  # (15,)
    shot: Shot | None

    @cached_property
    def relative(self) -> Floats:
        """The peg's tool in the holder's frame."""
        return between(self.poses[0], self.poses[1])


def flat_flow(observation: Observation) -> Floats:
    return np.concatenate([flow.flow_px for _, flow in sorted(observation.flows.items())]).ravel()


def tool_poses(samples: Sequence[Sample], stage: Floats) -> Floats:
    """(2, 6) from a sample of each arm: the peg's tool, and the hole's holder."""
    return np.array([*(sample.pose for sample in samples), stage][:2])


def tool_load(sample: Sample, axes: Floats | None = None) -> Floats:
    """The wrench along the tool's own axes, or along those of another pose."""
    return (sample.wrench.reshape(2, 3) @ matrix((sample.pose if axes is None else axes)[3:])).ravel()


class Watcher:
    """Turns one trial's observations into moments. Flow counts from the first, when nothing touches."""

    def __init__(self, stage: Floats, basis: TouchBasis, latency_s: float) -> None:
        self._stage, self._basis, self._latency_s = stage, basis, latency_s
        self._ticks: deque[tuple[float, Floats]] = deque(maxlen=256)
        self._rest: Floats | None = None

    def take(self, observation: Observation, touch: Floats | None = None) -> Moment:
        """`touch` stands in for the fingers' features."""
        for samples in zip(*observation.samples, strict=True):
            self._ticks.append((samples[0].time_s, tool_poses(samples, self._stage)))
        if touch is None:
            flow = flat_flow(observation)
            self._rest = flow if self._rest is None else self._rest
            touch = self._basis.features(flow - self._rest)
        shot = None
        if frame := observation.frames.get(FIXED):
            exposed_s = frame.time_s - self._latency_s
            _, poses = min(self._ticks, key=lambda tick: abs(tick[0] - exposed_s))
            staged = np.array([between(pose, self._stage) for pose in poses])
            shot = Shot(frame.time_s, staged, cache(lambda: frame.crop(fixed_camera.BOUNDS)))
        return Moment(self._ticks[-1][1], touch, shot)
