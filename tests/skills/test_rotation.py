"""Keyed pegs, a tilted fixture, a collar over a post, and tactile fingers, on the simulated cell."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon, box

from pegwise.bench.mishaps import WITH_FINGERS, Unlucky, by_senses
from pegwise.cell.control import command
from pegwise.cell.interface import Sample
from pegwise.cell.messages import ArmMessage
from pegwise.cell.poses import matrix
from pegwise.core.scene import LightingSpec, PartSpec, Scene, load_scene
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import hybrid, spun, turn_from, turned
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.outlines import area, ring
from pegwise.skills.seam.proof import prepare_proof
from pegwise.skills.seam.recipe import Card, Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.space import LEAN_DEG, TURN_DEG, teach_space
from pegwise.skills.seam.teach import teach
from pegwise.skills.seam.tip import find_tip
from pegwise.skills.trial import run_trial
from tests.cad.workshop import PAIRS, write_scene

KEY = Scene(name="square key", part=PartSpec(shape="square", size_mm=9, clearance_mm=0.3, surface="#d0c8b0"))
LEAN = np.radians([0.8, -0.6, 0])
seeded = settings(max_examples=40, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def lesson():
    """The peg is seated upright in a fixture that leans by a degree."""
    path = []

    def keep(message):
        if isinstance(message, ArmMessage):
            path.append(message.pose)

    with SimCell(KEY, sensors=WITH_FINGERS, sink=keep, watched=False) as cell:
        cell.load_piece(1)
        start_m = matrix(LEAN) @ [0, 0, -0.005] + [0, 0, -0.005]
        piece = replace(cell.piece, start_m=start_m, grasp_m=np.zeros(3), hold_rad=LEAN)
        cell.place(piece, np.random.default_rng(1))
        recipe = Recipe.from_bytes(teach(cell, METHODS["untaught"])[0].to_bytes())
        prepare_proof(cell, recipe, (5.0, -5.0))
        return recipe, piece, run_trial(cell, SeamSkill(recipe)), np.array(path)


@pytest.fixture(scope="module")
def cell():
    with SimCell(KEY, sensors=WITH_FINGERS) as cell:
        yield cell


def trial(cell, recipe, peg_deg, hole_deg):
    cell.load_piece(10)
    turns = {"grasp_rad": np.radians([0, 0, peg_deg]), "hold_rad": LEAN + np.radians([0, 0, hole_deg])}
    cell.place(replace(cell.piece, **turns), np.random.default_rng(0))
    return run_trial(cell, SeamSkill(recipe))


def test_teach_finds_the_axis_the_key_and_the_outline(lesson):
    card, piece = lesson[0].card, lesson[1]
    assert np.degrees(card.fit.rotation) == pytest.approx(np.degrees(LEAN), abs=0.4)
    assert card.fit.mouth_m == pytest.approx(piece.hole_m, abs=0.00007)
    assert np.degrees(card.fit.play_rad) == pytest.approx(np.degrees(0.3 / 9), abs=0.6)
    assert not card.fit.post
    assert Polygon(card.calibration.section_mm).hausdorff_distance(box(-4.5, -4.5, 4.5, 4.5)) < 0.6


def test_teach_and_its_proof_stay_in_the_space_that_is_shown(lesson):
    *_, proof, path = lesson
    assert proof.success
    low, high = teach_space(path[0], SimCell.tip_check_m)
    assert ((low < path[:, :3]) & (path[:, :3] < high)).all()
    assert 8 < np.degrees(abs(path[:, 5]).max()) < TURN_DEG
    assert np.degrees(np.hypot(*path[:, 3:5].T).max()) < LEAN_DEG


@pytest.mark.parametrize(("peg_deg", "hole_deg"), [(12, 0), (-7, 0), (0, 9)])
def test_a_turned_peg_or_hole_is_seen_and_corrected(lesson, cell, peg_deg, hole_deg):
    result = trial(cell, lesson[0], peg_deg, hole_deg)
    assert result.success
    assert result.cycle_s < 6
    assert np.degrees(cell.step([None]).arm.pose[5]) == pytest.approx(hole_deg - peg_deg, abs=2.5)


def test_a_recipe_from_before_rotation_opens_and_runs(lesson, cell):
    newer = {
        "touch": True,
        "method": {"turn": True, "ease": True, "sweep": {"swing_deg"}},
        "fit": {"play_rad", "post"},
        "tip": {"gaps"},
        "calibration": {"section_mm", "landmarks"},
    }
    card = Card.model_validate_json(lesson[0].card.model_dump_json(exclude=newer))
    assert trial(cell, replace(lesson[0], card=card), 0, 0).success


def mishap(cell, recipe, kind, senses):
    return [Unlucky(by_senses(recipe)[each], 0.005, cell).trial(kind, 0, 1) for each in senses]


def test_fingers_feel_a_peg_that_slides_up(lesson, cell):
    numb, felt = mishap(cell, lesson[0], "slipping", ("moments", "fingers"))
    assert (numb.claimed, numb.success) == (True, False)
    assert (felt.claimed, felt.failure) == (False, "slipped")


def test_fingers_follow_a_peg_that_is_knocked(lesson, cell):
    numb, felt = mishap(cell, lesson[0], "knocked", ("moments", "fingers"))
    assert felt.success
    assert felt.cycle_s < numb.cycle_s - 0.5


def test_a_jam_is_eased(lesson, cell):
    results = {}
    for senses, recipe in by_senses(lesson[0]).items():
        cell.load_piece(10)
        askew = {
            "grasp_rad": np.radians([0, 3.4, 0]),
            "hold_rad": LEAN,
            "start_m": np.array([0, 0, -0.002]),
            "grasp_m": np.zeros(3),
        }
        cell.place(replace(cell.piece, **askew), np.random.default_rng(0))
        results[senses] = run_trial(cell, SeamSkill(recipe))
    for eased in (results["moments"], results["fingers"]):
        assert eased.success
        assert eased.cycle_s < results["force"].cycle_s / 2


def test_a_collar_goes_over_its_post(tmp_path):
    scene = load_scene(write_scene(tmp_path, *PAIRS["collar"][:2], mesh_unit="mm"))
    with SimCell(scene.model_copy(update={"lighting": LightingSpec(elevation_deg=40)})) as cell:
        cell.load_piece(1, seated=True)
        recipe, report = teach(cell, METHODS["default"])
        assert recipe.card.fit.post
        assert report.camera_latency_ms == pytest.approx(40, abs=5)
        skill = SeamSkill(Recipe.from_bytes(recipe.to_bytes()))
        for seed in (10, 11):
            cell.load_piece(seed)
            assert run_trial(cell, skill).success


def test_the_gap_between_two_prongs_is_not_taken_for_peg():
    picture = np.full((480, 640, 3), (15, 140, 35), np.float32)
    for corners in [((200, 0), (440, 150)), ((230, 150), (270, 250)), ((370, 150), (410, 250))]:
        cv2.rectangle(picture, *corners, (90, 90, 95), cv2.FILLED)
    covered = area(find_tip(picture).covered).intersection(box(0, 160, 640, 480))
    prongs = box(229.5, 160, 270.5, 250.5) | box(369.5, 160, 410.5, 250.5)
    assert covered.hausdorff_distance(prongs) < 1.5


@seeded
@given(st.floats(0.5, 5), st.floats(1.1, 4), st.floats(-3, 3))
def test_a_ring_holds_several_pieces(side, apart, turn_rad):
    pieces = [box(x, 0, x + side, side) for x in (0, apart * side)]
    kept = area(spun(ring(pieces[0] | pieces[1]), turn_rad))
    assert len(kept.geoms) == 2
    assert kept.area == pytest.approx(2 * side**2, rel=0.01)


@seeded
@given(st.floats(-0.05, 0.05), st.floats(-3.14, 3.14), st.floats(-0.5, 0.5))
def test_a_turn_keeps_the_axis_at_any_heading(lean_rad, heading_rad, turn_rad):
    rotation = turned(np.array([lean_rad, 0, 0]), heading_rad)
    assert turn_from(rotation, turned(rotation, turn_rad)) == pytest.approx(turn_rad, abs=0.002)
    assert matrix(turned(rotation, turn_rad))[:, 2] == pytest.approx(matrix(rotation)[:, 2], abs=1e-4)


@pytest.mark.parametrize(("twist_n_m", "turns"), [(-0.9, True), (-1.1, False), (1.1, True)])
def test_the_guard_stops_a_turn_against_a_twist(cell, twist_n_m, turns):
    sample = Sample(0, cell.stage, twist_n_m * np.eye(6)[5])
    velocity, _ = command(sample, hybrid(cell.stage[:3], np.array([0, 0, 0.1]), 0.005), cell.limits)
    assert (velocity[5] > 0) == turns
