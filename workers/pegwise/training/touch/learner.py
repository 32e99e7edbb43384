"""SAC from Stable-Baselines3, with the paper's hybrid replay buffer and cloning loss."""

from typing import Any, NamedTuple

import gymnasium
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor

from pegwise.models.store import Tensors, under
from pegwise.training.touch.env import DISCOUNT
from pegwise.training.touch.settings import Method

BATCH = 256
_RATE = 1e-3
_COLUMNS = ("observations", "actions", "next_observations", "dones", "rewards", "timeouts")
_HIDDEN, _CLONING_BATCH = 128, 128


class Transitions(NamedTuple):
    """The first five are those of a batch in Stable-Baselines3."""

    features: Tensor
    actions: Tensor
    next_features: Tensor
    ended: Tensor  # (n, 1)
    rewards: Tensor  # (n, 1)
    cloned: Tensor  # (n,) False for the random sideways action

    def pick(self, rows: Tensor) -> "Transitions":
        return Transitions(*(column[rows] for column in self))

    def draw(self, count: int) -> "Transitions":
        return self.pick(torch.randint(len(self.features), (count,)))


class HybridBuffer(ReplayBuffer):
    expert: Transitions | None = None
    expert_share = 0.0

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        count = round(self.expert_share * batch_size)
        own = super().sample(batch_size - count, env)
        if self.expert is None or count == 0:
            return own
        return ReplayBufferSamples(*map(torch.cat, zip(own[:5], self.expert.draw(count)[:5], strict=True)))


class Learner(SAC):
    replay_buffer: HybridBuffer

    def __init__(self, env: gymnasium.Env[Any, Any], seed: int, steps: int, warm_up: int) -> None:
        super().__init__(
            "MlpPolicy",
            env,
            learning_rate=_RATE,
            buffer_size=steps + 1,
            learning_starts=warm_up,
            batch_size=BATCH,
            tau=0.02,
            target_update_interval=2,
            gamma=DISCOUNT,
            ent_coef="auto_0.02",
            replay_buffer_class=HybridBuffer,
            policy_kwargs={"net_arch": [_HIDDEN, _HIDDEN], "optimizer_kwargs": {"fused": True}},
            seed=seed,
            device="cpu",  # networks this small run slower on a GPU
        )
        self.set_logger(Logger(None, []))
        self.cloning = 0.0
        self._examples: Transitions | None = None
        self.actor.optimizer.register_step_pre_hook(lambda *_: self._add_cloning_gradient())

    def state(self, *, with_buffer: bool = False) -> Tensors:
        """What training goes on from, but for the optimisers' moments, which recover in a few steps."""
        assert self.log_ent_coef is not None
        state = {f"networks.{key}": value for key, value in self.policy.state_dict().items()}
        for column in _COLUMNS if with_buffer else ():
            rows = getattr(self.replay_buffer, column)[: self.replay_buffer.pos]
            state[f"buffer.{column}"] = torch.from_numpy(rows)
        return {
            key: value.detach().clone() for key, value in (state | {"entropy": self.log_ent_coef}).items()
        }

    def restore(self, state: Tensors) -> None:
        assert self.log_ent_coef is not None
        self.policy.load_state_dict(under("networks", state))
        self.log_ent_coef.data[:] = state["entropy"]
        for column, rows in under("buffer", state).items():
            getattr(self.replay_buffer, column)[: len(rows)] = rows.numpy()
            self.replay_buffer.pos = len(rows)

    def follow(self, expert: Transitions) -> None:
        self.replay_buffer.expert, self._examples = expert, expert.pick(expert.cloned)

    def anneal(self, method: Method, left: float) -> None:
        """For when a share `left` of the run's steps is still to come."""
        self.replay_buffer.expert_share, self.cloning = method.expert_share * left, method.cloning * left
        self.lr_schedule = lambda _: _RATE * min(1, 0.05 + 2 * left)

    def clone_once(self) -> None:
        """One step of supervised learning alone."""
        self.actor.optimizer.zero_grad()
        self.actor.optimizer.step()

    def _add_cloning_gradient(self) -> None:
        if self._examples is None or self.cloning == 0:
            return
        batch = self._examples.draw(_CLONING_BATCH)
        mean, log_spread, _ = self.actor.get_action_dist_params(batch.features)
        # The squashed density is unbounded at the ends of the range.
        spread: Any = self.actor.action_dist
        likely = spread.proba_distribution(mean, log_spread).log_prob(0.96 * batch.actions)
        torch.autograd.backward(-self.cloning * likely.mean())
