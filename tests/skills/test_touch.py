from dataclasses import replace

import numpy as np
import pytest
from shapely import Polygon

from pegwise.core.errors import BadInput, TeachRefused
from pegwise.core.scene import PartSpec, Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.touch.demonstrate import Demonstrator, policy_pilot
from pegwise.skills.touch.outline import match
from pegwise.skills.touch.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import read_demonstration
from pegwise.skills.touch.skill import TouchSkill
from pegwise.skills.trial import run_trial
from pegwise.training.touch.rollouts import record_demonstration, record_trial
from pegwise.training.touch.settings import SEEN, START


def part(**values):
    return Scene(name="part", part=PartSpec(size_mm=20.0, clearance_mm=1.0, **values), start=START)


@pytest.fixture(scope="module", params=[1, 2], ids=["one arm", "two arms"])
def recipe(request):
    return TouchRecipe.load(None, request.param)


@pytest.fixture
def cell(recipe):
    with SimCell(SEEN[1], sensors=recipe.card.sensors) as opened:
        yield opened


def missed_by(corners, turn, shift_mm, yaw):
    angles = turn + np.arange(corners) * 2 * np.pi / corners
    peg = Polygon(12 * np.column_stack([np.cos(angles), np.sin(angles)]))

    def outline(polygon):  # counter-clockwise from the far side
        places = np.array(polygon.segmentize(0.7).exterior.coords)[:-1]
        return places[np.argsort(np.arctan2(places[:, 0], -places[:, 1]))]

    edge = outline(peg)
    edge = edge[edge[:, 0].argmin() : edge[:, 0].argmax() + 1]
    turning = [[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]
    rim = outline(peg.buffer(0.4, join_style="mitre")) @ turning + shift_mm
    return abs(match(edge, np.ones(len(edge)), rim, np.array([0, 1.0]), np.zeros(2)) - [*shift_mm, yaw])


def test_an_edge_is_matched_to_a_rim_of_any_shape():
    rng = np.random.default_rng(0)
    missed = [
        missed_by(rng.integers(3, 9), rng.uniform(0, 7), rng.uniform(-3, 3, 2), rng.uniform(-0.08, 0.08))
        for _ in range(300)
    ]
    assert (np.median(missed, axis=0) < [0.02, 0.02, 0.003]).all()
    assert (np.percentile(missed, 95, axis=0) < [0.4, 0.15, 0.01]).all()  # touch mends the rest


def test_a_shape_and_colour_never_trained_on_is_seated_gently(recipe):
    with SimCell(part(shape="hexagon", surface="#2050b0"), sensors=recipe.card.sensors) as cell:
        results = []
        for seed in range(8):
            cell.load_piece(seed)
            results.append(run_trial(cell, TouchSkill(recipe, cell.stage, shown=False)))
    assert sum(result.success for result in results) >= 7
    assert all(result.claimed == result.success and result.peak_force_n < 27 for result in results)


def test_a_deeper_hole_is_not_called_seated_early(recipe):
    with SimCell(part(shape="square", depth_mm=16.0), sensors=recipe.card.sensors) as cell:
        for seed in range(4):
            cell.load_piece(seed)
            result = run_trial(cell, TouchSkill(recipe, cell.stage, shown=False))
            assert result.claimed == result.success


def test_a_blocked_hole_is_reported_after_fifty_decisions(recipe, cell):
    cell.load_piece(1, blocked=True)
    result = run_trial(cell, TouchSkill(recipe, cell.stage, shown=False))
    assert (result.failure, result.claimed) == ("blocked", False)
    assert result.cycle_s == pytest.approx(5.05, abs=0.01)


def test_the_proof_takes_the_peg_out_and_puts_it_back(recipe, cell):
    cell.load_piece(2, seated=True)
    for number, start in enumerate(PROOF_STARTS[:3]):
        prepare_proof(cell, recipe, start, first=number == 0)
        assert cell.verdict().depth_m < -0.05
        assert run_trial(cell, TouchSkill(recipe, cell.stage)).success


def test_the_sideways_action_lands_on_the_rim_and_recovers(recipe, cell):
    cell.load_piece(3, seated=True)
    demonstrator = Demonstrator(cell, recipe, shown=False)
    path = demonstrator.take_apart(policy_pilot(recipe, cell.in_holder(cell.piece.start_poses)))
    beats = demonstrator.replay(path, np.array([0.003, 0]))
    landed = beats[max(index for index, beat in enumerate(beats) if beat.phase == "search") + 1].moment
    assert landed.relative[0] - demonstrator.seated[0] > 0.0015
    assert (
        max(recipe.basis.load(beat.moment.touch)[2] for beat in beats if beat.moment.relative[2] > -0.003) > 2
    )
    assert cell.verdict().depth_m > 0.0095


def test_a_replay_finds_its_way_back_into_a_tight_slanted_hole(recipe):
    pin = replace(recipe, card=recipe.card.model_copy(update={"size_m": 0.01}))
    with SimCell(Scene(name="pin", start=START), sensors=pin.card.sensors) as cell:
        replays = []
        for seed in range(8):
            cell.load_piece(seed, seated=True)
            demonstrator = Demonstrator(cell, pin, shown=False)
            pilot = policy_pilot(pin, cell.in_holder(cell.piece.start_poses))
            replays.append(demonstrator.replay(demonstrator.take_apart(pilot)))
    assert replays.count(None) <= 1


def test_a_peg_that_was_hardly_lifted_is_no_demonstration(recipe, cell):
    cell.load_piece(3, seated=True)
    with pytest.raises(TeachRefused, match="20 mm clear"):
        Demonstrator(cell, recipe).take_apart(lambda _, height_m: np.eye(6)[2] if height_m < 0 else None)


def test_a_recorded_demonstration_reads_back_and_other_sensors_are_refused(recipe, tmp_path):
    path = record_demonstration(tmp_path / "one.mcap", recipe, SEEN[0])
    beats, seated = read_demonstration(path, recipe)
    assert beats[0].moment.relative[2] > 0.05
    assert beats[-1].moment.relative == pytest.approx(seated, abs=0.02)
    assert beats[3].moment.shot.pixels().shape == (96, 96, 3)
    assert max(recipe.basis.load(beat.moment.touch)[2] for beat in beats) > 2
    with pytest.raises(BadInput, match=r"one\.mcap.*tactile fingers.*these weights are for"):
        read_demonstration(path, TouchRecipe.load(None, 3 - recipe.card.sensors.arms))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BadInput, match="not a whole recording"):
        read_demonstration(path, recipe)
    with pytest.raises(BadInput, match="not a demonstration"):
        read_demonstration(record_trial(tmp_path / "trial.mcap", recipe, SEEN[0]), recipe)
