"""A policy, in a form that needs no reinforcement-learning library to run."""

from typing import Self

import torch
from torch import Tensor, nn

from pegwise.models.dbem import LATENT

HIDDEN = 64


class Policy(nn.Module):
    """From features to a step, each axis in -1..1. The default sizes are the seam skill's."""

    squashed: Tensor

    def __init__(self, features: int = LATENT, axes: int = 3, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(features, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, axes),
        )
        self.register_buffer("squashed", torch.ones(()))  # SAC and TD3 squash; PPO clips

    @classmethod
    def of(cls, weights: dict[str, Tensor]) -> Self:
        hidden, features = weights["layers.0.weight"].shape
        policy = cls(features, len(weights["layers.4.weight"]), hidden)
        policy.load_state_dict(weights)
        return policy

    def forward(self, features: Tensor) -> Tensor:
        step: Tensor = self.layers(features)
        return step.tanh() if self.squashed else step.clamp(-1, 1)
