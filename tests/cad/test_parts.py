"""Parts from CAD files collide as they were drawn."""

import numpy as np
import pytest
from manifold3d import Manifold, OpType

from pegwise.bench.part import check_part
from pegwise.cad.convex import hole_pieces, peg_pieces
from pegwise.cad.drawn import lightened
from pegwise.cad.fit import measure
from pegwise.cad.mesh import Mesh
from pegwise.core.scene import load_scene
from pegwise.sim.cell import SimCell
from pegwise.sim.render import FULL_FRAME
from pegwise.skills.driver import UP, hybrid
from tests.cad.workshop import PAIRS, block, mesh_of, rod, write_scene


def as_mesh(solid):
    mesh = mesh_of(solid)
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces))


@pytest.mark.parametrize(
    ("name", "clearance_mm"), [("rectangle-12", 0.22), ("spout", 0.83), ("collar", 0.54), ("round-8", 0.113)]
)
def test_public_pairs_have_their_known_clearance(name, clearance_mm, outside):
    row = check_part(load_scene(outside / f"scenes/cad/{name}.toml"))
    assert row["clearance_mm"] == pytest.approx(clearance_mm, abs=0.012)
    chamfer_mm = 0.5 if name == "round-8" else 0
    assert row["capture_mm"] == pytest.approx(clearance_mm / 2 + chamfer_mm, abs=0.1 if chamfer_mm else 0.01)


@pytest.mark.parametrize("name", PAIRS)
def test_the_pieces_hold_all_of_each_part_and_leave_the_clearance(name):
    peg, hole, clearance_mm, stop_mm, lead_in_mm = PAIRS[name]
    fit = measure(as_mesh(peg), as_mesh(hole))
    assert fit.clearance_mm == pytest.approx(clearance_mm, abs=0.005)
    assert fit.stop_mm == pytest.approx(stop_mm, abs=0.01 if lead_in_mm is not None else 0.3)
    assert lead_in_mm is None or fit.lead_in_mm == pytest.approx(lead_in_mm, abs=0.02)

    def solid(pieces, shift):
        return Manifold.batch_boolean(list(map(Manifold.hull_points, pieces)), OpType.Add).translate(shift)

    pegs = solid(peg_pieces(fit), fit.origin - [0, 0, fit.depth_mm])
    holes = solid(hole_pieces(fit), fit.origin)
    mating = block(30, 20, -fit.depth_mm - 2, 2)
    for drawn, pieces in ((peg, pegs), (hole, holes)):
        assert ((drawn ^ mating) - pieces).volume() < 0.002 * (drawn ^ mating).surface_area()
    for angle in np.arange(5) * 1.3:
        shift = (clearance_mm / 2 - 0.014) * np.array([np.cos(angle), np.sin(angle)])
        assert (pegs.translate([*shift, 0.5]) ^ holes).volume() < 1e-6


@pytest.mark.parametrize(("name", "capture_mm"), [("two prongs", 0.15), ("chamfered key", 0.95)])
def test_a_hole_captures_its_gap_and_its_chamfer(tmp_path, name, capture_mm):
    row = check_part(load_scene(write_scene(tmp_path, *PAIRS[name][:2])))
    assert row["capture_mm"] == pytest.approx(capture_mm, abs=0.03 if capture_mm < 0.5 else 0.1)


def pushed_down(cell):
    goal = cell.tare().arm.pose[:3] - 0.05 * UP
    for _ in range(50):
        cell.step([hybrid(goal, np.zeros(3), 0.01, -10 * UP)])
    return cell.verdict()


def test_a_head_stops_its_pin_and_the_fixture_stops_one_in_an_open_hole(tmp_path):
    pin, plate = PAIRS["headed pin"][:2]
    for name, peg, stop_mm in (("headed", pin, 8), ("plain", rod(6, -11, 20), 11)):
        (tmp_path / name).mkdir()
        with SimCell(load_scene(write_scene(tmp_path / name, peg, plate, depth_mm=6))) as cell:
            cell.load_piece(0, seated=True)
            verdict = pushed_down(cell)
        assert (verdict.seated, 1000 * verdict.depth_m) == (True, pytest.approx(stop_mm, abs=0.02))


def test_a_collar_that_goes_down_beside_its_post_is_not_seated(tmp_path):
    with SimCell(
        load_scene(write_scene(tmp_path, *PAIRS["collar"][:2], depth_mm=4, surface="#ff0000"))
    ) as cell:
        poses = cell.piece.start_poses
        poses[0, :3] = poses[1, :3] + [0.015, 0, 0.001]
        cell.place(cell.piece, np.random.default_rng(0), poses=poses)
        red, green, _ = np.moveaxis(cell.render(cell.snapshot(), FULL_FRAME).astype(int), 2, 0)
        assert (red > green + 50).mean() > 0.05
        verdict = pushed_down(cell)
    assert verdict.depth_m > 0.004 and not verdict.seated


def test_thinning_keeps_the_fit():
    peg, hole = PAIRS["countersink"][:2]
    fine = as_mesh(hole.refine(6))
    light = lightened(fine, 1000, fine_mm=7)
    assert len(light.faces) <= 1000 < len(fine.faces) / 10
    assert measure(as_mesh(peg), light).clearance_mm == pytest.approx(0.2, abs=0.005)
