"""Reversed demonstrations as arrays: made in simulation or read from a cell's recording."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from pegwise.cell import fixed_camera
from pegwise.cell.interface import Floats, Pixels
from pegwise.core.errors import Halted, TeachRefused
from pegwise.models.store import Tensors
from pegwise.sim.cell import SimCell
from pegwise.skills.touch.demonstrate import Beat, Demonstrator, policy_pilot
from pegwise.skills.touch.moments import Moment, Shot
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import read_demonstration
from pegwise.skills.touch.senses import LOOK_ABOVE_M
from pegwise.skills.trial import FORCE_LIMIT_N
from pegwise.training.touch.env import draw_mistake, for_learner
from pegwise.training.touch.learner import Transitions
from pegwise.training.touch.task import PegTask, reward

CORNERS = 64
_SIDEWAYS_M = 0.004


class Episodes(NamedTuple):
    """A row for each decision, except where noted."""

    poses: Floats  # (n, 2, 6)
    touch: Floats
    actions: Floats
    rewards: Floats  # for being at this row's pose
    cloned: NDArray[np.bool_]
    last: NDArray[np.bool_]
    has_frame: NDArray[np.bool_]
    frames: Pixels  # from here on, a row for each frame
    frame_poses: Floats  # (f, 2, 6)
    outlines: (
        Floats  # (f, 2, CORNERS, 3) of peg and hole, truly, in their tools' frames; NaN from a real cell
    )
    grasps: Floats  # (f, 2, 4) true x and y of each part, then its tilt about x and y

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def of(cls, tensors: Tensors) -> Self:
        return cls(**{name: tensor.numpy() for name, tensor in tensors.items()})

    def tensors(self) -> Tensors:
        return {name: torch.from_numpy(column) for name, column in self._asdict().items()}

    def moments(self) -> Iterator[Moment]:
        shots = (
            Shot(0.0, poses, partial(np.asarray, frame))
            for frame, poses in zip(self.frames, self.frame_poses, strict=True)
        )
        for poses, touch, has_frame in zip(self.poses, self.touch, self.has_frame, strict=True):
            yield Moment(poses, touch, next(shots) if has_frame else None)


def _episode(beats: Sequence[Beat], seated: Floats, outlines: Any = np.nan, grasps: Any = np.nan) -> Episodes:
    moments = [beat.moment for beat in beats]
    shots = [moment.shot if moment.relative[2] > LOOK_ABOVE_M else None for moment in moments]
    read = [shot for shot in shots if shot]
    return Episodes(
        np.array([moment.poses for moment in moments]),
        np.array([moment.touch for moment in moments]),
        np.array([beat.action for beat in beats]),
        np.array([reward(moment.relative, seated) for moment in moments]),
        np.array([beat.phase != "search" for beat in beats]),
        np.arange(len(beats)) == len(beats) - 1,
        np.array([shot is not None for shot in shots]),
        np.array([shot.pixels() for shot in read], np.uint8).reshape(
            -1, fixed_camera.SIDE, fixed_camera.SIDE, 3
        ),
        np.array([shot.poses for shot in read]).reshape(-1, 2, 6),
        np.full((len(read), 2, CORNERS, 3), outlines, np.float32),
        np.full((len(read), 2, 4), grasps),
    )


def _labels(cell: SimCell) -> tuple[Floats, Floats]:
    piece, part = cell.piece, cell.physics.part
    outlines, grasps = [], []
    for outline, shift_m, (x, y, z) in (
        (part.peg_outline, piece.grasp_m, piece.grasp_rad),
        (part.hole_outline, piece.hold_m + cell.in_holder(piece.start_poses[[1, 1]])[:3], piece.hold_rad),
    ):
        corners = outline[np.arange(CORNERS) * len(outline) // CORNERS]
        turned = corners @ [[np.cos(z), np.sin(z)], [-np.sin(z), np.cos(z)]]
        outlines.append(np.column_stack([turned, turned @ [-y, x]]) + shift_m)
        grasps.append([*shift_m[:2], x, y])
    return np.array(outlines), np.array(grasps)


def simulate(task: PegTask, rng: np.random.Generator, sideways: bool) -> Episodes | None:
    """Take a new piece apart with the peg-out policy, and replay that. None unless it seats gently."""
    cell = task.load(rng)
    demonstrator = Demonstrator(cell, task.recipe, shown=False)
    sideways_m = rng.uniform(-1, 1, 2) * rng.uniform(0.25, 1) * _SIDEWAYS_M if sideways else None
    try:
        beats = demonstrator.replay(demonstrator.take_apart(policy_pilot(task.recipe, task.goal)), sideways_m)
    except (TeachRefused, Halted):
        return None
    if beats is None or cell.physics.peak_force_n > FORCE_LIMIT_N:
        return None
    return _episode(beats, demonstrator.seated, *_labels(cell))


def recorded(path: Path, recipe: TouchRecipe) -> Episodes:
    return _episode(*read_demonstration(path, recipe))


def transitions(episodes: Episodes, recipe: TouchRecipe, rng: np.random.Generator) -> Transitions:
    rows, senses = [], recipe.senses(draw_mistake(rng) / 2)
    for moment, last in zip(episodes.moments(), episodes.last, strict=True):
        rows.append(senses.read(moment))
        if last:
            senses = recipe.senses(draw_mistake(rng) / 2)
    now = np.flatnonzero(~episodes.last)
    features, rewards = np.array(rows), np.array([for_learner(value) for value in episodes.rewards])
    columns = (
        features[now],
        episodes.actions[now],
        features[now + 1],
        episodes.last[now + 1, None],
        rewards[now + 1, None],
    )
    tensors = [torch.tensor(column, dtype=torch.float32) for column in columns]
    return Transitions._make([*tensors, torch.from_numpy(episodes.cloned[now])])
