"""Preflight, the hand push, manual moves and the gripper."""

import threading
import time

import numpy as np
import pytest

from pegwise.core.errors import BadInput, Halted
from pegwise.hardware.cell import RealCell
from pegwise.hardware.monitor import Monitor
from pegwise.hardware.preflight import controller_blockers, preflight
from pegwise.hardware.problems import NotReady
from pegwise.hardware.robotiq import Gripper


def codes(blockers):
    return {blocker.code for blocker in blockers}


def changed(setup, section, **values):
    return setup.model_copy(update={section: getattr(setup, section).model_copy(update=values)})


@pytest.mark.parametrize("rig", ["e_series"], indirect=True)
def test_preflight_lists_all_that_blocks_start(rig):
    assert preflight(rig.setup) == []
    rig.ask(
        "switches", local_mode=True, slider=0.4, protective_stop=True, force_frozen=True, camera_frozen=True
    )
    found = preflight(changed(rig.setup, "force", reversed=True))
    assert codes(found) == {"local_mode", "speed_slider", "safety", "force_stale", "camera", "force_sign"}
    assert "40%" in str(NotReady(found))
    assert rig.ask("state")["unlocks"] == 0


def test_a_running_program_is_left_alone(rig):
    since_s = time.monotonic()
    with RealCell(rig.setup) as running:
        assert codes(preflight(rig.setup)) == {"program_running"}
        with pytest.raises(NotReady, match="running a program"):
            RealCell(rig.setup)
        running.step([None])
    assert rig.ask("state", since_s=since_s)["moved_for_s"] == 0


def test_a_robot_that_refuses_connections(rig):
    rig.ask("switches", refused=True)
    assert codes(preflight(rig.setup)) == {"unreachable"}
    with pytest.raises(NotReady, match=f"{rig.host} does not answer"):
        RealCell(rig.setup)


def test_versions_registers_and_tcp_are_checked(rig):
    upper = changed(rig.setup, "robot", upper_registers=True)
    for version, words in (("5.15", "Choose e-Series"), ("10.7", "Pegwise needs"), ("3.4", "Pegwise needs")):
        rig.ask("switches", version=version)
        assert words in controller_blockers(upper)[0].text
    rig.ask("switches", version=None, reserved_registers=True)
    with pytest.raises(NotReady, match="registers are in use"):
        RealCell(rig.setup)
    with pytest.raises(NotReady, match=r"active TCP is \[12.0, -20.0, 210.0\]"):
        RealCell(changed(upper, "tool", tcp_mm=(0, 0, 210)))
    assert not rig.ask("state")["program_running"]


@pytest.mark.parametrize("rig", ["cb3", "e_series"], indirect=True)
def test_a_hand_push_shows_the_force_s_direction(rig):
    def pushed(monitor, way, force_n):
        rig.ask("push")
        return monitor.check_push(way, on_ready=lambda: rig.ask("push", force_n=force_n))

    with Monitor(rig.setup) as monitor:
        assert monitor.sample().pose[:3] == pytest.approx(rig.ask("state")["tcp_pose"][:3])
        assert pushed(monitor, "up", [0, 0, 15]).agrees
        assert pushed(monitor, "x", [15, 0, 0]).agrees
        time.sleep(0.1)
        wrench = monitor.sample().wrench
        assert wrench[:3] == pytest.approx([15, 0, 0], abs=0.7)
        assert wrench[3:] == pytest.approx([0, 0, 0], abs=0.03)  # about the TCP, and not the flange
        assert "degrees off" in pushed(monitor, "x", [0, 15, 0]).text
        rig.ask("switches", force_reversed=True)
        assert "against your push" in pushed(monitor, "up", [0, 0, 15]).text
        assert "No push" in monitor.check_push("up", within_s=0.1).text


def test_jog_and_freedrive_last_only_while_they_are_held(rig):
    rig.ask("piece")
    with RealCell(rig.setup) as cell:
        start = cell.step([None]).arm.pose
        for _ in range(8):
            jogged = cell.jog(np.array([0, 0, 0.008, 0, 0, 0])).arm.pose
        assert jogged[2] > start[2] + 0.001
        assert jogged[:2] == pytest.approx(start[:2], abs=0.0001)
        rig.ask("push", force_n=[20, 0, 0])
        for _ in range(12):
            guided = cell.freedrive().arm.pose
        assert guided[0] > jogged[0] + 0.001
        time.sleep(0.7)
        assert not rig.ask("state")["moving"]
        rig.ask("push")
        assert [cell.jog(np.array([0, 0, 0.008, 0, 0, 0])) for _ in range(8)][-1].arm.pose[2] > guided[
            2
        ] + 0.001


def test_the_gripper(rig):
    stop = threading.Event()
    with Gripper(rig.setup, stop) as gripper:
        gripper._set("ACT 0")  # as after a power cut
        assert codes(controller_blockers(rig.setup)) == {"gripper"}
        gripper.activate()
        gripper.release()
        assert not gripper.holding
        assert gripper.grip()
        stop.set()
        with pytest.raises(Halted):
            gripper.release()
        assert gripper.holding


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [("switches", {"link_gone": True}, "link_gone"), ("piece", {"seed": [-1]}, "seed"), ("fly", {}, "/push")],
)
def test_the_panel_names_a_bad_request(rig, action, body, words):
    with pytest.raises(BadInput, match=words):
        rig.ask(action, **body)
