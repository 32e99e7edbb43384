"""Tune a recipe's encoder on the labelled approaches of many production pieces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from pegwise.core.errors import TeachRefused
from pegwise.models.locator import Locator
from pegwise.skills.production.labels import Approach, judge
from pegwise.skills.seam.lessons import Examples, Lessons
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.tuning import OnStep, fit_locator, held_back

STEPS = 600
_RATE = 1e-3


class Tuned(NamedTuple):
    recipe: Recipe
    before_mm: float  # the mean error on the pieces that were held back
    after_mm: float


def tune(recipe: Recipe, pieces: Sequence[Approach], on_step: OnStep = lambda *_: None) -> Tuned:
    """Every fifth piece is held back, whole, since its frames share one pattern."""
    assert recipe.card.calibration is not None
    window, encoder = recipe.card.calibration.window(), Locator.of(recipe.weights)
    held = held_back(len(pieces), 1).tolist()

    def error_mm() -> float:
        errors = [judge(encoder, window, piece)[0] for piece, back in zip(pieces, held, strict=True) if back]
        if not sum(map(len, errors)):
            raise TeachRefused("Too few of the pieces' frames show the hole.")
        return float(np.concatenate(errors).mean())

    before_mm = error_mm()
    taught = [judge(encoder, window, piece)[1] for piece, back in zip(pieces, held, strict=True) if not back]
    examples = Examples(*(torch.cat(part) for part in zip(*taught, strict=True)))
    fit_locator(encoder, Lessons(examples, 0, 0.0, surfaces=1), STEPS, _RATE, on_step)
    return Tuned(replace(recipe, weights=encoder.state_dict()), before_mm, error_mm())
