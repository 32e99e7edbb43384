import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from pegwise.core.statistics import wilson


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 500), st.integers(0, 500))
def test_wilson_agrees_with_scipy(successes, failures):
    trials = successes + failures
    expected = binomtest(successes, trials).proportion_ci(method="wilson") if trials else (0, 1)
    assert wilson(successes, trials) == pytest.approx(tuple(expected))
