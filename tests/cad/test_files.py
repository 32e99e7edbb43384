"""Files as CAD programs export them give the part as drawn, or a refusal that names the cause."""

import re
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pegwise.cad import step, survey
from pegwise.cad.pair import assemble, upright
from pegwise.cad.read import read_cad
from pegwise.core.cad import MeshChoice
from pegwise.core.errors import BadInput
from pegwise.core.scene import load_scene
from pegwise.sim.shapes import build_part
from tests.cad.workshop import ELL, PAIRS, PLATE, block, mesh_of, prism, rod, twice, write_scene

KEY, SOCKET = block(10, 6, -10, 20), PLATE - block(10.3, 6.4, -11, 1)


@pytest.fixture
def panel(outside):
    return outside / "data/parts/wrs_02-PANEL.step"


def measured(scene_file):
    part = build_part(load_scene(scene_file).part)
    return part.spec.clearance_mm, 1000 * part.floor_m


def text(mesh, kind):
    return mesh.export(file_type=kind).encode()


def with_faces(mesh, faces):
    return trimesh.Trimesh(mesh.vertices, faces, process=False)


def cracked(mesh):
    corners = mesh.triangles + np.random.default_rng(0).uniform(-0.002, 0.002, mesh.triangles.shape)
    return trimesh.Trimesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3), process=False)


