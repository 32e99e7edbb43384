import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from pegwise.core.errors import BadInput, Cancelled
from pegwise.core.scene import load_scene
from pegwise.models.eyes import RAYS
from pegwise.models.store import SHIPPED, load_card
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.senses import FEATURES
from pegwise.training.runs import Run
from pegwise.training.touch import reinforce
from pegwise.training.touch.env import SensedEnv
from pegwise.training.touch.episodes import simulate
from pegwise.training.touch.eyes import _Lessons, crossings
from pegwise.training.touch.learner import Learner, Transitions
from pegwise.training.touch.rollouts import record_demonstration
from pegwise.training.touch.settings import METHODS, SEEN, TouchSettings
from pegwise.training.touch.task import PegTask
from pegwise.training.touch.train import train_touch

TINY = TouchSettings(budget=0.002, start_from=SHIPPED)


@pytest.mark.parametrize(("name", "arms"), [("PegIn", 2), ("PegOut", 2), ("PegIn", 1), ("PegOut", 1)])
def test_the_environments_pass_gymnasiums_checker(name, arms):
    with gymnasium.make(f"pegwise.training:pegwise/{name}-v0", arms=arms, randomise=True) as env:
        check_env(env.unwrapped)
        shapes = {key: value.shape for key, value in env.reset(seed=1)[0].items() if key != "goal"}
    assert shapes == {"poses": (6 * arms,), "image": (96, 96, 3), "tactile": (15,)}


def test_the_reward_is_minus_the_squared_distance_and_a_step_is_up_to_five_millimetres():
    with gymnasium.make("pegwise.training:pegwise/PegIn-v0", arms=1) as env:
        env.reset(seed=0)
        steps = [env.step(np.array([0, 0, -1, 0, 0, 0], np.float32)) for _ in range(4)]
        pose = env.unwrapped._task.cell.physics.peg_in_hole()
    assert 0.004 < steps[2][0]["poses"][2] - steps[3][0]["poses"][2] <= 0.005
    away = np.concatenate([pose[:3] + np.array([0, 0, 0.01]), 0.05 * pose[3:]])
    assert steps[3][1] == pytest.approx(-away @ away)


def test_the_built_in_parts_are_the_two_seen_scenes(outside):
    files = sorted(outside.glob("scenes/touch/seen-*.toml"))
    assert tuple(map(load_scene, files)) == SEEN


def test_rays_cross_a_square_and_its_sweep_where_they_should():
    square = torch.tensor([[[-1.0, -1], [1, -1], [1, -1], [1, 1], [-1, 1]]])
    assert crossings(square)[0] == pytest.approx(1 / RAYS.abs().amax(dim=1), abs=1e-5)
    diamond = torch.tensor([[[0.0, -1], [1, 0], [0, 1], [-1, 0]]])
    expected = torch.where(RAYS[:, 1] < 0, 1 / RAYS.abs().sum(dim=1), 1 / RAYS[:, 0].abs())
    assert crossings(diamond, torch.tensor([[0.0, 1]]))[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("arms", [1, 2])
def test_the_frames_labels_are_what_the_shipped_encoder_sees(arms):
    recipe = TouchRecipe.load(None, arms)
    task = PegTask("out", SEEN, recipe, randomise=True)
    episode = next(filter(None, (simulate(task, np.random.default_rng(n), sideways=False) for n in range(5))))
    task.close()
    torch.manual_seed(0)
    losses = _Lessons(episode, 0.02).losses(recipe.eyes, torch.arange(32) % len(episode.frames))
    assert losses["place"] < 0.2
    assert losses["outline"] < 3


def test_a_batch_mixes_in_the_experts_share_and_cloning_pulls_toward_them():
    action = torch.tensor([0.5, -0.5, 0, 0, 0.2, 0])
    features = torch.full((50, FEATURES), 0.25)
    actions, cloned = torch.cat([action.expand(25, 6), -torch.ones(25, 6)]), torch.arange(50) < 25
    expert = Transitions(features, actions, features, torch.zeros(50, 1), torch.full((50, 1), 7.0), cloned)
    with SensedEnv(PegTask("in", SEEN[:1], TouchRecipe.load(None, 2), randomise=False)) as env:
        learner = Learner(env, 0, 10, 10).learn(5)
    learner.follow(expert)
    for left, count, weight in ((1, 77, 0.05), (0.5, 38, 0.025), (0, 0, 0)):
        learner.anneal(METHODS["default"], left)
        assert ((learner.replay_buffer.sample(256).rewards == 7).sum(), learner.cloning) == (count, weight)
    learner.cloning = 1.0
    for _ in range(150):
        learner.clone_once()
    assert learner.predict(features[0].numpy(), deterministic=True)[0] == pytest.approx(action, abs=0.12)


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    """A run with a recorded demonstration, cancelled just after a checkpoint of its last stage."""
    folder, rollouts, steps = tmp_path_factory.mktemp("touch"), [], []
    own = record_demonstration(folder / "own.mcap", TouchRecipe.load(None, 2), SEEN[0])
    settings = TINY.model_copy(update={"demonstrations": (own,)})

    def cancel(progress):
        if progress.stage == "Learning to insert" and progress.step == 60:
            raise Cancelled

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reinforce, "_CHECKPOINT_STEPS", 50)
        with pytest.raises(Cancelled):
            train_touch(folder, settings, cancel, rollouts.append)
    kept, _ = Run(folder, settings).resume("touch-two-arms")
    train_touch(
        folder, settings, lambda progress: steps.append((progress.stage, progress.step)), rollouts.append
    )
    return folder, kept, steps, rollouts


def test_training_goes_on_from_its_last_checkpoint_with_its_replay_buffer(resumed):
    folder, kept, steps, rollouts = resumed
    assert len(kept["buffer.rewards"]) == 49
    assert [entry for entry in steps if entry[1] is not None] == [
        ("Learning to insert", n) for n in range(60, 121, 10)
    ]
    assert {path.name for path in rollouts} == {"rollout-reversed.mcap", "rollout-inserting.mcap"}
    assert not list(folder.glob("*checkpoint*"))
    with pytest.raises(BadInput, match="--seed 0"):
        train_touch(folder, TINY.model_copy(update={"seed": 1}))


@pytest.mark.parametrize("method", ["direct", "supervised", "residual", "poses-only", "no-sideways"])
def test_a_comparison_shares_the_first_two_stages(resumed, tmp_path, method):
    train_touch(tmp_path, TouchSettings(budget=0.001, method=method, share=resumed[0]))
    made, shared = TouchRecipe.load(tmp_path, 2), TouchRecipe.load(resumed[0], 2)
    assert all(torch.equal(value, shared.part("eyes")[key]) for key, value in made.part("eyes").items())
    assert ("base" in made.policies, made.card.uses) == (method == "residual", METHODS[method].uses)


def test_a_demonstration_from_other_sensors_is_refused_before_the_long_work(tmp_path):
    foreign = record_demonstration(tmp_path / "one.mcap", TouchRecipe.load(None, 1), SEEN[0])
    with pytest.raises(BadInput, match="has one arm"):
        train_touch(tmp_path, TINY.model_copy(update={"demonstrations": (foreign,)}))
    assert not list(tmp_path.glob("touch-demonstrations*"))


def test_the_shipped_weights_come_from_the_seen_parts_alone():
    for name in ("touch-two-arms", "touch-one-arm"):
        command = load_card(SHIPPED, name)["command"]
        assert command.startswith("pegwise train touch --seed 0")
        assert "--scene" not in command
