"""Marker flow of a GelSight-type finger: the model that makes it, and the features that a policy reads.

Places and flows are in the sensor image's pixels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pegwise.cell.interface import Floats

FEATURES = 15
_MOST_TWIST_RAD = np.radians(50)


@dataclass(frozen=True)
class MarkerModel:
    """Dilate, then shear, then twist, as in FOTS (Zhao and others, 2024). Each fades as exp(-lambda r²).

    The defaults are the disassembly paper's, in 1/px² at 19.58 px/mm.
    """

    rest_px: Floats  # (n, 2)
    dilate: float = 0.00135
    shear: float = 0.00063
    twist: float = 0.00076

    @cached_property
    def _spread(self) -> Floats:
        """(n, 2n): the flow of every marker for 1 mm of indentation at each."""
        away = self.rest_px[None] - self.rest_px[:, None]
        spread: Floats = away * np.exp(-self.dilate * (away**2).sum(axis=2, keepdims=True))
        return spread.reshape(len(away), -1)

    def flow(self, depth_mm: Floats, origin_px: Floats, shift_px: Floats, twist_rad: Floats) -> Floats:
        """(f, n, 2) for f frames, from each marker's indentation (f, n), the place of first touch (f, 2),
        and the object's travel (f, 2) and turn (f,) since then."""
        # As complex numbers, a turn is a product.
        rest, origin, shift = (
            np.ascontiguousarray(pairs, float).view(complex) for pairs in (self.rest_px, origin_px, shift_px)
        )
        place = rest.T - origin + (depth_mm @ self._spread).view(complex)
        place += shift * np.exp(-self.shear * (place.real**2 + place.imag**2))
        turn = np.exp(1j * np.clip(twist_rad, -_MOST_TWIST_RAD, _MOST_TWIST_RAD))[:, None] - 1
        place += turn * place * np.exp(-self.twist * (place.real**2 + place.imag**2))
        flow: Floats = (place + origin - rest.T).view(float).reshape(len(place), -1, 2)
        return flow


@dataclass(frozen=True)
class TouchBasis:
    """Principal components of all fingers' flow together, and the load that they stand for."""

    mean: Floats  # (values,)
    components: Floats  # (values, FEATURES), orthonormal
    to_load: Floats  # (FEATURES + 1, 6), the last row a constant

    @classmethod
    def fit(cls, flows: Floats, loads: Floats) -> Self:
        """From calibration presses: flat flows (frames, values), and the wrench felt (frames, 6)."""
        mean = flows.mean(axis=0)
        components = np.linalg.svd(flows - mean, full_matrices=False)[2][:FEATURES].T
        features = np.column_stack([(flows - mean) @ components, np.ones(len(flows))])
        return cls(mean, components, np.linalg.lstsq(features, loads)[0].astype(float))

    def features(self, flow: Floats) -> Floats:
        return (flow - self.mean) @ self.components

    def load(self, features: Floats) -> Floats:
        """The wrench on the peg's tool point, in N and N m along the tool's axes."""
        load: Floats = features @ self.to_load[:-1] + self.to_load[-1]
        return load

    def features_of(self, load: Floats) -> Floats:
        """The smallest features that stand for this load."""
        return np.asarray(np.linalg.lstsq(self.to_load[:-1].T, load - self.to_load[-1])[0], float)
