"""No NaN, and nothing beyond the speed limit or the workspace, reaches the controller."""

import time
from contextlib import suppress

import numpy as np
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pegwise.cell.control import command
from pegwise.cell.interface import Limits, Sample, Setpoint
from pegwise.core.errors import Halted
from pegwise.core.setup import Workspace
from pegwise.hardware.cell import RealCell
from pegwise.hardware.ur import fit_for_wire

LIMITS = Limits(workspace_low_m=(-0.1, -0.1, -0.1), workspace_high_m=(0.1, 0.1, 0.1))
SEEDED = {"derandomize": True, "deadline": None, "suppress_health_check": list(HealthCheck)}


def vectors(bound=None, low=None):
    return arrays(
        float, 6, elements=st.floats() if bound is None else st.floats(-bound if low is None else low, bound)
    )


wild = st.builds(Setpoint, vectors(), st.floats(), vectors(), vectors(), vectors())
plausible = st.builds(
    Setpoint,
    vectors(2),
    st.floats(0, 10),
    st.just(np.zeros(6)) | vectors(0.1, 0),
    vectors(100),
    vectors(20, 0),
)


def assert_within(limits, positions, twists, slack_m=0.0):
    assert np.isfinite(twists).all()
    assert np.linalg.norm(twists[:, :3], axis=1).max() <= limits.speed_m_s * (1 + 1e-8)
    assert np.linalg.norm(twists[:, 3:], axis=1).max() <= limits.turn_rad_s * (1 + 1e-8)
    assert (twists[:, :3][positions > np.add(limits.workspace_high_m, slack_m)] <= 0).all()
    assert (twists[:, :3][positions < np.subtract(limits.workspace_low_m, slack_m)] >= 0).all()


@settings(max_examples=500, **SEEDED)
@given(vectors() | vectors(0.02), vectors(0.2))
def test_the_last_check_passes_nothing_unsafe(velocity, pose):
    if fit_for_wire(velocity, pose[:3], LIMITS):
        assert_within(LIMITS, pose[None, :3], velocity[None])


@settings(max_examples=300, **SEEDED)
@given(vectors(0.2), vectors(25), plausible)
def test_the_last_check_passes_what_the_guard_allows(pose, wrench, setpoint):
    assert fit_for_wire(command(Sample(0.0, pose, wrench), setpoint, LIMITS).velocity, pose, LIMITS)


def test_nothing_unsafe_reaches_the_controller(rig):
    rig.ask("piece")
    here_mm = 1000 * np.array(rig.ask("state")["tcp_pose"][:3])
    tight = Workspace(low_mm=here_mm - 0.6, high_mm=here_mm + 0.6)
    setup = rig.setup.model_copy(
        update={"workspace": tight, "stage_mm": tuple(here_mm), "tip_check_mm": tuple(here_mm)}
    )
    since_s, cells = time.monotonic(), [RealCell(setup)]

    def ask_for(setpoint):
        if cells[-1].halt:
            cells[-1].close()
            cells.append(RealCell(setup))
        with suppress(Halted):
            cells[-1].step([setpoint], 0.08)

    try:
        settings(max_examples=50, phases=[Phase.generate], **SEEDED)(given(plausible)(ask_for))()
        with np.errstate(all="ignore"):
            worst = example(Setpoint(np.array([1e308, -1e308, 0, 0, 0, 0]), 1.0))(
                given(wild)(lambda s: ask_for(s))
            )
            short = example(Setpoint(np.zeros(3), 1.0))(worst)
            settings(max_examples=6, phases=[Phase.explicit, Phase.generate], **SEEDED)(short)()
    finally:
        cells[-1].close()
    sent = np.array(rig.ask("commands", since_s=since_s))
    assert len(cells) > 2
    assert np.linalg.norm(sent[:, 5:8], axis=1).max() > 0.005
    assert np.abs(1000 * sent[:, 2:5] - here_mm).max() > 0.5
    # The controller notes its pose as a command arrives, a tick or two after the one that it was made for.
    assert_within(cells[0].limits, sent[:, 2:5], sent[:, 5:], slack_m=0.0003)
