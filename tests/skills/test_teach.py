"""Teach and trials on the simulated cell, with the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from pegwise.core.errors import BadInput, Cancelled, TeachRefused
from pegwise.core.scene import CameraSpec, LightingSpec, PartSpec, Scene
from pegwise.models.store import load_weights, under
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import UP
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.trial import run_trial

SCENE = Scene(
    name="tight pin, shadow on the seam, skewed and slow camera",
    part=PartSpec(size_mm=7, clearance_mm=0.16, depth_mm=6, surface="#c0b090"),
    lighting=LightingSpec(azimuth_deg=-165, elevation_deg=45),
    camera=CameraSpec(tilt_deg=38, roll_deg=-25, latency_ms=110),
)


def taught(scene, method, **options):
    with SimCell(scene) as cell:
        cell.load_piece(1, seated=True)
        recipe, report = teach(cell, method, **options)
        return Recipe.from_bytes(recipe.to_bytes()), report, cell.piece


@pytest.fixture(scope="module")
def lesson():
    progress = []
    return (*taught(SCENE, METHODS["default"], report=progress.append), progress)


@pytest.fixture
def cell():
    with SimCell(SCENE) as cell:
        yield cell


def trial(cell, recipe, seed, speed_m_s=0.005, **changes):
    cell.load_piece(seed)
    changed = {name: getattr(cell.piece, name) + change for name, change in changes.items()}
    cell.place(replace(cell.piece, **changed), np.random.default_rng(seed))
    return run_trial(cell, SeamSkill(recipe, speed_m_s))


def test_teach_measures_what_it_is_not_told(lesson):
    recipe, report, piece, progress = lesson
    assert recipe.card.fit.mouth_m + piece.grasp_m == pytest.approx(piece.hole_m, abs=0.00003)
    assert report.clearance_mm == pytest.approx(0.16, abs=0.04)
    assert report.depth_mm == pytest.approx(7, abs=0.05)
    assert report.camera_latency_ms == pytest.approx(110, abs=3)
    assert report.camera_roll_deg == pytest.approx(-25, abs=0.5)
    assert report.peg_width_px == pytest.approx(70, abs=2)
    assert report.error_after_mm < 0.06
    assert report.robot_s < 40
    assert max(np.hypot(point.x_mm, point.y_mm) for point in report.error_map) > 4
    fractions = [step.fraction for step in progress]
    assert fractions == sorted(fractions)


def test_the_recipe_passes_its_proof(lesson, cell):
    cell.load_piece(1, seated=True)
    cell.tare()
    for start_mm in PROOF_STARTS:
        prepare_proof(cell, lesson[0], start_mm)
        result = run_trial(cell, SeamSkill(lesson[0]))
        assert result.success
        assert result.start_offset_mm == pytest.approx(start_mm, abs=0.15)


@pytest.mark.parametrize(("speed_m_s", "cycle_s"), [(0.005, 3.6), (0.02, 2.0)])
def test_new_pieces_are_seated_gently_and_soon(lesson, cell, speed_m_s, cycle_s):
    results = [trial(cell, lesson[0], seed, speed_m_s) for seed in range(10, 20)]
    assert all(result.success and result.depth_mm > 6 and result.peak_force_n < 20 for result in results)
    assert np.mean([result.cycle_s for result in results]) < cycle_s


def test_a_peg_that_shifted_in_the_fingers_is_followed(lesson, cell):
    recipe, shift_m = lesson[0], np.array([0.0008, -0.0006, 0])
    unaware = replace(recipe, card=recipe.card.model_copy(update={"method": METHODS["no-tip"]}))
    followed, missed = (trial(cell, each, 10, grasp_m=shift_m) for each in (recipe, unaware))
    assert followed.success
    assert followed.cycle_s < 4.5 < missed.cycle_s


@pytest.mark.parametrize("step_m", [-0.0005, 0.0005])
def test_a_piece_of_another_height_is_still_seated(lesson, cell, step_m):
    assert trial(cell, lesson[0], 11, hole_m=step_m * UP).success


@pytest.mark.parametrize("speed_m_s", [0.005, 0.02])
def test_a_blocked_hole_is_never_called_seated(lesson, cell, speed_m_s):
    cell.load_piece(10, blocked=True)
    result = run_trial(cell, SeamSkill(lesson[0], speed_m_s))
    assert (result.claimed, result.failure) == (False, "blocked")
    assert result.peak_force_n < 30


def test_without_sight_the_hole_is_not_found(lesson, cell):
    cell.blind = True
    results = [trial(cell, lesson[0], seed) for seed in (10, 11)]
    assert np.mean([result.cycle_s for result in results]) > 10
    assert max(result.cycle_s for result in results) <= 25


def test_a_new_lighting_starts_from_the_known_recipe(lesson):
    dim = SCENE.model_copy(update={"lighting": LightingSpec(intensity=0.2, ambient=0.1)})
    recipe, report, _ = taught(dim, METHODS["untaught"], start_from=lesson[0])
    assert all(torch.equal(tensor, lesson[0].weights[name]) for name, tensor in recipe.weights.items())
    assert report.error_after_mm < 0.15


@pytest.mark.parametrize("shape", ["triangle"])
def test_other_shapes_can_be_taught(shape):
    scene = Scene(name=shape, part=PartSpec(shape=shape, clearance_mm=0.6, depth_mm=4))
    recipe, *_ = taught(scene, METHODS["default"])
    with SimCell(scene) as cell:
        assert all(trial(cell, recipe, seed).success for seed in range(10, 14))


@pytest.mark.parametrize(
    "tip_mm", [(0, 0, 3), (8, 0, 0.001), (0, 0, -2)], ids=["in the air", "on top", "half in"]
)
def test_a_peg_that_is_not_seated_is_refused(cell, tip_mm):
    cell.place(
        replace(cell.piece, start_m=np.array(tip_mm) / 1000, grasp_m=np.zeros(3)), np.random.default_rng(0)
    )
    with pytest.raises(TeachRefused, match=r"not seated.*by hand"):
        teach(cell, METHODS["default"])
    assert cell.verdict().peak_force_n < 10


def test_teach_says_when_the_hole_cannot_be_seen(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "black.png")
    unseen = Scene(
        name="black", part=PartSpec(surface=str(tmp_path / "black.png"), gloss=0, peg_color="#101010")
    )
    with pytest.raises(TeachRefused, match="add light from the camera's side"):
        taught(unseen, METHODS["default"])


def test_teach_can_be_cancelled():
    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        taught(SCENE, METHODS["default"], report=cancel)


def test_the_papers_method_tunes_the_encoder_alone():
    scene = Scene(name="blue", part=PartSpec(clearance_mm=0.9, surface="#5080d0", depth_mm=4))
    brief = METHODS["paper"].sweep.model_copy(update={"level_s": 15.0})
    recipe, report, _ = taught(scene, METHODS["paper"].model_copy(update={"sweep": brief}))
    for network, prefix, frozen in [
        ("dbem", "decoder", True),
        ("dbem", "encoder", False),
        ("policy", "layers", True),
    ]:
        shipped = under(prefix, load_weights(None, f"seam-{network}"))
        tuned = under(f"{network}.{prefix}", recipe.weights)
        assert all(torch.equal(tuned[name], shipped[name]) for name in shipped) == frozen
    assert report.error_after_mm < 0.6
    with SimCell(scene) as cell:
        assert sum(trial(cell, recipe, seed).success for seed in range(10, 15)) >= 4


@pytest.mark.parametrize("blob", [b"", b"\x02\0\0\0\0\0\0\0{}", b"not a recipe at all"])
def test_a_damaged_recipe_is_refused(blob):
    with pytest.raises(BadInput, match="damaged"):
        Recipe.from_bytes(blob)
