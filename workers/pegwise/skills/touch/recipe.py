"""Everything that the touch skill runs on, as one safetensors file: shipped, trained, or a part's recipe."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats
from pegwise.cell.tactile import TouchBasis
from pegwise.core.errors import BadInput
from pegwise.core.sensors import Sensors
from pegwise.models.eyes import Eyes
from pegwise.models.policy import Policy
from pegwise.models.store import Tensors, load_packed, pack, under, unpack
from pegwise.skills.touch.moments import Watcher
from pegwise.skills.touch.senses import Senses, Uses, Vector

RESIDUAL_SHARE = 0.3


class TouchCard(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    skill: Literal["touch"] = "touch"
    sensors: Sensors
    size_m: float
    depth_m: float  # of the tip below the mouth that counts as seated
    grasp_n_m: float  # of both grasps in series, along the peg
    latency_s: float  # of the camera
    uses: Uses = Uses()


def weights_name(arms: int) -> str:
    return "touch-one-arm" if arms == 1 else "touch-two-arms"


@torch.inference_mode()
def act(policy: Policy, features: Vector) -> Floats:
    return np.asarray(policy(torch.from_numpy(features)), float)


@dataclass(frozen=True)
class TouchRecipe:
    card: TouchCard
    weights: Tensors  # under basis, out, eyes, policy, in-learner (to train on from), and a residual's base

    def to_bytes(self) -> bytes:
        return pack(self.weights, self.card)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls(*unpack(blob, TouchCard))

    @classmethod
    def load(cls, folder: Path | None, arms: int) -> Self:
        """From a folder that `pegwise train touch` wrote, or the shipped weights for None."""
        return cls(*load_packed(folder, weights_name(arms), TouchCard))

    def adding(self, name: str, tensors: Tensors) -> Self:
        named = {f"{name}.{key}": value.detach().clone() for key, value in tensors.items()}
        return type(self)(self.card, self.weights | named)

    def part(self, name: str) -> Tensors:
        return under(name, self.weights)

    def require(self, sensors: Sensors, what: str) -> None:
        if sensors != self.card.sensors:
            raise BadInput(f"{what} has {sensors}, but these weights are for {self.card.sensors}.")

    @cached_property
    def basis(self) -> TouchBasis:
        return TouchBasis(**{key: value.numpy() for key, value in self.part("basis").items()})

    @cached_property
    def eyes(self) -> Eyes:
        return Eyes.of(self.part("eyes"))

    @cached_property
    def policies(self) -> dict[str, Policy]:
        found = {name: self.part(name) for name in ("out", "base", "policy")}
        return {name: Policy.of(weights) for name, weights in found.items() if weights}

    def watcher(self, stage: Floats) -> Watcher:
        return Watcher(stage, self.basis, self.card.latency_s)

    def senses(self, mistake: Floats | None = None) -> Senses:
        return Senses(self.eyes, self.basis, self.card.size_m, self.card.uses, mistake)

    def on_base(self, action: Floats, features: Vector) -> Floats:
        """A residual policy's action corrects that of a cloned one. Any other stands as it is."""
        if "base" not in self.policies:
            return action
        return np.clip(act(self.policies["base"], features) + RESIDUAL_SHARE * action, -1, 1)
