import numpy as np
import pytest

from pegwise.bench.live import control_loop


def test_a_stall_shows_as_lateness_and_a_pause_as_a_lower_rate():
    cell_s = np.arange(500) * 0.008

    def figures(wall_s):
        return control_loop([(w, [t]) for w, t in zip(wall_s, cell_s, strict=True)], (0, 10))

    assert figures(cell_s) == (125, 0)
    stalled = np.where((cell_s >= 1) & (cell_s < 1.1), 1.1, cell_s)
    assert figures(stalled) == (125, pytest.approx(60, abs=1))
    assert figures(cell_s + (cell_s > 2)) == (100, 0)
