"""One task for both directions, on the same simulated cell, controller and guard as a trial."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.errors import Halted
from pegwise.core.scene import LightingSpec, Scene
from pegwise.sim.cell import SimCell
from pegwise.sim.piece import Look, seated_poses
from pegwise.skills.touch.demonstrate import arrived
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.skill import SURE_M
from pegwise.skills.touch.steps import DECISION_S, setpoints
from pegwise.skills.trial import FORCE_LIMIT_N

Direction = Literal["in", "out"]

_LEVERS = np.array([1, 1, 1, 0.05, 0.05, 0.05])  # a turn counts as the arc that it makes at 50 mm


def reward(pose: Floats, goal: Floats) -> float:
    """The paper's: minus the squared distance from the goal, in m². Both are the peg's pose in the hole's."""
    return -float((((pose - goal) * _LEVERS) ** 2).sum())


def recoloured(look: Look, hole_shade: float, rng: np.random.Generator) -> Look:
    """The paper scales each colour by 0.8 to 1.2. Half the time any colour is drawn, and at times a light."""
    surface, peg = look.texture[0, 0] / 255, look.peg_colour
    if rng.random() < 0.5:
        surface, peg = (
            np.array([1, 0.5, 0])[rng.integers(3)] * (c.mean() - c) + c for c in rng.uniform(0.1, 1.1, (2, 3))
        )
        peg = surface if rng.random() < 0.7 else peg
    surface, peg = np.clip(np.array([surface, peg]) * rng.uniform(0.8, 1.2, 3), 0, 1)
    lighting = look.lighting
    if rng.random() < 0.2:
        lighting = LightingSpec(
            azimuth_deg=rng.uniform(-90, 90),
            elevation_deg=rng.uniform(50, 85),
            intensity=rng.uniform(0.4, 0.9),
            ambient=rng.uniform(0.2, 0.5),
        )
    plain = np.broadcast_to(np.round(255 * surface).astype(np.uint8), look.texture.shape)
    return Look(plain, np.clip(hole_shade * surface, 0, 1), peg, look.gloss, lighting)


class Outcome(NamedTuple):
    reward: float
    success: bool
    overload: bool


class PegTask:
    def __init__(
        self, direction: Direction, scenes: Sequence[Scene], recipe: TouchRecipe, *, randomise: bool
    ) -> None:
        self.direction, self.recipe, self._randomise = direction, recipe, randomise
        self._cells = [SimCell(scene, sensors=recipe.card.sensors) for scene in scenes]

    def close(self) -> None:
        for cell in self._cells:
            cell.close()

    def load(self, rng: np.random.Generator) -> SimCell:
        """A new piece of one of the scenes: seated for `out`, and at its start for `in`."""
        cell = self.cell = self._cells[rng.integers(len(self._cells))]
        piece, part = cell.draw_piece(rng), cell.scene.part
        if self._randomise and (part.photo is None or rng.random() < 0.3):
            piece = replace(piece, look=recoloured(piece.look, part.hole_shade, rng))
        self.goal = cell.in_holder(piece.start_poses)
        """Where the peg's tool is to go in the holder's frame, when taking apart."""
        cell.place(piece, rng)
        self.target = cell.physics.peg_in_hole()
        """The true pose that the reward measures from."""
        if self.direction == "out":
            cell.place(piece, rng, poses=seated_poses(piece, part.depth_mm / 1000, cell.sensors.arms))
        else:
            self.target = -part.depth_mm / 1000 * np.eye(6)[2]
        return cell

    def reset(self, rng: np.random.Generator) -> None:
        cell = self.load(rng)
        self._watcher = self.recipe.watcher(cell.stage)
        self.moment = self._watcher.take(cell.tare())

    def advance(self, steps: Floats) -> Outcome:
        """`steps` (arms, 6) are along the base axes."""
        cell, halted = self.cell, False
        try:
            self.moment = self._watcher.take(cell.step(setpoints(self.moment.poses, steps), DECISION_S))
        except Halted:
            halted = True
        pose, overload = cell.physics.peg_in_hole(), halted or cell.physics.peak_force_n > FORCE_LIMIT_N
        if self.direction == "out":
            done = arrived(self.moment.relative, self.goal)
        else:
            done = bool(pose[2] < self.target[2] - SURE_M) and cell.verdict().seated
        return Outcome(reward(pose, self.target), done and not overload, overload)
