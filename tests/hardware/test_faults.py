"""Faults during motion, through ur_rtde."""

import os
import signal
import time

import numpy as np
import pytest

from pegwise.bench.ur_faults import FAULTS, inject
from pegwise.cell.interface import Setpoint
from pegwise.core.errors import Halted
from pegwise.hardware.cell import RealCell

CASES = [
    *(("cb3", fault, words) for fault, words in FAULTS.items()),
    ("cb3", "link_reset", "link to the robot was closed"),
    ("cb3", "control_closed", "robot"),
    ("cb3", "camera_silent", "camera"),
    ("e_series", "force_frozen", "force sensor"),
    ("e_series", "link_closed", "link to the robot was closed"),
    ("e_series", "link_silent", "went silent"),
]


def upward(cell):
    return Setpoint(cell.step([None]).arm.pose + np.eye(6)[2], 0.01)


@pytest.mark.parametrize(("rig", "fault", "words"), CASES, indirect=["rig"])
def test_the_arm_stands_within_200_ms_and_stays(rig, fault, words):
    outcome = inject(rig, fault)
    crashes = fault.endswith(("_closed", "_reset"))  # ur_rtde may, as it reconnects
    assert words in outcome.cause or (crashes and "driver ended" in outcome.cause)
    assert outcome.still_s - outcome.stalled_s <= 0.2
    assert not outcome.program_running
    assert outcome.unlocks == 0


def test_short_stalls_only_pause_the_arm(rig):
    with RealCell(rig.setup) as cell:
        setpoint = upward(cell)
        for pid in (cell.driver_pid, rig.process.pid):
            cell.step([setpoint])
            os.kill(pid, signal.SIGSTOP)
            try:
                time.sleep(0.07)
            finally:
                os.kill(pid, signal.SIGCONT)
        rig.ask("switches", camera_silent=True)
        time.sleep(0.15)
        rig.clear()
        heights = [cell.step([setpoint]).arm.pose[2] for _ in range(6)]
        assert heights[-1] > heights[0]
        assert cell.halt is None


def test_a_hung_driver_is_stopped_by_the_watchdog(rig):
    with RealCell(rig.setup) as cell:
        setpoint = upward(cell)
        cell.step([setpoint], 0.1)
        os.kill(cell.driver_pid, signal.SIGSTOP)
        since_s = time.monotonic()
        with pytest.raises(Halted, match="driver ended"):
            cell.step([setpoint])
        assert rig.ask("state", since_s=since_s)["moved_for_s"] <= 0.2


def test_a_fault_while_idle_is_reported_and_closing_is_not(rig):
    causes = []
    with RealCell(rig.setup, on_halt=causes.append):
        trips = rig.ask("state")["watchdog_trips"]
    state = rig.ask("state")
    assert (causes, state["program_running"], state["watchdog_trips"]) == ([], False, trips)
    with RealCell(rig.setup, on_halt=causes.append) as cell:
        rig.ask("switches", slider=0.5)
        deadline_s = time.monotonic() + 10
        while not causes and time.monotonic() < deadline_s:
            time.sleep(0.02)
        assert cell.halt.code == "speed_slider"
    assert causes == [cell.halt.text]
