from dataclasses import replace

import numpy as np
import pytest

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED
from pegwise.core.scene import CameraSpec
from pegwise.core.sensors import Sensors
from pegwise.sim.cell import SimCell
from pegwise.sim.fingers import PX_PER_M
from pegwise.skills.touch.steps import setpoints, shared
from pegwise.training.touch.settings import SEEN

CUBE = SEEN[0]
MIDDLE = 49  # the marker at the pad's centre


def upright(cell, start_m):
    none = np.zeros(3)
    piece = replace(
        cell.piece, start_m=np.array(start_m), grasp_m=none, grasp_rad=none, hold_m=none, hold_rad=none
    )
    cell.place(piece, np.random.default_rng(0))
    return cell.tare()


def pushed_down(cell, observation):
    for _ in range(10):
        poses = np.array([*(arm[-1].pose for arm in observation.samples), cell.stage][:2])
        steps = shared(-0.0018 * np.eye(6)[2], poses[1], cell.sensors.arms)
        observation = cell.step(setpoints(poses, steps), 0.1)
    return observation


@pytest.mark.parametrize("arms", [1, 2])
def test_a_push_shears_the_markers_as_far_as_the_grasp_gives(arms):
    with SimCell(CUBE, sensors=Sensors.for_touch(arms)) as cell:
        free = upright(cell, [0.02, 0, 0.002])
        pressed = pushed_down(cell, free)
        assert cell.verdict().peak_force_n < 25
    assert len(pressed.flows) == 2 * arms
    shears = [
        pressed.flows[n].flow_px[MIDDLE] - free.flows[n].flow_px[MIDDLE] for n in ("peg-left", "peg-right")
    ]
    assert -np.mean(shears, axis=0)[1] == pytest.approx(pressed.arm.wrench[2] / 20_000 * PX_PER_M, rel=0.1)


def test_blind_fingers_feel_nothing_but_keep_reporting():
    with SimCell(CUBE, sensors=Sensors.for_touch(2)) as cell:
        cell.blind = True
        free = upright(cell, [0.02, 0, 0.002])
        pressed = pushed_down(cell, free)
    before, after = free.flows["peg-left"], pressed.flows["peg-left"]
    assert after.time_s > before.time_s + 0.9
    assert (after.flow_px - before.flow_px).std() == pytest.approx(0.07, abs=0.015)


def test_the_fixed_camera_draws_what_its_projection_says():
    scene = CUBE.model_copy(update={"camera": CameraSpec(noise=0)})
    with SimCell(scene, sensors=Sensors.for_touch(1)) as cell:
        frame = upright(cell, [0, 0.04, 0.06]).frames[FIXED]
        red = frame.crop(frame.bounds)[..., 0].astype(float)
        corners_m = cell.piece.hole_m - cell.stage[:3] + [[x, -0.0105, 0] for x in (-0.0105, 0.0105)]
    seen = np.pad(corners_m, ((0, 0), (0, 1)), constant_values=1) @ fixed_camera.PROJECTION.T
    (left, row), (right, _) = 48 * (1 + seen[:, :2] / seen[:, 2:])
    line = red[int(row) - 3, int(left) - 3 : int(right) + 4]
    dark = np.flatnonzero(line < 0.7 * line[0]) + int(left) - 3
    assert (dark[0], dark[-1] + 1) == pytest.approx((left, right), abs=0.75)


@pytest.mark.parametrize("arms", [1, 2])
def test_the_tool_poses_do_not_reveal_the_grasps(arms):
    with SimCell(CUBE, sensors=Sensors.for_touch(arms)) as cell:
        turns = []
        for seed in range(20):
            cell.load_piece(seed)
            assert not any(arm[-1].pose[3:].any() for arm in cell.tare().samples)
            turns.append(np.degrees(cell.physics.peg_in_hole()[3:]))
        assert 3.5 < np.abs(turns).max() < 6.5  # both parts are turned, by up to 3 degrees each
        cell.load_piece(0, seated=True)
        assert cell.physics.peg_in_hole() == pytest.approx([0, 0, -0.01, 0, 0, 0], abs=1e-6)
