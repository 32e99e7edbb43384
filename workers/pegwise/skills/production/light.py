"""Which lighting a picture was taken under, told from the shading of the peg and the surface around it.

The peg stands still in the picture and is the same on every piece, so its shading depends on the light alone.
"""

import numpy as np

from pegwise.cell.interface import Floats, Pixels
from pegwise.core.evidence import Baseline
from pegwise.skills.seam.tip import Tip, across

_BLACK = 8.0  # grey levels, below which noise would swamp a logarithm
_STRIPES = (-0.36, -0.18, 0.0, 0.18, 0.36)
# In peg widths from the tip's lowest point: the middle across and up, then half the width and height.
_PATCHES = np.array(
    [(middle, 0.95, 0.05, 0.15) for middle in _STRIPES]
    + [(-1.1, 0.3, 0.4, 0.6), (1.1, 0.3, 0.4, 0.6), (0.0, -0.9, 1.0, 0.35)]
)
_SLACK = np.array([0.15] * 7 + [0.5])  # one piece's surface may be much darker than the next one's
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 15)] * 2), axis=-1).reshape(-1, 2)


def signature(picture: Pixels, tip: Tip) -> Floats:
    """Log brightness of five stripes of the peg, the peg's colour, and log brightness of the surface."""
    up = np.array(tip.up)
    shares = _PATCHES[:, None, :2] + _PATCHES[:, None, 2:] * _GRID
    places = np.array(tip.lowest) + tip.width_px * shares @ np.array([across(up), up])
    x, y = places.round().astype(int).clip(0, np.array(picture.shape[1::-1]) - 1).transpose(2, 0, 1)
    peg, surface = np.split(picture[y, x], [len(_STRIPES)])
    stripes = np.log(np.median(peg, axis=1) + _BLACK)
    red, green, blue = stripes.mean(axis=0)
    lit = np.log(np.percentile(surface.mean(axis=2), 90) + _BLACK)  # wherever hole and shadow may lie
    return np.append(stripes.mean(axis=1), [red - green, blue - green, lit])


def distance(light: Floats, usual: Baseline) -> float:
    """Of one piece's signature. Beyond 1, the recipe does not fit."""
    return float((abs(light - usual.light) / (4 * np.array(usual.light_spread) + _SLACK)).max())


def shift(lights: Floats, usual: Baseline) -> float:
    """Of many pieces' signatures, in which chance has averaged out. Beyond 1, the light has drifted."""
    return float((abs(lights.mean(axis=0) - usual.light) / (2.5 * np.array(usual.light_spread) + 0.08)).max())
