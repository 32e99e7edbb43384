"""Which lighting a picture was taken under, told from the shading of the peg and the surface around it.

The peg stands still in the picture and is the same on every piece, so its shading depends on the light alone.
"""

import numpy as np

from pegwise.cell.interface import Floats, Pixels
from pegwise.core.evidence import Baseline
from pegwise.skills.seam.tip import Tip, across

_BLACK = 8.0  # grey levels, below which noise would swamp a logarithm
_STRIPES = (-0.4, -0.2, 0.0, 0.2, 0.4)
# In peg widths from the tip's lowest point: the middle across and up, then half the width and height.
_PATCHES = np.array(
    [(middle, 0.95, 0.04, 0.15) for middle in _STRIPES]
    + [(-1.1, 0.3, 0.4, 0.6), (1.1, 0.3, 0.4, 0.6), (0.0, -0.9, 1.0, 0.35)]
)
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 15)] * 2), axis=-1).reshape(-1, 2)
# A flicker moves all stripes alike, so their level is kept apart from their slope and their bulge.
_SHAPES = np.array([[0.2] * 5, [-0.3, -0.2, 0, 0.2, 0.3], [-0.5, 0.25, 0.5, 0.25, -0.5]])
# The least spread that each value is granted. One piece's surface may be much darker than the next one's.
_LEAST_SPREAD = np.array([0.045, 0.02, 0.015, 0.03, 0.03, 0.15])
_MOST_SPREADS, _MOST_MEAN_SPREADS = 5.5, 2.5
_LEAST_SHIFT = np.array([0.08, 0.04, 0.03, 0.06, 0.06, 0.08])


def signature(picture: Pixels, tip: Tip) -> Floats:
    """In logarithms: the peg's brightness with its slope and bulge across the peg, the peg's red and blue
    against its green, and the brightness of the surface."""
    up = np.array(tip.up)
    shares = _PATCHES[:, None, :2] + _PATCHES[:, None, 2:] * _GRID
    places = np.array(tip.lowest) + tip.width_px * shares @ np.array([across(up), up])
    x, y = places.round().astype(int).clip(0, np.array(picture.shape[1::-1]) - 1).transpose(2, 0, 1)
    peg, surface = np.split(picture[y, x], [len(_STRIPES)])
    stripes = np.log(peg.mean(axis=1) + _BLACK)
    red, green, blue = stripes.mean(axis=0)
    lit = np.log(np.percentile(surface.mean(axis=2), 90) + _BLACK)  # wherever hole and shadow may lie
    return np.append(_SHAPES @ stripes.mean(axis=1), [red - green, blue - green, lit])


def distance(light: Floats, usual: Baseline) -> float:
    """Of one piece's signature. Beyond 1, the recipe does not fit."""
    spreads = (light - usual.light) / np.hypot(usual.light_spread, _LEAST_SPREAD)
    return float(np.linalg.norm(spreads)) / _MOST_SPREADS


def shift(lights: Floats, usual: Baseline) -> float:
    """Of many pieces' signatures, in which chance has averaged out. Beyond 1, the light has drifted."""
    allowed = _MOST_MEAN_SPREADS * np.array(usual.light_spread) + _LEAST_SHIFT
    return float((abs(lights.mean(axis=0) - usual.light) / allowed).max())
