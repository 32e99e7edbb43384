from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon

from pegwise.bench.part import capture_m, check_part
from pegwise.core.scene import PartSpec, Scene, Shape
from pegwise.sim.cell import SimCell
from pegwise.sim.shapes import build_part

SHAPES = get_args(Shape)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(SHAPES), st.floats(2, 30), st.floats(0.02, 4))
def test_the_hole_is_the_peg_grown_by_half_the_clearance(shape, size_mm, clearance_mm):
    part = build_part(PartSpec(shape=shape, size_mm=size_mm, clearance_mm=clearance_mm))
    peg, hole = Polygon(1000 * part.peg_outline), Polygon(1000 * part.hole_outline)
    assert hole.contains(peg)
    assert peg.exterior.distance(hole.exterior) == pytest.approx(clearance_mm / 2, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "area_mm2"),
    [("round", 78.54), ("square", 100), ("hexagon", 86.60), ("d", 67.36), ("triangle", 31.77)],
)
def test_sizes_mean_what_the_manual_says(shape, area_mm2):
    outline = build_part(PartSpec(shape=shape)).peg_outline
    assert Polygon(1000 * outline).area == pytest.approx(area_mm2, rel=0.003)


@pytest.mark.parametrize("clearance_mm", [0.1, 2.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_hole_captures_no_more_than_its_clearance(shape, clearance_mm):
    row = check_part(Scene(name="part", part=PartSpec(shape=shape, clearance_mm=clearance_mm)))
    assert row["clearance_mm"] == pytest.approx(clearance_mm, abs=0.002)
    assert row["capture_mm"] == pytest.approx(clearance_mm / 2, abs=0.03)


def test_the_compliant_grasp_does_not_make_a_tight_hole_easier():
    with SimCell(Scene(name="part", part=PartSpec(clearance_mm=0.1))) as cell:
        assert capture_m(cell) == pytest.approx(0.00005, abs=0.00003)


def test_every_piece_is_new_and_a_seed_repeats():
    with SimCell(Scene(name="part")) as cell:
        pieces = []
        for seed in (1, 2, 1):
            cell.load_piece(seed)
            piece = cell.piece
            pieces.append(
                [*piece.hole_m[:2], *piece.start_m[:2], *piece.grasp_m[:2], piece.look.lighting.intensity]
            )
    assert pieces[0] == pieces[2]
    assert (np.array(pieces[0]) != pieces[1]).all()
