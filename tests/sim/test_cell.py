import threading
from dataclasses import replace

import numpy as np
import pytest

from pegwise.cell.interface import WRIST, Box, Setpoint
from pegwise.cell.messages import ArmMessage, ImageMessage
from pegwise.core.errors import Halted
from pegwise.core.scene import CameraSpec, LightingSpec, PartSpec, Scene
from pegwise.core.sensors import Sensors
from pegwise.sim import ur5e
from pegwise.sim.cell import SimCell
from pegwise.sim.model import camera_matrix
from pegwise.skills.driver import UP, hybrid
from pegwise.skills.seam.window import transform

SCENE = Scene(name="part")


def over_the_surface(cell, height_m=0.0005):
    piece = replace(cell.piece, start_m=np.array([0.015, 0, height_m]), grasp_m=np.zeros(3))
    cell.place(piece, np.random.default_rng(0))
    return cell.tare().arm.pose


def wrenches(cell, setpoint, steps):
    return np.array([sample.wrench for _ in range(steps) for sample in cell.step([setpoint]).samples[0]])


def test_the_arm_moves_24_ms_after_a_command():
    with SimCell(SCENE) as cell:
        start = cell.tare().arm.pose
        samples = cell.step([Setpoint(start + np.eye(6)[0], 0.005)]).samples[0]
    moved_mm = [1000 * (sample.pose[0] - start[0]) for sample in samples[:5]]
    assert moved_mm == pytest.approx([0, 0, 0, 0.04, 0.08], abs=1e-6)


def test_the_force_sensor_has_bias_and_noise_until_tared():
    with SimCell(SCENE) as cell:
        assert wrenches(cell, None, 40).mean(axis=0) == pytest.approx(cell.piece.force_bias, abs=0.03)
        cell.tare()
        tared = wrenches(cell, None, 40)[:, :3]
    assert tared.mean(axis=0) == pytest.approx(0, abs=0.15)
    assert tared.std(axis=0) == pytest.approx(0.1, abs=0.02)


def test_sliding_keeps_a_steady_force_against_grasp_and_friction():
    with SimCell(SCENE) as cell:
        pose = over_the_surface(cell)
        wrenches(cell, hybrid(pose[:3] - 0.01 * UP, pose[3:], 0.005, -10 * UP), 20)
        pressed_mm = 1000 * (cell.piece.hole_m[2] - cell.step([None]).arm.pose[2])
        sliding = wrenches(
            cell, hybrid(pose[:3] + np.array([0, 0.01, -0.01]), pose[3:], 0.005, -10 * UP), 30
        )[60:]
    assert 10 / pressed_mm == pytest.approx(20, rel=0.05)
    assert sliding[:, 2] == pytest.approx(10, abs=1)
    assert sliding[:, 1].mean() == pytest.approx(-3, abs=0.2)


def test_the_guard_ends_a_plunge_below_the_fault_force():
    with SimCell(SCENE) as cell:
        pose = over_the_surface(cell)
        wrenches(cell, Setpoint(pose - np.eye(6)[2], 0.005), 30)
        assert cell.limits.force_n < cell.verdict().peak_force_n < 27


def test_stop_brings_the_arm_to_rest_and_holds():
    stop, messages = threading.Event(), []
    with SimCell(SCENE, stop=stop, sink=messages.append) as cell:
        rising = Setpoint(cell.tare().arm.pose + np.eye(6)[2], 0.025)
        cell.step([rising])
        stop.set()
        for _ in range(2):
            with pytest.raises(Halted, match="Stop"):
                cell.step([rising])
    speeds = [message.velocity[2] for message in messages if isinstance(message, ArmMessage)]
    assert max(speeds) == pytest.approx(0.025)
    assert speeds[-5:] == [0] * 5


def test_pictures_for_people_come_without_a_step():
    topics, both = {}, threading.Event()

    def sink(message):
        if isinstance(message, ImageMessage):
            topics[message.topic] = message.pixels
            if len(topics) == 2:
                both.set()

    with SimCell(SCENE, sink=sink):
        assert both.wait(60)
    assert topics["wrist"].shape == (480, 640, 3)
    assert topics["overview"].std() > 20


def test_a_frame_shows_the_past_and_a_crop_is_part_of_the_whole():
    scene = Scene(name="part", camera=CameraSpec(latency_ms=90, noise=0, roll_deg=20))
    with SimCell(scene) as cell:
        assert WRIST not in cell.step([None]).frames
        frame = cell.step([None], 0.1).frames[WRIST]
        whole, crop = frame.crop(frame.bounds), frame.crop(Box(250, 170, 131, 90))
    assert frame.time_s - frame.snapshot.time_s == pytest.approx(0.09)
    assert np.mean(abs(whole[170:260, 250:381].astype(int) - crop) > 2) < 0.002


def test_the_camera_sees_a_tenth_of_a_millimetre_a_pixel():
    ends = transform(camera_matrix(SCENE), np.array([[-0.005, 0, 0], [0.005, 0, 0]]))
    assert ends[1] - ends[0] == pytest.approx([100, 0], abs=0.1)


def test_a_lamp_behind_throws_the_shadow_toward_the_camera():
    light = LightingSpec(azimuth_deg=180, elevation_deg=45)
    with SimCell(Scene(name="part", part=PartSpec(gloss=0), lighting=light)) as cell:
        frame = cell.frame_at(cell.piece.hole_m + 0.001 * UP)
        shaded, lit = (frame.crop(Box(left, 290, 10, 10)).mean() for left in (315, 450))
        light = cell.piece.look.lighting
    assert shaded == pytest.approx(235 * light.ambient, abs=3)
    assert lit - shaded == pytest.approx(
        235 * light.intensity * np.sin(np.radians(light.elevation_deg)), abs=3
    )


def test_a_second_arm_can_hold_the_hole_and_feels_the_same_contact():
    with SimCell(SCENE, sensors=Sensors(arms=2)) as cell:
        pose = over_the_surface(cell)
        for _ in range(30):
            observation = cell.step([hybrid(pose[:3] - 0.01 * UP, pose[3:], 0.005, -5 * UP), None])
    assert [arm[-1].wrench[2] for arm in observation.samples] == pytest.approx([5, -5], abs=0.6)


def test_a_peg_beside_the_part_is_not_seated_however_low_it_is():
    with SimCell(SCENE) as cell:
        cell.place(replace(cell.piece, start_m=np.array([0.05, 0, -0.011])), np.random.default_rng(0))
        assert cell.verdict().depth_m > 0.01
        assert not cell.verdict().seated


def test_the_tool_turns_about_the_base_axes():
    with SimCell(SCENE) as cell:
        goal = over_the_surface(cell, 0.02) + np.array([0, 0, 0, 0.1, -0.2, 0.3])
        for _ in range(50):
            pose = cell.step([Setpoint(goal, 0.01)]).arm.pose
    assert pose == pytest.approx(goal, abs=1e-4)


def test_the_drawn_arm_keeps_its_link_lengths():
    shoulder, elbow, wrist1, wrist2, _ = ur5e.joints(np.array([0.5, -0.1, 0.3]))
    lengths = np.linalg.norm([elbow - shoulder, wrist1 - elbow, wrist2 - wrist1], axis=1)
    assert lengths == pytest.approx([ur5e.A2, ur5e.A3, np.hypot(ur5e.D4, ur5e.D5)])
