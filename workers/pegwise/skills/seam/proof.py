"""The proof that ends Teach: ten insertions across the start range, on the taught piece."""

import numpy as np

from pegwise.cell.interface import Cell
from pegwise.skills.driver import Driver, turned
from pegwise.skills.seam.recipe import Recipe

_HEIGHT_M = 0.003
_TURN_RAD_MM = 0.014  # 8 degrees at two of the corners

PROOF_STARTS: tuple[tuple[float, float], ...] = (
    *((x, y) for x in (-5.0, 0.0, 5.0) for y in (-5.0, 0.0, 5.0) if x or y),
    (2.0, -1.5),
    (-1.5, 2.0),
)
"""Offsets from the hole in mm, along the base axes: the range's corners and sides, and two within."""


def prepare_proof(cell: Cell, recipe: Recipe, start_mm: tuple[float, float]) -> None:
    """Pull the peg out, and take it to a start, turned too if it is keyed. The skill is not told which."""
    fit = recipe.card.fit
    start_m = np.array(fit.mouth_m) + np.array([start_mm[0] / 1000, start_mm[1] / 1000, _HEIGHT_M])
    driver = Driver(cell, "retract")
    driver.pull_out(start_m[2] - 0.001)
    turn_rad = _TURN_RAD_MM * (start_mm[0] - start_mm[1]) * (fit.play_rad is not None and not fit.post)
    driver.rotation = turned(np.array(fit.rotation), turn_rad)
    driver.move(start_m, within_m=0.0001)
    driver.step(None)
