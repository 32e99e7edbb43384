"""Set-ups, cameras, frames of reference and parsers, with no robot."""

import json
import os
import signal
import socket
import time

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pegwise.core.errors import BadInput
from pegwise.core.setup import Camera, Robot, Setup, load_setup
from pegwise.hardware.cameras import LiveCamera
from pegwise.hardware.freshness import Freshness
from pegwise.hardware.mount import Mount
from pegwise.hardware.problems import LINK_SILENT, NotReady
from pegwise.hardware.robotiq import ForceRecords

SETUP = {
    "robot": {"host": "robot.invalid", "model": "e-series"},
    "tool": {"tcp_mm": [0, 0, 200]},
    "camera": {"kind": "usb", "source": "0", "exposure": 100},
    "workspace": {"low_mm": [300, -100, 0], "high_mm": [600, 100, 200]},
    "stage_mm": [450, 0, 60],
    "tip_check_mm": [550, 0, 70],
}
seeded = settings(max_examples=100, derandomize=True, deadline=None)


def edited(**sections):
    return SETUP | {name: SETUP.get(name, {}) | values for name, values in sections.items()}


def test_a_set_up_has_no_address_and_gentle_limits_by_default():
    assert Robot.model_fields["host"].is_required()
    setup = Setup.model_validate(SETUP)
    assert (setup.limits.speed_mm_s, setup.limits.force_n, setup.force_confirmed) == (10, 15, False)


def test_fingerprint_and_confirmation_follow_what_they_depend_on():
    setup = Setup.model_validate(SETUP).with_force_confirmed()
    stored = Setup.model_validate_json(setup.model_dump_json())
    assert (stored.fingerprint(), stored.force_confirmed) == (setup.fingerprint(), True)
    for change in (
        {"camera": {"mount": "new bracket"}},
        {"camera": {"exposure": 90}},
        {"tool": {"turn_deg": 5}},
    ):
        assert Setup.model_validate(edited(**change)).fingerprint() != setup.fingerprint()
    assert Setup.model_validate(edited(limits={"speed_mm_s": 20})).fingerprint() == setup.fingerprint()
    assert not Setup.model_validate(
        edited(force=setup.force.model_dump() | {"reversed": True})
    ).force_confirmed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"robot": {"model": "cb3"}}, "needs an FT 300-S"),
        ({"robot": {"host": "http://robot"}}, "robot.host"),
        ({"camera": {"exposure": None}}, "exposure to lock"),
        ({"camera": {"kind": "stream"}}, "begins with http"),
        ({"camera": {"crop": [600, 0, 100, 100]}}, "within the picture"),
        ({"limits": {"speed_mm_s": 500}}, "limits.speed_mm_s"),
        ({"limits": {"force_n": float("nan")}}, "limits.force_n"),
        ({"workspace": {"high_mm": [500, 100, 200]}}, "tip check lies outside"),
        ({"tool": {"length": 3}}, "tool.length"),
    ],
)
def test_a_bad_set_up_names_the_file_and_the_cause(tmp_path, change, words):
    (path := tmp_path / "cell.json").write_text(json.dumps(edited(**change)), encoding="utf-8-sig")
    with pytest.raises(BadInput, match=f"cell.json: .*{words}"):
        load_setup(path)


@seeded
@given(st.integers(0, 10**6), st.sampled_from([(0, 0, 1), (0, 0, -1), (1, 0, 0), (0.3, -0.5, 0.8)]))
def test_any_tcp_gives_z_up_the_peg_and_the_wrench_at_its_point(seed, direction):
    rng = np.random.default_rng(seed)
    flange, offset = Rotation.random(rng=rng), Rotation.random(rng=rng)
    tcp_mm, force, turn_deg = rng.uniform(-200, 200, 3), rng.uniform(-20, 20, 3), rng.uniform(-180, 180)
    tool = {"tcp_mm": tcp_mm, "tcp_rad": offset.as_rotvec(), "peg_direction": direction, "turn_deg": turn_deg}
    sensor = flange * Rotation.from_euler("z", turn_deg, degrees=True)
    moments = [np.cross(flange.apply(tcp_mm - [0, 0, mm]) / 1000, force) for mm in (0, 37)]
    readings = {"wrist": [*force, *moments[0]], "ft300": sensor.inv().apply([force, moments[1]]).ravel()}
    for kind, reading in readings.items():
        setup = Setup.model_validate(
            edited(tool=tool, force={"kind": kind, "offset_mm": 37, "turn_deg": turn_deg})
        )
        pose, wrench = Mount(setup).convert([1, 2, 3, *(flange * offset).as_rotvec()], reading)
        way = (flange * offset).apply(direction / np.linalg.norm(direction))
        assert Rotation.from_rotvec(pose[3:]).apply([0, 0, -1]) == pytest.approx(way, abs=1e-4)
        assert wrench == pytest.approx([*force, 0, 0, 0], abs=1e-9)


@seeded
@given(st.integers(1, 90), st.sampled_from([b"", b"\n", b"\r\n", b"(1, x)", b"\xff)"]))
def test_force_records_survive_any_break(size, between):
    stream = b"3 , 4)" + between.join(
        [b"(1 , 1 , 1 , 1 , 1 , 1)", b"( -1.5 , 2 , 3 , 4 , 5 , 6e-1 )", b"(7 , 7"]
    )
    records = ForceRecords()
    for start in range(0, len(stream), size):
        records.feed(stream[start : start + size])
    assert records.newest == [-1.5, 2, 3, 4, 5, 0.6]


def test_a_pause_of_the_whole_computer_holds_the_arm_but_does_not_halt_it():
    source = Freshness(LINK_SILENT, 0.05, 0.2)
    source.see("old", 10.0)
    source.see("old", 11.0)
    assert (source.late, source.lost) == (True, False)
    for tick in range(25):
        source.see("old", 11.0 + 0.008 * tick)
    assert source.lost


@pytest.fixture
def film(tmp_path):
    """Blue, with a red middle."""
    frame = np.full((240, 320, 3), (200, 0, 0), np.uint8)
    frame[:, 40:280] = (0, 0, 200)
    writer = cv2.VideoWriter(
        str(path := tmp_path / "a film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (320, 240)
    )
    for _ in range(2):
        writer.write(frame)
    writer.release()
    return Camera(kind="file", source=str(path), width=320, height=240)


def test_a_fixed_camera_is_cut_square_and_a_hung_one_holds_nothing_up(film):
    with LiveCamera(film.model_copy(update={"place": "fixed"})) as camera:
        picture = camera.wait()
        assert picture.pixels.shape == (240, 240, 3)
        assert picture.pixels.mean(axis=(0, 1)) == pytest.approx([200, 0, 0], abs=8)
        assert 0 <= time.monotonic() - picture.time_s < 5
        os.kill(camera._child.process.pid, signal.SIGSTOP)
        assert camera.newest().time_s >= picture.time_s
    assert camera._child.process.poll() is not None


@pytest.mark.parametrize(
    ("change", "words"),
    [({"width": 640}, "gives 320x240 pictures"), ({"source": __file__ + ".avi"}, "cannot be opened")],
)
def test_a_camera_says_why_it_cannot_be_used(film, change, words):
    with LiveCamera(film.model_copy(update=change)) as camera, pytest.raises(NotReady, match=words):
        camera.wait()


def test_a_stream_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        video = Camera(kind="stream", source=f"http://127.0.0.1:{silent.getsockname()[1]}/")
        with LiveCamera(video) as camera, pytest.raises(NotReady, match="no new pictures"):
            camera.wait(1.0)
