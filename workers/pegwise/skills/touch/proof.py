"""The proof of a touch recipe: ten insertions across the start range, on the piece that is in the cell."""

import numpy as np

from pegwise.cell.interface import Cell, Floats
from pegwise.skills.touch.demonstrate import Demonstrator, policy_pilot, relax
from pegwise.skills.touch.recipe import TouchRecipe

_HEIGHT_M = 0.06

PROOF_STARTS: tuple[tuple[float, float], ...] = (
    *((x, y) for x in (-18.0, 0.0, 18.0) for y in (-18.0, 0.0, 18.0) if x or y),
    (7.0, -5.0),
    (-5.0, 7.0),
)
"""Offsets from the seated peg in mm, along the holder's axes."""


def start_pose(seated: Floats, start_mm: tuple[float, float]) -> Floats:
    """The peg's tool upright in the holder's frame, so that its turn tells nothing of the grasps."""
    return np.array([*(seated[:2] + np.array(start_mm) / 1000), _HEIGHT_M, 0, 0, 0])


def prepare_proof(cell: Cell, recipe: TouchRecipe, start_mm: tuple[float, float], *, first: bool) -> None:
    """Take the seated peg out to a start. Before the `first`, the force sensor has not been tared."""
    if not first:
        relax(cell)
    demonstrator = Demonstrator(cell, recipe)
    demonstrator.take_apart(policy_pilot(recipe, start_pose(demonstrator.seated, start_mm)))
