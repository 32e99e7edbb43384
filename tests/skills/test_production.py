"""The production cycle on the simulator, with each kind of bad piece and each way of ending."""

import uuid
from dataclasses import replace

import numpy as np
import pytest

from pegwise.bench.learning import approaches, move_lamp
from pegwise.bench.shift import Shift, released
from pegwise.core.errors import BadInput
from pegwise.core.evidence import Evidence
from pegwise.core.part_setup import SIMULATED_SETUP, JamRule, Spot
from pegwise.core.scene import LightingSpec, Scene
from pegwise.sim.cell import SimCell
from pegwise.sim.line import SimLine
from pegwise.skills.production.drift import WINDOW, DriftWatch
from pegwise.skills.production.placing import Choice
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.tuning import threads

SCENE = Scene(name="Round peg")
NO_RETRY = SIMULATED_SETUP.model_copy(update={"rule": JamRule(retries=0)})


@pytest.fixture(scope="module")
def release(shared_console, proven):
    file = shared_console.http.get(f"/recipes/{proven['recipe_id']}/file").content
    with threads(1):
        yield released(SCENE, 0, Recipe.from_bytes(file))


@pytest.fixture(scope="module")
def choice(release):
    return Choice(uuid.uuid4(), release.recipe, release.baseline, 0.02)


class Scripted(SimLine):
    """Each piece has its flaw, or a function that spoils it. Another function may spoil each peg."""

    def __init__(self, cell, setup, flaws, on_grip=None):
        super().__init__(cell, setup, [7])
        self.flaws, self.on_grip = iter(flaws), on_grip

    def present(self, hole):
        flaw = next(self.flaws)
        super().present(hole, None if callable(flaw) else flaw)
        if callable(flaw):
            flaw(self._physics)

    def grip(self):
        super().grip()
        if self.on_grip:
            self.on_grip(self._physics, self._cell.piece)
        return self.holding


def make(choice, flaws, setup=SIMULATED_SETUP, on_grip=None, cell_type=SimCell):
    trials = []
    with cell_type(SCENE) as cell:
        line = Scripted(cell, setup, flaws, on_grip).at_rest()
        shift = Shift(cell, line, len(flaws), on_trial=lambda *both: trials.append(both))
        shift.run(setup, [choice])
    assert shift.counts["false_successes"] == 0 and shift.peak_force_n < 30
    return shift, [(attempt.piece, result.failure) for attempt, result in trials], trials


def test_a_bad_peg_is_replaced_and_the_piece_is_saved(choice):
    def too_long(physics, piece, lengths_m=[0.0, 0.004]):  # noqa: B006
        physics.hold(replace(piece, grasp_m=np.array([0, 0, -lengths_m.pop()])))

    assert make(choice, ["no_peg"])[1] == [(1, "no_peg"), (1, None)]
    assert make(choice, [None], on_grip=too_long)[1] == [(1, "bad_grasp"), (1, None)]


@pytest.mark.parametrize("length_mm", [-1.1, 1.1])
def test_depth_is_measured_from_where_this_peg_met_this_surface(choice, length_mm):
    def hold(physics, piece):
        physics.hold(replace(piece, grasp_m=np.array([0, 0, -length_mm / 1000])))

    [(attempt, result)] = make(choice, [None], on_grip=hold)[2]
    assert result.success
    assert attempt.placing.evidence.surface_mm == pytest.approx(length_mm, abs=0.35)
    assert attempt.placing.evidence.floor_mm == pytest.approx(11, abs=0.1)


@pytest.mark.parametrize(("slip_n", "taught"), [(3, True), (12, True), (3, False), (12, False)])
def test_a_peg_that_slides_in_the_fingers_is_not_taken_for_seated(choice, monkeypatch, slip_n, taught):
    """The tool reaches the full depth and feels a load there, which satisfies the seam skill alone."""
    monkeypatch.setattr(choice, "baseline", choice.baseline if taught else None)
    burr = [lambda physics: physics.occupy(-0.007)]
    [(attempt, result)] = make(choice, burr, NO_RETRY, lambda physics, peg: physics.hold(peg, slip_n))[2]
    assert attempt.placing.evidence.overruled and not result.claimed
    assert result.failure == ("wrong_force" if taught else "slipped")


def test_jams_are_retried_then_rejected_and_halt_only_in_a_row(choice):
    def whole_peg(physics):
        physics.occupy(0.03)

    def stub(physics):
        physics.occupy(-0.008)

    setup = SIMULATED_SETUP.model_copy(update={"rule": JamRule(retries=1, halt_after=2)})
    shift, outcomes, _ = make(choice, [stub, None, whole_peg, whole_peg, None], setup)
    assert outcomes == [(1, "blocked"), (1, "blocked"), (2, None), (3, "occupied"), (4, "occupied")]
    assert shift.halts == ["2 pieces in a row were rejected. Something stands in or over the hole. Clear it."]


