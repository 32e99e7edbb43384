import numpy as np

from pegwise.cell.interface import Limits
from pegwise.skills.seam.space import why_not_teach


def test_teach_refuses_a_leaning_peg_and_too_little_room():
    limits = Limits(workspace_low_m=(-0.2, -0.2, -0.2), workspace_high_m=(0.2, 0.2, 0.2))
    seated, card_m = np.zeros(6), np.array([0.05, 0, 0.02])
    assert why_not_teach(seated, card_m, limits) is None
    assert "leans by 10" in why_not_teach(np.array([0, 0, 0, 0.175, 0, 0]), card_m, limits)
    assert "more room" in why_not_teach(seated, card_m + 0.3, limits)
