import json
import subprocess
import sys
from pathlib import Path

import pytest

from pegwise.core.scene import load_scene

EXAMPLES = Path(__file__).parents[2] / "examples"


def pegwise(*arguments):
    command = [sys.executable, "-m", "pegwise.cli.main", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def rows(*arguments):
    done = pegwise(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def scenes(outside):
    return outside / "scenes"


def test_part_check_reports_each_scene_in_order():
    found = rows("part", "check", EXAMPLES / "hex-key.toml", EXAMPLES / "dowel-pin.toml")
    assert [row["scene"] for row in found] == ["Hexagonal key", "Dowel pin in grey plastic"]
    assert [row["capture_mm"] for row in found] == pytest.approx([0.4, 0.2], abs=0.03)


def test_default_beats_the_spiral_on_a_patterned_part(scenes):
    methods = ["--method", "default", "--method", "spiral"]
    default, spiral = rows("bench", "seam", scenes / "hard/shadow-blotches.toml", *methods, "--trials", 10)
    assert (default["method"], default["successes"], default["false_successes"]) == ("default", 10, 0)
    assert default["mean_cycle_s"] < 5.1
    assert default["teach_robot_s"] < 40
    assert spiral["successes"] < 9


def test_touch_seats_an_unseen_part_and_fails_when_blind(scenes):
    options = ["--method", "default", "--method", "blind", "--clearance", 0.8, "--trials", 10]
    default, blind = rows("bench", "touch", scenes / "touch/unseen-red-hexagon.toml", *options)
    assert (default["clearance_mm"], default["arms"], default["false_successes"]) == (0.8, 2, 0)
    assert default["successes"] >= 9
    assert default["mean_peak_force_n"] < 15
    assert blind["successes"] <= 4


def test_a_refused_teach_fails_all_its_trials(tmp_path):
    (tmp_path / "dark.toml").write_text('name = "Dark"\n[lighting]\nintensity = 0\nambient = 0')
    (row,) = rows("bench", "seam", tmp_path / "dark.toml", "--trials", 7)
    assert (row["trials"], row["successes"], row["mean_cycle_s"]) == (7, 0, None)
    assert "Add light" in row["refused"]


def test_drawn_scenes_load_and_overwrite_nothing(tmp_path):
    sizes = [
        load_scene(Path(row["scene"])).part.size_mm for row in rows("bench", "scenes", tmp_path, "--count", 6)
    ]
    assert (min(sizes), max(sizes)) == (3, 20)
    assert "not empty" in pegwise("bench", "scenes", tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["part", "check", "gone.toml"], "gone.toml: No such file"),
        (["bench", "seam", EXAMPLES / "hex-key.toml", "--method", "best"], "Choose from default, paper"),
        (["bench", "seam", EXAMPLES / "hex-key.toml", "--weights", "gone"], "seam-locator.safetensors"),
        (["bench", "touch", EXAMPLES / "hex-key.toml", "--method", "best"], "Choose from default, blind"),
        (["bench", "touch", EXAMPLES / "hex-key.toml", "--weights", "gone"], "touch-two-arms.safetensors"),
    ],
)
def test_bad_input_names_its_cause_without_a_traceback(arguments, cause):
    done = pegwise(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
