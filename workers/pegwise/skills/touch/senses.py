"""The features that a policy reads: how far the peg is from mating, and what the fingers feel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pegwise.cell.interface import Floats
from pegwise.cell.tactile import TouchBasis
from pegwise.models.eyes import Eyes
from pegwise.skills.touch.moments import Moment
from pegwise.skills.touch.sight import Sight

Vector = NDArray[np.float32]

FEATURES = 19
LOOK_ABOVE_M = 0.012
"""Lower down, the peg hides the hole."""
_PRESSED_N, _ON_THE_RIM_M, _OVERLAP_M = 2.0, 0.0018, 0.0007


class Uses(NamedTuple):
    vision: bool = True
    touch: bool = True


def features(error: Floats, load: Floats) -> Vector:
    """From the peg's pose less its goal, and the wrench on it. Distances come at several scales."""
    mm, lever = 1000 * error[:3], _lever_m(load) * min(max(load[2], 0.0) / _PRESSED_N, 1.0)
    near = np.tanh([mm[0] / 1.5, mm[1] / 1.5, mm[2] / 1.5, mm[2] / 8, *(error[3:] / 0.05), *(lever / 0.01)])
    off_axis = np.tanh(np.hypot(mm[0], mm[1]) / 3)
    values = np.concatenate([mm / [15, 15, 40], near, load[:3] / 8, load[3:] / [0.1, 0.1, 0.04], [off_axis]])
    return np.asarray(np.clip(values, -5, 5), np.float32)


def _lever_m(load: Floats) -> Floats:
    """Where on the tip's face a push acts."""
    lever: Floats = np.array([-load[4], load[3]]) / max(load[2], _PRESSED_N)
    return lever


def rim_side(load: Floats, height_m: float, size_m: float) -> Floats | None:
    """The direction from the peg's axis to where it rests on the rim, if it does."""
    lever_m = _lever_m(load)
    length_m = float(np.hypot(*lever_m))
    resting = load[2] > _PRESSED_N and height_m > -_ON_THE_RIM_M and length_m > size_m / 7
    return lever_m / length_m if resting else None


class Senses:
    """One trial's belief about the errors in both grasps, which the tool poses do not reveal."""

    def __init__(
        self, eyes: Eyes, basis: TouchBasis, size_m: float, uses: Uses, mistake: Floats | None = None
    ) -> None:
        """Training passes a `mistake` (6,) of sight, so that the policy learns to rely on touch as well."""
        self._sight, self._basis, self._size_m, self._uses = Sight(eyes, size_m), basis, size_m, uses
        self._mated, self._tilt = np.zeros(6), np.zeros(2)
        self._felt = np.zeros(6) if mistake is None or not uses.vision else mistake.copy()

    def read(self, moment: Moment) -> Vector:
        height_m = moment.relative[2]
        if self._uses.vision and moment.shot and height_m > LOOK_ABOVE_M:
            self._sight.look(moment.shot)
            self._mated, self._tilt = self._sight.mated()
        load = self._basis.load(moment.touch) if self._uses.touch else np.zeros(6)
        error = moment.relative - self._mated + self._felt
        error[:2] -= height_m * self._tilt[::-1] * [1, -1]  # from the hole's own axis
        if (side := rim_side(load, height_m, self._size_m)) is not None:
            # Whatever sight says, the peg overhangs on the side that touches.
            correction = side * max(0.0, _OVERLAP_M - float(error[:2] @ side))
            self._felt[:2] += correction
            error[:2] += correction
        return features(error, load)
