"""One SAC run, with its curves and checkpoints."""

from collections.abc import Callable

import numpy as np

from pegwise.models.store import Tensors
from pegwise.training.runs import Run
from pegwise.training.touch.env import SensedEnv
from pegwise.training.touch.learner import Learner, Transitions
from pegwise.training.touch.settings import METHODS, TouchSettings

_CURVE_STEPS, _CHECKPOINT_STEPS = 250, 2000


def reinforce(
    run: Run[TouchSettings],
    name: str,
    env: SensedEnv,
    steps: int,
    report: Callable[..., None],
    curve: str,
    start: Tensors,
    expert: Transitions | None = None,
) -> Learner:
    """From the checkpoint `name`, else from a learner's state `start`, else from nothing."""
    checkpoint, first = run.resume(name)
    learner = Learner(
        env, (run.settings.seed + first) % 2**32, steps, 0 if checkpoint or start else min(300, steps // 2)
    )
    if checkpoint or start:
        learner.restore(checkpoint or start)
    if expert:
        learner.follow(expert)

    def on_step(*_: object) -> bool:
        step, metrics = first + learner.num_timesteps, {}
        learner.anneal(METHODS[run.settings.method if expert else "direct"], 1 - step / steps)
        if step % _CURVE_STEPS == 0 and learner.ep_info_buffer and learner.ep_success_buffer:
            metrics[f"{curve} reward"] = float(np.mean([episode["r"] for episode in learner.ep_info_buffer]))
            metrics[f"{curve} success"] = float(np.mean(learner.ep_success_buffer))
        if step % _CHECKPOINT_STEPS == 0 and step < steps:
            run.checkpoint(name, learner.state(with_buffer=True), step)
        if step % 10 == 0:
            report(step / steps, step, metrics)
        return True

    return learner.learn(steps - first, callback=on_step)
