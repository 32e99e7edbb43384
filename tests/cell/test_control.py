import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from pegwise.cell.control import COMPLIANCE, POSITION_GAIN, command
from pegwise.cell.interface import Limits, Sample, Setpoint
from pegwise.cell.poses import between, stepped

LIMITS = Limits(workspace_low_m=(-0.1, -0.1, -0.1), workspace_high_m=(0.1, 0.1, 0.1))
AT_REST = Sample(0.0, np.zeros(6), np.zeros(6))
FAR = Setpoint(np.array([0.05, 0, 0, 0, 0, 0]), 0.01)


def vectors(bound, low=None):
    return arrays(float, 6, elements=st.floats(-bound if low is None else low, bound))


samples = st.builds(Sample, st.just(0.0), vectors(0.12), vectors(25))
setpoints = st.builds(Setpoint, vectors(1), st.floats(-1, 10), vectors(0.01, 0), vectors(100), vectors(20))
seeded = settings(max_examples=300, derandomize=True, deadline=None)


@seeded
@given(samples, setpoints)
def test_no_setpoint_gets_past_the_guard(sample, setpoint):
    velocity, _ = command(sample, setpoint, LIMITS)
    linear, force, position = velocity[:3], sample.wrench[:3], sample.pose[:3]
    assert np.linalg.norm(linear) <= max(0, min(LIMITS.speed_m_s, setpoint.speed_m_s)) + 1e-12
    assert np.linalg.norm(velocity[3:]) <= LIMITS.turn_rad_s + 1e-12
    assert (linear[position >= 0.1] <= 0).all()
    assert (linear[position <= -0.1] >= 0).all()
    if np.linalg.norm(force) > LIMITS.force_n:
        assert linear @ force >= 0


@seeded
@given(vectors(2), vectors(2))
def test_the_tool_turns_the_short_way(now, goal):
    now[:3] = goal[:3] = 0
    velocity, _ = command(Sample(0.0, now, np.zeros(6)), Setpoint(goal, 0.01), LIMITS)
    here, there = Rotation.from_rotvec(now[3:]), Rotation.from_rotvec(goal[3:])
    moved = Rotation.from_rotvec(0.008 * velocity[3:]) * here
    assert (there * moved.inv()).magnitude() <= (there * here.inv()).magnitude() + 1e-9


@pytest.mark.parametrize(
    ("felt_n", "speed_m_s"), [(0, -0.005), (6, -4 * COMPLIANCE), (10, 0), (14, 4 * COMPLIANCE)]
)
def test_a_pushing_axis_seeks_its_force(felt_n, speed_m_s):
    down = np.eye(6)[2]
    setpoint = Setpoint(-0.01 * down, 0.005, COMPLIANCE * down, -10 * down)
    velocity, _ = command(Sample(0.0, np.zeros(6), felt_n * down), setpoint, LIMITS)
    assert velocity == pytest.approx(speed_m_s * down)


@pytest.mark.parametrize(("felt_n", "share"), [(0, 1), (-3, 1), (4, 0.5), (8, 0), (12, 0)])
def test_an_axis_that_gives_slows_as_the_load_against_it_grows(felt_n, share):
    up = np.eye(6)[2]
    setpoint = Setpoint(-0.001 * up, 0.025, COMPLIANCE * up, give=8 * up)
    velocity, _ = command(Sample(0.0, np.zeros(6), felt_n * up), setpoint, LIMITS)
    assert velocity == pytest.approx((-0.001 * POSITION_GAIN * share + COMPLIANCE * felt_n) * up)


@seeded
@given(vectors(2), vectors(2))
def test_a_step_taken_is_the_step_seen_between_the_poses(pose, step):
    turn = Rotation.from_rotvec(pose[3:]).inv()
    seen = between(stepped(pose, step), pose)
    assert seen[:3] == pytest.approx(turn.apply(step[:3]), abs=1e-9)
    assert (Rotation.from_rotvec(seen[3:]) * Rotation.from_rotvec(-turn.apply(step[3:]))).magnitude() < 1e-4


def test_an_old_setpoint_moves_nothing():
    assert command(AT_REST, FAR, LIMITS).velocity[0] == pytest.approx(0.01)
    velocity, fault = command(AT_REST, FAR, LIMITS, setpoint_age_s=0.3)
    assert not velocity.any()
    assert fault is None


@pytest.mark.parametrize(
    ("sample", "setpoint", "ages", "cause"),
    [
        (AT_REST, FAR, {"sample_age_s": 0.1}, "stopped reporting"),
        (AT_REST, FAR, {"frame_age_s": 0.6}, "camera"),
        (AT_REST._replace(wrench=np.full(6, np.nan)), FAR, {}, "stopped reporting"),
        (AT_REST._replace(wrench=50 * np.eye(6)[1]), FAR, {}, "50 N"),
        (AT_REST, Setpoint(np.full(6, np.nan), 0.01), {}, "not a number"),
        (AT_REST, Setpoint(np.full(6, np.nan), 0.01, np.ones(6), np.ones(6)), {}, "not a number"),
    ],
)
def test_faults_stop_the_arm_and_name_their_cause(sample, setpoint, ages, cause):
    velocity, fault = command(sample, setpoint, LIMITS, **ages)
    assert not velocity.any()
    assert cause in fault
