"""The touch skill on a real cell: a fixed camera, and fingers whose markers are tracked in their pictures."""

import json
import subprocess
import sys

import numpy as np
import pytest

from pegwise.bench.ur_rig import JudgedCell, Rig
from pegwise.cell import fixed_camera
from pegwise.cell.messages import Flow
from pegwise.core.sensors import Sensors
from pegwise.jobs.real_rig import RealRig
from pegwise.sim.fingers import MARKERS
from pegwise.skills.touch.demonstrate import Demonstrator
from pegwise.skills.touch.recipe import TouchRecipe

SCENE = """name = "Red pin"
[part]
size_mm = 20
clearance_mm = 1
depth_mm = 10
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    (scene := tmp_path_factory.mktemp("scene") / "pin.toml").write_text(SCENE)
    with Rig("e-series", scene, "touch") as rig:
        yield rig


def test_a_demonstration(rig):
    messages = []
    with JudgedCell(rig, sink=messages.append) as cell:
        observation = cell.tare()
        assert (cell.sensors, cell.worn) == (Sensors.for_touch(1), [])
        assert observation.frames["fixed"].bounds == fixed_camera.BOUNDS
        for flow in observation.flows.values():
            assert np.abs(flow.rest_px - MARKERS.rest_px).max() < 13  # the same order; the grip spreads them
            assert np.abs(flow.flow_px).max() < 1
        demonstrator = Demonstrator(cell, TouchRecipe.load(None, 1))
        path = demonstrator.take_apart(lambda _, height_m: np.eye(6)[2] if height_m < 0.025 else None)
        assert cell.verdict().depth_m < -0.02
        assert demonstrator.replay(path)
        assert cell.verdict().depth_m > 0.009
    assert {each.finger for each in messages if isinstance(each, Flow)} == set(cell.sensors.fingers)


def test_the_one_peg_goes_to_drawn_starts_and_is_seated_again(rig):
    with JudgedCell(rig) as cell:
        pieces, starts = RealRig(cell, 0.01), []
        for seed in (1, 2):
            pieces.present(seed, TouchRecipe.load(None, 1))
            assert cell.verdict().depth_m < -0.04
            starts.append(cell.step([None]).arm.pose[:2])
        assert 0.005 < np.linalg.norm(starts[0] - starts[1]) < 0.06
        pieces.seat(3)
        assert cell.verdict().depth_m > 0.009


def test_calibration_presses_teach_the_fingers_the_load(rig, tmp_path):
    (setup := tmp_path / "setup.json").write_text(rig.setup.model_dump_json())
    command = [sys.executable, "-m", "pegwise.cli.main", "tactile", "calibrate", setup, "--frames", "45"]
    refused = subprocess.run(command, input=b"n\n", capture_output=True, check=False)
    assert (refused.returncode, rig.ask("state")["program_running"]) == (1, False)
    subprocess.run([*command, "--yes", "--out", tmp_path / "fit.json"], check=True)
    fitted = json.loads((tmp_path / "fit.json").read_text())
    assert np.shape(fitted["basis"]["components"]) == (2 * 99 * 2, 15)
    assert np.shape(fitted["basis"]["to_load"]) == (16, 6)
    assert all(finger["residual_px"] < 0.6 * finger["flow_px"] for finger in fitted["fingers"])