def test_an_empty_feeder_ends_production(choice):
    shift, outcomes, _ = make(choice, [None, None], on_grip=lambda physics, _: physics.let_go())
    assert outcomes == [(1, "no_peg")] * 3 and "feeder is empty" in shift.halts[0]


def test_a_stuck_peg_halts_for_a_person(choice):
    class Clinging(SimCell):
        """Its hole holds a peg that has been 5 mm deep, as a spring of 20 N/mm."""

        deepest_m = 0.0

        def _tick(self, velocities):
            (sample,) = samples = super()._tick(velocities)
            self.deepest_m = max(self.deepest_m, depth_m := 0.06 - sample.pose[2])
            if self.deepest_m > 0.005:
                sample.wrench[2] -= 20_000 * max(self.deepest_m - 0.001 - depth_m, 0)
            return samples

    shift, outcomes, _ = make(choice, [lambda physics: physics.occupy(-0.008), None], cell_type=Clinging)
    assert outcomes == [(1, "blocked")] and "stuck" in shift.halts[0]


def test_holes_at_other_heights_and_turns_are_filled_in_turn_by_way_of_a_via_point(choice):
    holes = (Spot(tip_mm=(450, 20, 50), turn_deg=25), Spot(tip_mm=(440, -10, 70)))
    setup = SIMULATED_SETUP.model_copy(update={"holes": holes, "via": (Spot(tip_mm=(480, 10, 115)),)})
    _, outcomes, trials = make(choice, [None, None], setup)
    assert outcomes == [(1, None), (2, None)]
    assert [attempt.placing.evidence.hole for attempt, _ in trials] == [1, 2]
    assert all(attempt.placing.evidence.error_mm < 0.1 for attempt, _ in trials)


def test_it_starts_from_a_seated_peg_but_not_from_far_off_its_ways(choice):
    with SimCell(SCENE) as cell:
        cell.load_piece(1, seated=True)
        shift = Shift(cell, SimLine(cell, SIMULATED_SETUP, [1]), 1)
        shift.run(SIMULATED_SETUP, [choice])
        assert shift.counts["seated"] == 1
        cell.place(
            cell.piece, np.random.default_rng(0), poses=np.pad([[0.57, 0.05, 0.1]] * 2, ((0, 0), (0, 3)))
        )
        with pytest.raises(BadInput, match="from the ways"):
            Shift(cell, SimLine(cell, SIMULATED_SETUP, [1]), 1).run(SIMULATED_SETUP, [choice])


def test_a_moved_lamp_switches_to_its_recipe_or_is_refused(release):
    behind = LightingSpec(name="behind", azimuth_deg=170, elevation_deg=48, ambient=0.25)
    other = released(SCENE.model_copy(update={"lighting": behind}), 0, release.recipe)
    switched = move_lamp(SCENE, behind, [release, other], 0, 1, 2)
    assert (switched["by_second_recipe"], switched["seated_after"], switched["wrong_recipe_before"]) == (
        2,
        2,
        0,
    )
    refused = move_lamp(SCENE, behind, [release], 0, 1, 5)
    assert (refused["refused"], refused["trials_after"], refused["alarm_after_trials"]) == (9, 9, 9)


def test_a_seated_peg_labels_its_own_frames(release):
    felt, true = approaches(SCENE, release, [2], 2, lambda _: None)
    assert len(felt) == 2 and all(len(piece.images) >= 4 for piece in felt)
    assert max(abs(a.ways_mm - b.ways_mm).max() for a, b in zip(felt, true, strict=True)) < 0.03


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({}, None),
        ({"error_mm": 0.3}, "misjudged"),
        ({"error_mm": 0.2, "centred": False}, None),
        (0.7, "light"),
    ],
)
def test_drift_is_told_once_and_only_when_it_lasts(choice, change, told):
    usual = Evidence(hole=1, slot=1, light=choice.baseline.light, error_mm=0.02, centred=True)
    if not isinstance(change, dict):
        change = {"light": (np.array(usual.light) + np.log(change)).tolist()}
    changed, watch = usual.model_copy(update=change), DriftWatch(choice.baseline, 0.3)
    assert not any(watch.see(each) for each in [usual] * WINDOW + [changed] * 2 + [usual] * WINDOW)
    news = [text for _ in range(3 * WINDOW) for text in watch.see(changed)]
    assert [told in text for text in news] == ([True] if told else [])
