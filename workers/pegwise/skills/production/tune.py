"""Tune a recipe's encoder on the labelled approaches of many production pieces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pegwise.core.errors import TeachRefused
from pegwise.models.locator import Locator
from pegwise.skills.production.labels import Approach, as_taught, judge
from pegwise.skills.seam.lessons import Examples, Lessons, place_loss
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.tuning import OnStep, fit_locator, held_back

_STEPS_A_PIECE, _MOST_STEPS = 18, 3000
_RATE, _SWAP_SHARE, _WAY_WEIGHT = 4e-3, 0.3, 20.0
_MOVE_PX, _MIRROR_SHARE, _TINT = 3, 0.3, 0.2


class Tuned(NamedTuple):
    recipe: Recipe
    before_mm: float  # the mean error on the pieces that were held back
    after_mm: float


class _Pieces(Lessons):
    """Only the way from tip to hole is known exactly, so that is what the encoder is mostly scored on. The
    pieces bring real shadows and grasps, and need none of the made-up ones that Teach adds. Their frames are
    few, and would be learnt by heart unless they were moved, mirrored and tinted."""

    def __init__(self, taught: Examples, true: Examples) -> None:
        super().__init__(true, 0, _SWAP_SHARE, surfaces=48)
        self._taught, self._visible = taught, true.visible()

    def loss(self, encoder: Locator, count: int, *, any_cell: bool) -> Tensor:
        which = self._some(len(self._visible), count)
        by_px = self._some(2 * _MOVE_PX + 1, 2) - _MOVE_PX
        taught, true = self._taught.pick(which).moved(by_px), self.examples.pick(which).moved(by_px)
        if self._uniform(1) < _MIRROR_SHARE:
            taught, true = taught.mirrored(), true.mirrored()
        swap = (self._uniform(count) < self._swap_share)[:, None, None] * (1 - true.mouths()) * true.bare()
        pattern = self._surfaces[self._some(len(self._surfaces), count)]
        tint = (_TINT * (self._uniform(count, 3, 1, 1) + self._uniform(count, 1, 1, 1) - 1)).exp()
        images = (taught.images * tint * (1 + swap[:, None] * (pattern - 1))).clamp(max=255)
        heat, tips = encoder(images, taught.pegs / 255, taught.outlines / 255), true.holes - taught.holes
        way = encoder.place(heat.hole, near=true.holes).mean - encoder.place(heat.tip, near=tips).mean
        miss = ((way - taught.holes).square().sum(dim=1) + 1e-4).sqrt() * self._visible[which]
        places = place_loss(encoder, heat.hole, true.holes) + place_loss(encoder, heat.tip, tips) / 2
        return places + _WAY_WEIGHT * miss.mean()


def steps_for(pieces: int) -> int:
    return min(_STEPS_A_PIECE * pieces, _MOST_STEPS)


def _joined(examples: Sequence[Examples]) -> Examples:
    return Examples(*(torch.cat(part) for part in zip(*examples, strict=True)))


def tune(recipe: Recipe, pieces: Sequence[Approach], on_step: OnStep = lambda *_: None) -> Tuned:
    """Every fifth piece is held back, whole, since its frames share one pattern."""
    assert recipe.card.calibration is not None
    window, encoder = recipe.card.calibration.window(), Locator.of(recipe.weights)
    marked = list(zip(pieces, held_back(len(pieces), 1).tolist(), strict=True))
    held, used = ([piece for piece, back in marked if back == wanted] for wanted in (True, False))

    def error_mm() -> float:
        errors_mm = np.concatenate([judge(encoder, window, piece)[0] for piece in held])
        if not len(errors_mm):
            raise TeachRefused("Too few of the pieces' frames show the hole.")
        return float(errors_mm.mean())

    before_mm = error_mm()
    taught = _joined([as_taught(window, piece) for piece in used])
    lessons = _Pieces(taught, _joined([judge(encoder, window, piece)[1] for piece in used]))
    fit_locator(encoder, lessons, steps_for(len(pieces)), _RATE, on_step)
    return Tuned(replace(recipe, weights=recipe.weights | encoder.state_dict()), before_mm, error_mm())
