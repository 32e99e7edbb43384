import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pegwise.cell.tactile import FEATURES, MarkerModel, TouchBasis

REST = np.array([(20.0 + 25 * x, 30.0 + 28 * y) for x in range(4) for y in range(5)])
MODEL = MarkerModel(REST)


def marker_by_marker(depth_mm, origin, shift, twist):
    def fade(offset, rate):
        return np.exp(-rate * offset @ offset)

    twist = np.clip(twist, -np.radians(50), np.radians(50))
    turn = np.array([[np.cos(twist), -np.sin(twist)], [np.sin(twist), np.cos(twist)]])
    for rest in REST:
        place = rest + sum(
            h * (rest - c) * fade(rest - c, 0.00135) for h, c in zip(depth_mm, REST, strict=True)
        )
        place = place + shift * fade(place - origin, 0.00063)
        yield place + (turn - np.eye(2)) @ (place - origin) * fade(place - origin, 0.00076) - rest


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_markers_dilate_then_shear_then_twist(seed):
    rng = np.random.default_rng(seed)
    touches = (
        rng.random((2, 20)),
        rng.uniform(0, 150, (2, 2)),
        rng.normal(0, 9, (2, 2)),
        rng.normal(0, 0.6, 2),
    )
    expected = [list(marker_by_marker(*touch)) for touch in zip(*touches, strict=True)]
    assert MODEL.flow(*touches) == pytest.approx(np.array(expected), abs=1e-9)


def test_the_basis_is_orthonormal_and_recovers_the_load():
    rng = np.random.default_rng(0)
    loads = rng.normal(0, 3, (300, 6))
    flows = 2 + loads @ rng.normal(size=(6, 80)) + rng.normal(0, 0.05, (300, 80))
    basis = TouchBasis.fit(flows[:200], loads[:200])
    assert basis.components.T @ basis.components == pytest.approx(np.eye(FEATURES), abs=1e-9)
    assert basis.load(basis.features(flows[200:])) == pytest.approx(loads[200:], abs=0.03)
