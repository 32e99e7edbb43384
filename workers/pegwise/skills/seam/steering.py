"""What moves the peg sideways until it enters: the interface, the paper's policy, and a blind spiral."""

from typing import Protocol

import numpy as np
import torch

from pegwise.cell.control import POSITION_GAIN
from pegwise.cell.interface import DECISION_S, WRIST, Floats, Observation, Pixels
from pegwise.models.dbem import Dbem
from pegwise.models.policy import Policy
from pegwise.models.store import under
from pegwise.skills.seam.insertion import SEARCH_SPEED_M_S, Aim, Insertion
from pegwise.skills.seam.patches import Patches
from pegwise.skills.seam.recipe import Recipe

_DITHER = 0.7  # without noise the policy rests where the encoder errs, rather than circling as in the paper

SPIRAL_PITCH = 1.3
"""In clearances. The best of 0.85 to 1.5, on parts with 0.3 and 0.9 mm."""


class Steering(Protocol):
    seam_image: Pixels | None
    """The one that the last aim used, if it was new."""

    def begin(self, insertion: Insertion) -> None: ...

    def aim(self, observation: Observation, insertion: Insertion) -> Aim: ...


def policy_aim(action: Floats, insertion: Insertion) -> Aim:
    """An action of 1 is full speed. z sets the rate of descent until force control takes that axis."""
    reach_m = insertion.speed_m_s / POSITION_GAIN
    down = 3.0 if insertion.phase == "search" else 0.25 + 0.75 * (1 - action[2]) / 2
    return Aim(insertion.tool_m + reach_m * np.array([action[0], action[1], -down]), insertion.speed_m_s)


class PolicySteering:
    def __init__(self, recipe: Recipe) -> None:
        assert recipe.card.tip is not None
        self._patches, self._reference = Patches(recipe.card.tip), recipe.weights["reference"]
        self._dbem, self._policy = Dbem(), Policy()
        self._dbem.load_state_dict(under("dbem", recipe.weights))
        self._policy.load_state_dict(under("policy", recipe.weights))
        self.seam_image: Pixels | None = None

    def begin(self, insertion: Insertion) -> None:
        self._rng = np.random.default_rng(0)

    @torch.inference_mode()
    def aim(self, observation: Observation, insertion: Insertion) -> Aim:
        if WRIST not in observation.frames:
            return Aim(insertion.tool_m, insertion.speed_m_s)
        self.seam_image = self._patches.image(observation.frames[WRIST])
        pair = torch.stack([torch.from_numpy(self.seam_image), self._reference])[None].float()
        action = self._policy(self._dbem.encode(pair))[0].numpy() + _DITHER * self._rng.standard_normal(3)
        return policy_aim(action.clip(-1, 1), insertion)


class SpiralSteering:
    """Straight down, then outward along a square spiral, since the starts fill a square."""

    seam_image: Pixels | None = None

    def begin(self, insertion: Insertion) -> None:
        legs = np.arange(400)
        ways = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])[legs % 4]
        lengths = (legs // 2 + 1) * SPIRAL_PITCH * insertion.fit.clearance_m
        self._corners = insertion.tool_m[:2] + np.cumsum([[0, 0], *(ways * lengths[:, None])], axis=0)
        self._along = np.cumsum([0, *lengths])
        self._travelled_m = 0.0

    def aim(self, observation: Observation, insertion: Insertion) -> Aim:
        speed_m_s = min(insertion.speed_m_s, SEARCH_SPEED_M_S)
        if insertion.phase == "search":
            self._travelled_m += speed_m_s * DECISION_S
        goal = [np.interp(self._travelled_m, self._along, axis) for axis in self._corners.T]
        return Aim(np.array([*goal, -np.inf]), insertion.speed_m_s)
