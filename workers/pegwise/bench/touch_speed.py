"""`pegwise bench touch-speed`: how fast the touch skill trains, beside stock SAC on pixels."""

import time
from collections.abc import Callable
from contextlib import closing

import gymnasium
import numpy as np
import torch
from stable_baselines3 import SAC

from pegwise.sim.fingers import MARKERS
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.training.touch.env import SensedEnv
from pegwise.training.touch.episodes import Episodes, simulate, transitions
from pegwise.training.touch.learner import BATCH, Learner
from pegwise.training.touch.settings import METHODS, SEEN
from pegwise.training.touch.task import PegTask

_WARM_UP = 20


def _per_second(count: int, work: Callable[[], object]) -> float:
    began_s = time.perf_counter()
    work()
    return round(count / (time.perf_counter() - began_s), 1)


def _steps_per_second(learner: SAC, steps: int) -> float:
    learner.learn(_WARM_UP + 3)
    return _per_second(steps, lambda: learner.learn(steps, reset_num_timesteps=False))


def _ours(steps: int, rng: np.random.Generator) -> float:
    """From the shipped networks, so that episodes have the share of frames that a real run reads."""
    recipe = TouchRecipe.load(None, 2)
    with closing(PegTask("out", SEEN, recipe, randomise=True)) as taking_apart:
        made = [simulate(taking_apart, rng, sideways=index % 2 == 1) for index in range(10)]
    with closing(SensedEnv(PegTask("in", SEEN, recipe, randomise=True))) as env:
        learner = Learner(env, 0, 2 * steps, _WARM_UP)
        learner.restore(recipe.part("in-learner"))
        learner.follow(transitions(Episodes.joined([episode for episode in made if episode]), recipe, rng))
        learner.anneal(METHODS["default"], 1.0)
        return _steps_per_second(learner, steps)


def _stock(steps: int) -> float:
    with closing(gymnasium.make("pegwise.training:pegwise/PegIn-v0", randomise=True)) as env:
        learner = SAC(
            "MultiInputPolicy", env, buffer_size=1000, learning_starts=_WARM_UP, batch_size=BATCH, seed=0
        )
        return _steps_per_second(learner, steps)


def bench_touch_speed(steps: int) -> dict[str, float]:
    """A step is one of the environment and one update of 256. Stock SAC has every core, and ours has one."""
    rng, frames, markers = np.random.default_rng(0), 5000, len(MARKERS.rest_px)
    stock = _stock(max(10, steps // 50))
    torch.set_num_threads(1)
    ours = _ours(steps, rng)
    touches = [
        (
            rng.random((1, markers)),
            rng.uniform(80, 160, (1, 2)),
            rng.normal(0, 9, (1, 2)),
            rng.normal(0, 0.2, 1),
        )
        for _ in range(frames)
    ]
    return {
        "steps_per_s": ours,
        "stock_steps_per_s": stock,
        "ratio": round(ours / stock, 1),
        "marker_frames_per_s": _per_second(frames, lambda: [MARKERS.flow(*touch) for touch in touches]),
    }
