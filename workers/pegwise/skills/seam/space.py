"""The space that Teach and its proof may sweep, known before anything moves. Metres, base frame."""

from typing import NamedTuple

import numpy as np

from pegwise.cell.interface import Floats, Limits
from pegwise.cell.poses import matrix
from pegwise.skills.seam.feel import DEEPEST_M

_ASIDE_M = 0.015  # a proof starts up to 7 mm off, and may look for the hole from 7 mm further
_BELOW_M = 0.003
_ABOVE_MOUTH_M = 0.008
_AT_CARD_M = 0.001
_MOST_TILT_DEG = 3.0

TURN_DEG = 32.0
"""The most that the tool turns about the peg: 9 degrees to the middle of a key's play, 22.5 in a trial."""
LEAN_DEG = 6.0
"""The most that it leans from how it was seated: 3 degrees to the hole's axis, and 2.5 to free a jam."""


class Space(NamedTuple):
    """A box around the tool's point. The hole's depth is not known yet, so it allows for the deepest."""

    low_m: Floats
    high_m: Floats


def teach_space(seated: Floats, tip_check_m: Floats) -> Space:
    """From the tool's pose with the peg seated."""
    low = seated[:3] - [_ASIDE_M, _ASIDE_M, _BELOW_M]
    high = seated[:3] + np.array([_ASIDE_M, _ASIDE_M, DEEPEST_M + _ABOVE_MOUTH_M])
    return Space(np.minimum(low, tip_check_m - _AT_CARD_M), np.maximum(high, tip_check_m + _AT_CARD_M))


def why_not_teach(seated: Floats, tip_check_m: Floats, limits: Limits) -> str | None:
    tilt_deg = np.degrees(np.arccos(np.clip(matrix(seated[3:])[2, 2], -1, 1)))
    if tilt_deg > _MOST_TILT_DEG:
        return f"The peg leans by {tilt_deg:.0f} degrees. It must point straight down the base's z axis."
    low, high = teach_space(seated, tip_check_m)
    if (beyond_m := max(*(limits.workspace_low_m - low), *(high - limits.workspace_high_m))) > 0:
        return f"Teach may need {1000 * beyond_m:.0f} mm more room than the workspace has. Enlarge it."
    return None
