"""Reinforcement learning of the search policy on the encoder's latent, with Stable-Baselines3."""

from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise
from torch import nn

from pegwise.core.results import Progress, Report
from pegwise.models.policy import HIDDEN, Policy
from pegwise.training.runs import Algorithm, Run, TrainSettings

_EPISODE_STEPS = 200  # half a trial's limit and less: long failures teach little
_CURVE_STEPS, _CHECKPOINT_STEPS = 250, 2000


def make_learner(
    algorithm: Algorithm, env: gymnasium.Env[Any, Any], seed: int, warm_up: int
) -> BaseAlgorithm:
    shared: dict[str, Any] = {
        "gamma": 0.97,
        "learning_rate": 1e-3,
        "batch_size": 128,
        "policy_kwargs": {"net_arch": [HIDDEN, HIDDEN], "activation_fn": nn.ReLU},
        "seed": seed,
        "device": "cpu",  # networks this small run slower on a GPU
    }
    learner: BaseAlgorithm
    match algorithm:
        case "sac":  # the paper's rewards are in hundredths, so the entropy bonus starts small as well
            learner = SAC("MlpPolicy", env, ent_coef="auto_0.003", learning_starts=warm_up, **shared)
        case "td3":
            noise = NormalActionNoise(np.zeros(3), np.full(3, 0.3))
            learner = TD3("MlpPolicy", env, action_noise=noise, learning_starts=warm_up, **shared)
        case "ppo":
            learner = PPO("MlpPolicy", env, n_steps=max(128, warm_up // 128 * 128), **shared)
    learner.set_logger(Logger(None, []))
    return learner


def export(learner: BaseAlgorithm) -> Policy:
    """The learner's deterministic action, as a plain network."""
    networks: Any = learner.policy
    if isinstance(learner, PPO):
        parts = [networks.mlp_extractor.policy_net, networks.action_net]
    else:
        parts = [getattr(networks.actor, "latent_pi", nn.Identity()), networks.actor.mu]
    trained = [layer for part in parts for layer in part.modules() if isinstance(layer, nn.Linear)]
    policy = Policy(trained[0].in_features, trained[-1].out_features, trained[0].out_features)
    for layer, source in zip(list(policy.layers)[::2], trained, strict=True):
        layer.load_state_dict(source.state_dict())
    policy.squashed.fill_(not isinstance(learner, PPO))
    return policy


@torch.no_grad()
def _success_rate(policy: Policy, env: gymnasium.Env[Any, Any], episodes: int) -> float:
    successes = 0
    for _ in range(episodes):
        (latent, info), over = env.reset(), False
        while not over:
            latent, _, ended, cut, info = env.step(policy(torch.from_numpy(latent)).numpy())
            over = ended or cut
        successes += info["is_success"]
    return successes / episodes


def train_policy(run: Run[TrainSettings], report: Report) -> None:
    steps, (weights, first_step) = run.scaled(50_000, 128), run.resume("seam-policy")
    with gymnasium.make("pegwise/Search-v0", max_episode_steps=_EPISODE_STEPS, weights=run.folder) as env:
        learner = make_learner(run.settings.algorithm, env, run.settings.seed, min(1000, steps // 4))
        if weights:
            learner.policy.load_state_dict(weights)

        def on_step(*_: object) -> bool:
            step, metrics = first_step + learner.num_timesteps, {}
            if step % _CURVE_STEPS == 0 and learner.ep_info_buffer and learner.ep_success_buffer:
                metrics["policy reward"] = float(
                    np.mean([episode["r"] for episode in learner.ep_info_buffer])
                )
                metrics["policy success"] = float(np.mean(learner.ep_success_buffer))
            if step % _CHECKPOINT_STEPS == 0:
                run.checkpoint(
                    "seam-policy", {k: v.clone() for k, v in learner.policy.state_dict().items()}, step
                )
            if step % 10 == 0:
                fraction = min(step / steps, 1.0)
                report(
                    Progress(
                        stage="Training the search policy", fraction=fraction, step=step, metrics=metrics
                    )
                )
            return True

        learner.learn(steps - first_step, callback=on_step)
        policy = export(learner)
        run.finish(
            "seam-policy",
            policy.state_dict(),
            {"found_in_10_s": _success_rate(policy, env, run.scaled(50, 1))},
        )
