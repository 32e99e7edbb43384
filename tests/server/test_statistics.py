import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from pegwise.core.statistics import rate_difference, wilson


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 500), st.integers(0, 500))
def test_wilson_agrees_with_scipy(successes, failures):
    trials = successes + failures
    expected = binomtest(successes, trials).proportion_ci(method="wilson") if trials else (0, 1)
    assert wilson(successes, trials) == pytest.approx(tuple(expected))


def test_a_difference_takes_each_end_from_the_two_wilson_intervals():
    difference, low, high = rate_difference((48, 80), (56, 70))
    assert (difference, low, high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert rate_difference((56, 70), (48, 80)) == pytest.approx((-difference, -high, -low))
