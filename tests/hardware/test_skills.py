"""The seam skill, unchanged, through ur_rtde and with a real cell's default limits."""

import numpy as np
import pytest

from pegwise.bench.ur_rig import JudgedCell
from pegwise.cell.messages import ArmMessage
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.space import teach_space, why_not_teach
from pegwise.skills.seam.teach import teach
from pegwise.skills.seam.tuning import threads
from pegwise.skills.trial import run_trial


def test_teach_then_trials_on_both_models(rig, e_series):
    path = []

    def keep(message):
        if isinstance(message, ArmMessage):
            path.append(message.pose[:3])

    with threads(1), JudgedCell(rig, sink=keep, watched=False) as cell:
        seated = cell.step([None]).arm.pose
        assert why_not_teach(seated, cell.tip_check_m, cell.limits) is None
        assert "leans by 10" in why_not_teach(
            seated * [1, 1, 1, 0, 0, 0] + [0, 0, 0, 0.175, 0, 0], cell.tip_check_m, cell.limits
        )
        assert "more room" in why_not_teach(seated, cell.tip_check_m + 0.3, cell.limits)
        recipe, report = teach(cell, METHODS["default"])
        assert report.clearance_mm == pytest.approx(0.3, abs=0.1)
        assert report.depth_mm == pytest.approx(11, abs=0.2)
        skill = SeamSkill(recipe)
        prepare_proof(cell, recipe, PROOF_STARTS[0])
        assert run_trial(cell, skill).failure is None
        low, high = teach_space(seated, cell.tip_check_m)
        visited = np.array(path.copy())  # the arm's thread is still adding to it
        assert ((low < visited) & (visited < high)).all()
        rig.present(1)
        assert run_trial(cell, skill).failure is None
    with threads(1), JudgedCell(e_series) as cell:
        e_series.present(2)
        assert run_trial(cell, skill).failure is None
