from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pegwise.core.errors import BadInput
from pegwise.core.scene import Scene, load_scene

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))


def read(folder, content):
    path = folder / "scene.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_scene(path)


def test_only_the_name_is_needed(tmp_path):
    scene = read(tmp_path, 'name = "A"')
    assert (scene.part.size_mm, scene.part.clearance_mm, scene.camera.latency_ms) == (10, 0.3, 40)


def test_the_examples_load():
    assert len({load_scene(path).name for path in EXAMPLES}) == 4


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = 'name = "Stift Ø8"\n[part]\nsize_mm = 8\n'
    assert read(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig")) == read(tmp_path, text)


def test_a_photo_is_found_beside_the_file(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "top.png")
    assert read(tmp_path, 'name = "A"\n[part]\nsurface = "top.png"').part.photo == tmp_path / "top.png"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[part]\nsize_mm = 8", "name is missing"),
        ('name = "A"\n[part]\nsize = 8', "part.size is not a known key .*size_mm"),
        ('name = "A"\n[light]', "light is not a known key .*lighting"),
        ('name = "A"\n[part]\nclearance_mm = -1', "part.clearance_mm = -1"),
        ('name = "A"\n[part]\nsize_mm = nan', "part.size_mm"),
        ('name = "A"\n[part]\nsize_mm = true', "part.size_mm"),
        ('name = "A"\n[part]\nsize_mm = 0,3', "not valid TOML.*line 3"),
        ('name = "A"\n[part]\nshape = "oval"', "hexagon"),
        ('name = "A"\n[part]\nsurface = "#ggg"', "#rrggbb"),
        ('name = "A"\n[part]\npeg_color = "red"', "#rrggbb"),
        ('name = "A"\n[part]\nsurface = "gone.jpg"', "gone.jpg: No such file"),
        ('name = "A"\n[part]\nsurface = "scene.toml"', "not an image"),
        ('name = "A"'.encode("utf-16"), "UTF-8"),
        pytest.param("name = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 70_000, "at most 64,000 bytes", id="long"),
    ],
)
def test_a_wrong_scene_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=f"scene.toml: .*{cause}"):
        read(tmp_path, content)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data())
def test_a_damaged_scene_is_read_or_refused(tmp_path_factory, data):
    raw = bytearray(EXAMPLES[-1].read_bytes())
    start = data.draw(st.integers(0, len(raw)))
    raw[start : start + data.draw(st.integers(0, 9))] = data.draw(st.binary(max_size=6))
    try:
        assert isinstance(read(tmp_path_factory.getbasetemp(), bytes(raw)), Scene)
    except BadInput as error:
        assert "scene.toml" in str(error)
