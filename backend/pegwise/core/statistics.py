"""Confidence intervals for success rates."""

import math

Z_95 = 1.959963984540054


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval, as shares of one. No trials give (0, 1)."""
    if not 0 <= successes <= trials:
        raise ValueError(f"{successes} successes in {trials} trials")
    if trials == 0:
        return 0.0, 1.0
    square = Z_95**2
    centre = (successes + square / 2) / (trials + square)
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + square / 4) / (trials + square)
    # Rounding must not move an end that lies on 0 or 1.
    return (0.0 if successes == 0 else centre - half, 1.0 if successes == trials else centre + half)


def rate_difference(first: tuple[int, int], second: tuple[int, int]) -> tuple[float, float, float]:
    """The second rate less the first, and the ends of its 95% interval by Newcombe's hybrid score method.

    Each argument is successes and trials, of which there must be some.
    """
    (a_low, a_high), (b_low, b_high) = wilson(*first), wilson(*second)
    a, b = first[0] / first[1], second[0] / second[1]
    return b - a, b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)
