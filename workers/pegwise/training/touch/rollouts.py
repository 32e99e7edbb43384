"""Trials and demonstrations of a recipe in training: counted, or recorded for people to watch."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from pegwise.cell.messages import ImageMessage, Message
from pegwise.cell.recording import RecordingWriter, encode_image
from pegwise.core.errors import Halted, TeachRefused
from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.touch.demonstrate import Demonstrator, policy_pilot
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import about
from pegwise.skills.touch.skill import TouchSkill
from pegwise.skills.trial import run_trial

_SEED = 2**40  # beyond any that a run or a benchmark takes


def success_rate(recipe: TouchRecipe, scenes: Sequence[Scene], trials: int) -> float:
    successes = 0
    for scene in scenes:
        with SimCell(scene, sensors=recipe.card.sensors) as cell:
            for number in range(trials):
                cell.load_piece([_SEED, number])
                with suppress(Halted):
                    successes += run_trial(cell, TouchSkill(recipe, cell.stage, shown=False)).success
    return successes / (trials * len(scenes))


@contextmanager
def _recorded_cell(path: Path, recipe: TouchRecipe, scene: Scene) -> Iterator[SimCell]:
    messages: list[Message] = []
    with SimCell(scene, sensors=recipe.card.sensors, sink=messages.append, watched=False) as cell:
        with suppress(Halted, TeachRefused):  # a rollout that fails is worth watching too
            yield cell
        with closing(
            RecordingWriter(path, about(cell) | {"part": scene.name, "simulated": "true"})
        ) as writer:
            for message in messages:
                writer.write(encode_image(message) if isinstance(message, ImageMessage) else message)


def record_trial(path: Path, recipe: TouchRecipe, scene: Scene) -> Path:
    with _recorded_cell(path, recipe, scene) as cell:
        cell.load_piece(_SEED)
        run_trial(cell, TouchSkill(recipe, cell.stage))
    return path


def record_demonstration(path: Path, recipe: TouchRecipe, scene: Scene, seed: int = _SEED) -> Path:
    with _recorded_cell(path, recipe, scene) as cell:
        cell.load_piece(seed, seated=True)
        demonstrator = Demonstrator(cell, recipe)
        taken_apart = demonstrator.take_apart(policy_pilot(recipe, cell.in_holder(cell.piece.start_poses)))
        demonstrator.replay(taken_apart, np.array([0.002, -0.001]))
    return path