UNTIDY = {
    "metres": lambda m: m.apply_scale(0.001),
    "inches": lambda m: m.apply_scale(1 / 25.4),
    "far off centre": lambda m: m.apply_translation([1500, -2200, 800]),
    "inside out": lambda m: with_faces(m, m.faces[:, ::-1]),
    "some faces flipped": lambda m: with_faces(m, [f[:: 1 if i % 3 else -1] for i, f in enumerate(m.faces)]),
    "faces twice": lambda m: with_faces(m, np.vstack([m.faces, m.faces[::2]])),
    "double-sided": lambda m: with_faces(m, np.vstack([m.faces, m.faces[:, ::-1]])),
    "no underside": lambda m: with_faces(m, m.faces[m.face_normals[:, 2] > -0.5]),
    "faces missing": lambda m: with_faces(
        fine := m.subdivide().subdivide(), np.delete(fine.faces, np.s_[::41], 0)
    ),
    "cracked": cracked,
    "text": lambda m: text(m, "stl_ascii"),
    "text from Windows": lambda m: b"\xef\xbb\xbf" + text(m, "stl_ascii").upper().replace(b"\n", b"\r\n"),
    "decimal commas": lambda m: text(m, "stl_ascii").replace(b".", b","),
    "binary that begins with solid": lambda m: b"solid facet " + m.export(file_type="stl")[12:],
    "OBJ without its materials": lambda m: b"mtllib gone.mtl\nusemtl Stahl \xe4\n" + text(m, "obj"),
    "OBJ with normals": lambda m: re.sub(
        rb"(?m)^f (\d+) (\d+) (\d+)", rb"f \1//1 \2//1 \3//1", text(m, "obj")
    ),
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_an_untidy_export_measures_like_a_clean_one(tmp_path, kind):
    scene = write_scene(tmp_path, *(UNTIDY[kind](mesh_of(solid)) for solid in (KEY, SOCKET)))
    assert measured(scene) == pytest.approx((0.3, 11), abs=0.012)


def test_a_concave_polygon_and_shells_that_overlap_are_read_as_drawn(tmp_path):
    lines = [f"v {x} {y} {z}" for z in (-8, 20) for x, y in np.roll(ELL, 1, axis=0)]
    lines += [f"f {i + 1} {(i + 1) % 6 + 1} {(i + 1) % 6 + 7} {i + 7}" for i in range(6)]
    (tmp_path / "ell.obj").write_text("\n".join([*lines, "f 6 5 4 3 2 1", "f -6 -5 -4 -3 -2 -1"]))
    mesh = read_cad(tmp_path / "ell.obj", "ell").bodies[0].mesh
    assert np.linalg.norm(mesh.crosses(), axis=1).sum() / 2 == pytest.approx(
        prism(ELL, -8, 20).surface_area()
    )
    headed = trimesh.util.concatenate([mesh_of(rod(6, -8, 5)), mesh_of(rod(12, 0, 10))])
    assert measured(write_scene(tmp_path, headed, PAIRS["headed pin"][1])) == pytest.approx(
        (0.1, 8), abs=0.005
    )


def test_an_assembly_lying_along_y_is_taken_apart(tmp_path):
    both = trimesh.util.concatenate([mesh_of(SOCKET), mesh_of(KEY)])
    both.vertices = both.vertices @ upright("+y")
    assert measured(write_scene(tmp_path, both, None, mesh_axis="+y")) == pytest.approx((0.3, 11), abs=0.002)


@pytest.mark.parametrize("name", ["headed pin", "counterbore", "two prongs", "collar", "ell"])
def test_a_peg_drawn_elsewhere_is_put_into_its_hole(tmp_path, name):
    peg, hole, clearance_mm, stop_mm, _ = PAIRS[name]
    away = peg.rotate([0, 0, 33.3]).rotate([90, 0, 0]).translate([70, 5, 3])
    scene = write_scene(tmp_path, away, hole, hole_number=1, peg_axis="+y", mesh_unit="mm")
    assert measured(scene) == pytest.approx((clearance_mm, stop_mm), abs=0.012)


def survey_of(folder, files, **choice):
    files = [(path, path.name) for path in files]
    return survey.survey(survey.Order(files=files, choice=MeshChoice(**choice), folder=folder))


def test_an_import_proposes_the_axis_and_the_hole_that_fits(tmp_path):
    plate = (PLATE - twice(rod(5, -15, 1), 24) - rod(8.3, -9, 1)).rotate([0, 90, 0])
    write_scene(tmp_path, rod(8, 100, 130), plate)
    report = survey_of(tmp_path, [tmp_path / "peg.stl", tmp_path / "hole.stl"])
    assert (report.choice.mesh_axis, report.choice.mesh_unit, report.refusal) == ("-x", "mm", None)
    assert sorted(hole.size_mm for hole in report.holes) == [5, 5, 8.3]
    assert report.holes[report.choice.hole_number - 1].centre_mm == pytest.approx((0, 0, 0), abs=0.01)
    assert (report.figures.clearance_mm, report.figures.floor_mm) == pytest.approx((0.3, 9), abs=0.003)


def test_an_import_that_is_refused_still_has_meshes_to_look_at(tmp_path):
    write_scene(tmp_path, block(10.4, 6, -10, 20), SOCKET)
    report = survey_of(
        tmp_path, [(tmp_path / n).rename(tmp_path / f"my {n}") for n in ("peg.stl", "hole.stl")]
    )
    assert report.figures is None and "interference fit" in report.refusal
    assert np.ptp(read_cad(tmp_path / "peg.stl", "").bodies[0].mesh.bounds[:, 0]) == pytest.approx(10.4)


def test_step_and_stl_of_one_panel_agree(tmp_path, panel):
    mesh_of(rod(3, 100, 120)).export(tmp_path / "pin.stl")
    pin = read_cad(tmp_path / "pin.stl", "pin")
    choice = MeshChoice(mesh_unit="mm", hole_number=1, mesh_axis="-z")
    fits = [assemble(pin, read_cad(panel.with_suffix(s), s), choice).fit for s in (".step", ".stl")]
    assert fits[0].origin == pytest.approx(fits[1].origin, abs=0.02)
    assert fits[0].clearance_mm == pytest.approx(fits[1].clearance_mm, abs=0.05)


STL, OBJ = mesh_of(KEY).export(file_type="stl"), text(mesh_of(KEY), "obj")
BARBED = rod(8, -13, 20) + rod(9, -18, -14.5)


@pytest.mark.parametrize(
    ("peg", "hole", "keys", "cause"),
    [
        (
            block(10.4, 6, -10, 20),
            SOCKET,
            {},
            "interference fit: the peg overlaps the hole's wall by 0.05 mm",
        ),
        (block(10.3, 6, -10, 20), SOCKET, {}, "line-to-line"),
        (BARBED + rod(8, -15, -13), PLATE - rod(8.2, -15, 1), {}, "straight push: an undercut of 0.40 mm"),
        (KEY.translate([0, 0, 30]), SOCKET, {}, "not in the hole.*hole_number.*1: 12.13 mm at x"),
        (KEY.translate([25.5, 0, 0]), SOCKET, {}, "beside the part"),
        (KEY.translate([5, 0, 0]), SOCKET, {}, "run into each other"),
        (KEY, SOCKET, {"hole_number": 2}, "there is no hole 2"),
        (KEY, SOCKET, {"mesh_unit": "m"}, "unit is doubtful"),
        (KEY, SOCKET, {"mesh_unit": "in"}, "unit is doubtful"),
        (KEY.scale([0.2] * 3), SOCKET.scale([0.2] * 3), {}, "unit is doubtful.*2 mm if it is mm.*50.8 mm"),
        (KEY, SOCKET, {"depth_mm": 12}, "depth_mm is 12, but the peg goes only 11.00 mm"),
        (KEY, SOCKET, {"clearance_mm": 1}, "clearance_mm is measured from the meshes"),
        (KEY, SOCKET, {"hole_mesh": "gone.stl"}, "there is no file gone.stl"),
        (KEY, None, {}, "one body"),
        (STL[:-70], SOCKET, {}, "peg.stl: it is damaged.*announces 12 triangles and holds 10"),
        (
            STL[:96] + b"\0\0\xc0\x7f" + STL[100:],
            SOCKET,
            {},
            "peg.stl: it is damaged: a coordinate is no number",
        ),
        (text(mesh_of(KEY), "stl_ascii")[:-400].rpartition(b"endloop")[0], SOCKET, {}, "cut short"),
        (OBJ + b"\nf 1 2 99", SOCKET, {}, "uses a vertex that the file does not hold"),
        (b"v 0 0 0\nv 1 x 0\n", SOCKET, {}, "line 2 .'v 1 x 0'. is no vertex"),
        (b"", SOCKET, {}, "holds no surfaces"),
        (b"PK\x03\x04", SOCKET, {}, "not STL, OBJ or STEP"),
        (b"ISO-10303-21;\nHEADER;", SOCKET, {}, "cut short"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(tmp_path, peg, hole, keys, cause):
    with pytest.raises(BadInput, match=cause):
        measured(write_scene(tmp_path, peg, hole, **keys))


@pytest.mark.parametrize(("size", "cause"), [(84 + 50 * 2_000_001, "2,000,000 triangles"), (10**9, "400 MB")])
def test_a_file_past_the_limits_is_refused(tmp_path, size, cause):
    with (tmp_path / "big.stl").open("wb") as file:
        file.truncate(size)
    with pytest.raises(BadInput, match=cause):
        read_cad(tmp_path / "big.stl", "big.stl")


def test_a_step_file_with_entities_missing_is_refused(tmp_path, panel):
    lines = panel.read_bytes().splitlines()
    (tmp_path / "panel.step").write_bytes(b"\n".join(lines[:200] + lines[210:]))
    with pytest.raises(BadInput, match="damaged"):
        read_cad(tmp_path / "panel.step", "panel.step")


def test_a_library_that_crashes_ends_only_its_own_process(tmp_path, monkeypatch, panel):
    crash = [sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"]
    monkeypatch.setattr(step, "COMMAND", crash)
    monkeypatch.setattr(survey, "COMMAND", crash)
    with pytest.raises(BadInput, match="panel: the STEP library crashed"):
        read_cad(panel, "panel")
    with pytest.raises(BadInput, match="panel: a geometry library crashed"):
        survey.survey_apart(survey.Order(files=[(panel, "panel")], choice=MeshChoice(), folder=tmp_path))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.sampled_from([STL, OBJ, text(mesh_of(KEY), "stl_ascii")]), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_raises_anything_else(tmp_path_factory, content, data):
    at, folder = data.draw(st.integers(0, len(content))), tmp_path_factory.mktemp("damage")
    damaged = content[:at] + data.draw(st.binary(max_size=4)) + content[at + data.draw(st.integers(0, 4)) :]
    try:
        clearance_mm, _ = measured(write_scene(folder, damaged, SOCKET))
    except BadInput as error:
        assert "stl" in str(error)
    else:
        assert 0.01 < clearance_mm < 4.01
