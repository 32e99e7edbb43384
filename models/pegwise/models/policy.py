"""The search policy, in a form that needs no reinforcement-learning library to run."""

import torch
from torch import Tensor, nn

from pegwise.models.dbem import LATENT

HIDDEN = 64


class Policy(nn.Module):
    """From the encoder's latent to a step in x, y and z, each in -1..1."""

    squashed: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(LATENT, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 3)
        )
        self.register_buffer("squashed", torch.ones(()))  # SAC and TD3 squash; PPO clips

    def forward(self, latent: Tensor) -> Tensor:
        step: Tensor = self.layers(latent)
        return step.tanh() if self.squashed else step.clamp(-1, 1)
