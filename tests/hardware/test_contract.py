"""What a skill may rely on. The simulated cell and the real drivers pass the same tests."""

import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pegwise.cell.interface import TICK_S, WRIST, Box, Setpoint
from pegwise.cell.messages import ArmMessage, ImageMessage, SkillMessage
from pegwise.cell.poses import between, matrix, stepped
from pegwise.core.errors import Halted
from pegwise.core.scene import Scene
from pegwise.core.sensors import SEAM_SENSORS
from pegwise.hardware.cell import RealCell
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import UP, hybrid

pytestmark = pytest.mark.parametrize(
    ("kind", "rig"), [("simulated", "cb3"), ("real", "cb3"), ("real", "e_series")], indirect=["rig"]
)


def simulated(**options):
    cell = SimCell(Scene(name="Round peg"), realtime="sink" in options, **options)
    cell.load_piece(0)
    return cell


@pytest.fixture
def open_cell(kind, rig):
    """With the peg 3 mm over the surface, beside the hole."""

    def real(**options):
        rig.ask("piece")
        return RealCell(rig.setup, **options)

    return simulated if kind == "simulated" else real


def hold(cell, setpoint, steps):
    return [cell.step([setpoint]) for _ in range(steps)]


def test_time_samples_frames_and_messages(rig, open_cell):
    messages = []
    with open_cell(sink=messages.append) as cell:
        tared = cell.tare()
        observations = hold(cell, None, 20)
        while not any(isinstance(each, ImageMessage) and each.topic == WRIST for each in messages.copy()):
            assert cell.step([None]).time_s < 30
        cell.publish(said := SkillMessage(0.0, "idle", None))
        frame = observations[-1].frames[WRIST]
        assert frame.bounds == Box(0, 0, 640, 480)
        assert frame.crop(Box(300, 200, 40, 30)).shape == (30, 40, 3)
        assert (cell.sensors, cell.exposure) == (SEAM_SENSORS, 1.0)
        for place in (cell.stage[:3], cell.tip_check_m):
            assert (cell.limits.workspace_low_m < place).all()
            assert (place < cell.limits.workspace_high_m).all()
    samples = [sample for observation in observations for sample in observation.samples[0]]
    gaps_s = np.diff([sample.time_s for sample in [tared.arm, *samples]])
    assert gaps_s.min() > 0
    assert np.median(gaps_s) == pytest.approx(TICK_S, abs=0.002)
    assert observations[-1].time_s - tared.time_s > 0.95
    assert abs(observations[-1].time_s - frame.time_s) < cell.limits.frame_age_s
    assert len({observation.frames[WRIST].time_s for observation in observations[2:]}) > 9
    assert np.mean([sample.wrench for sample in tared.samples[0]], axis=0) == pytest.approx(
        np.zeros(6), abs=1e-9
    )
    assert np.abs(np.mean([sample.wrench for sample in samples], axis=0)).max() < 0.3
    assert np.ptp([sample.pose for sample in samples], axis=0).max() < 1e-4  # however the UR's vector flips
    assert matrix(samples[0].pose[3:])[:, 2] == pytest.approx(UP, abs=1e-4)
    assert said in [each for each in messages if isinstance(each, SkillMessage)]
    assert {sample.time_s for sample in samples} <= {
        each.time_s for each in messages if type(each) is ArmMessage
    }


def test_moves_presses_and_is_guarded(rig, open_cell):
    with open_cell() as cell:
        start = cell.tare().arm.pose
        goal = stepped(start, np.array([0.002, -0.001, 0.001, 0.02, -0.01, 0.03]))
        reached = hold(cell, Setpoint(goal, 1.0), 25)[-1].arm.pose
        assert between(reached, goal) == pytest.approx(np.zeros(6), abs=1e-4)
        hold(cell, Setpoint(start, 1.0), 20)

        down = hybrid(start[:3] - 0.006 * UP, start[3:], 0.004, -5 * UP)
        assert hold(cell, down, 35)[-1].arm.wrench[2] == pytest.approx(5, abs=1)
        shoved = hold(cell, Setpoint(down.pose, 0.002), 20)
        assert cell.limits.force_n - 1 < shoved[-1].arm.wrench[2] < cell.limits.force_n + 8

        hold(cell, Setpoint(start, 1.0), 8)
        samples = cell.step([Setpoint(start + np.append(0.05 * UP, [0, 0, 0]), 1.0)], 0.8).samples[0]
        travel_m = samples[-1].pose[2] - samples[0].pose[2]
        assert 0.0005 < travel_m < cell.limits.speed_m_s * (cell.limits.setpoint_age_s + 0.2)
        assert samples[-1].pose[2] == samples[-5].pose[2]  # the setpoint has expired


def test_stop_halts_a_moving_arm(rig, open_cell):
    stop = threading.Event()
    with open_cell(stop=stop) as cell:
        upward = Setpoint(cell.tare().arm.pose + np.eye(6)[2], 0.01)
        hold(cell, upward, 3)
        stop.set()
        for attempt in (partial(cell.step, [upward]), cell.tare):
            with pytest.raises(Halted, match="Stop was pressed"):
                attempt()


def test_a_fault_names_its_cause_and_stays(rig, open_cell):
    with open_cell() as cell:
        still = Setpoint(cell.tare().arm.pose, 0.01)
        for setpoint in (replace(still, push=np.full(6, np.nan)), still):
            with pytest.raises(Halted, match="not a number"):
                hold(cell, setpoint, 5)
