"""An arm that the user's own robot program lends, through ur_rtde's External Control mode."""

import threading
import time

import numpy as np
import pytest

from pegwise.cell.interface import Setpoint
from pegwise.core.errors import Halted
from pegwise.hardware.cell import RealCell
from tests.hardware.plant import until


def rise_m(cell):
    start = cell.tare().arm.pose
    return [cell.step([Setpoint(start + np.eye(6)[2], 0.01)]) for _ in range(6)][-1].arm.pose[2] - start[2]


@pytest.mark.parametrize("rig", ["cb3", "e_series"], indirect=True)
def test_the_arm_obeys_only_while_it_is_lent(rig):
    stop = threading.Event()
    with RealCell(rig.setup, shared=True, stop=stop) as cell:
        assert cell.program_stopped and rise_m(cell) == 0
        for code in (1, 31):
            rig.ask("hand-over")
            until(lambda: cell.handed_over or cell.halt, 10)
            assert rise_m(cell) > 0.001
            cell.hand_back(code)
            time.sleep(0.3)  # longer than the watchdog, which outlives the node
            state = rig.ask("state")
            assert (state["handed_back"][-1], state["program_running"]) == (code, True)
            assert not cell.handed_over and rise_m(cell) == 0
        rig.ask("hand-over")
        until(lambda: cell.handed_over or cell.halt, 10)
        stop.set()
        with pytest.raises(Halted, match="Stop was pressed"):
            rise_m(cell)
    state = rig.ask("state")
    assert (state["handed_back"][-2:], state["program_running"]) == ([1, 31], False)
