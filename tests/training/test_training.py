from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from pegwise.core.errors import BadInput, Cancelled
from pegwise.models.store import SHIPPED, load_card, load_weights
from pegwise.training.policy import export, make_learner
from pegwise.training.runs import Run
from pegwise.training.seam import TrainSettings, train_seam
from pegwise.training.search_env import reward_terms

SEARCH = "pegwise.training:pegwise/Search-v0"
NETWORKS = ("seam-locator", "seam-dbem", "seam-policy")


@pytest.mark.filterwarnings("error")
def test_search_passes_gymnasiums_checker():
    with gymnasium.make(SEARCH, scene=Path(__file__).parents[2] / "examples/dowel-pin.toml") as env:
        check_env(env.unwrapped)
        assert env.observation_space.contains(env.reset(seed=3)[0])


@pytest.mark.parametrize(
    ("before_mm", "after_mm", "inserted", "reward"),
    [
        (3.0, 2.8, False, 0.002 - 0.005),
        (3.0, 3.2, False, -0.002 - 0.005),
        (3.0, 2.0, False, -0.005),
        (10.0, 10.1, False, -0.001 - 1 - 0.005),
        (0.4, 0.3, True, 0.001 + 0.01 + 1 - 0.005),
    ],
)
def test_the_reward_is_the_papers(before_mm, after_mm, inserted, reward):
    assert sum(reward_terms(before_mm, after_mm, 10.0, inserted).values()) == pytest.approx(reward)


@pytest.mark.parametrize("algorithm", ["sac", "td3", "ppo"])
def test_an_exported_policy_acts_as_its_learner(algorithm):
    with gymnasium.make(SEARCH) as env:
        learner = make_learner(algorithm, env, seed=0, warm_up=100).learn(128)
    latents = np.random.default_rng(0).uniform(-1, 1, (9, 8)).astype(np.float32)
    with torch.no_grad():
        actions = export(learner)(torch.from_numpy(latents)).numpy()
    assert actions == pytest.approx(learner.predict(latents, deterministic=True)[0], abs=1e-5)


def test_training_resumes_from_its_checkpoint_and_refuses_another_runs_folder(tmp_path):
    settings = TrainSettings(budget=0.004)

    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        train_seam(tmp_path, settings, cancel)
    Run(tmp_path, settings).checkpoint("seam-locator", load_weights(None, "seam-locator"), 58)
    scores = train_seam(tmp_path, settings)
    assert scores["seam-locator"]["median_error_px"] < 0.5  # out of reach in 60 steps from nothing
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{name}.{suffix}" for name in NETWORKS for suffix in ("json", "safetensors")
    }
    with pytest.raises(BadInput, match="--seed 0"):
        train_seam(tmp_path, TrainSettings(seed=1))


def test_the_shipped_weights_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20e6
    for name in NETWORKS:
        card = load_card(SHIPPED, name)
        assert card["command"] == "pegwise train seam --seed 0 --algorithm sac --budget 1.0"
        assert len(card["commit"]) == 40
        assert card["scores"]
