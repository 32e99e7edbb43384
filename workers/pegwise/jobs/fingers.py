"""A real cell's own tactile basis. The policies read only the load, so they work with fingers of any grid."""

from dataclasses import asdict

import numpy as np
import torch

from pegwise.cell.tactile import TouchBasis
from pegwise.core.protocol import BASIS_FILE
from pegwise.core.results import Progress
from pegwise.core.sensors import Sensors
from pegwise.jobs.motion import Motion
from pegwise.jobs.task import JobFailed
from pegwise.models.store import pack, unpack
from pegwise.skills.touch.demonstrate import relax
from pegwise.skills.touch.presses import press
from pegwise.skills.touch.recipe import TouchRecipe

FRAMES = 150
_LEAST_EXPLAINED = 0.5


def calibrate_fingers(motion: Motion) -> str:
    cell, seed = motion.cell, motion.task.assignment.seed

    motion.rig.seat(seed)
    motion.report(Progress(stage="Working the peg against its hole", fraction=0))
    flows, loads = press(cell, FRAMES, np.random.default_rng(seed))
    relax(cell)
    basis = TouchBasis.fit(flows, loads)
    missed_n = (basis.load(basis.features(flows)) - loads)[:, :3]
    error_n, spread_n = (float(np.sqrt(each.var(axis=0).sum())) for each in (missed_n, loads[:, :3]))
    found = f"The fingers tell the force to {error_n:.1f} N, in presses that varied by {spread_n:.1f} N."
    if error_n**2 >= (1 - _LEAST_EXPLAINED) * spread_n**2:
        raise JobFailed(f"{found} That is too little. Check the gels and the grip, and seat the peg.")
    path = motion.task.folder / BASIS_FILE
    tensors = {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in asdict(basis).items()}
    path.write_bytes(pack(tensors, cell.sensors))
    motion.task.hand_in_file(path)
    motion.rig.seat(seed)
    return found


def with_own_fingers(motion: Motion, recipe: TouchRecipe) -> TouchRecipe:
    """The recipe with this cell's basis, where it has been calibrated."""
    task, sensors = motion.task, motion.cell.sensors
    calibrated = recipe.card.sensors
    if task.assignment.basis is not None:
        blob = task.client.download(task.assignment.basis, task.folder / BASIS_FILE).read_bytes()
        calibrated, tensors = unpack(blob, Sensors)
        card = recipe.card.model_copy(update={"sensors": calibrated})
        recipe = TouchRecipe(card, recipe.adding("basis", tensors).weights)
    if not motion.rig.simulated and calibrated.markers != sensors.markers:
        shown = f"The fingers show {sensors.markers} markers, and not {calibrated.markers}."
        raise JobFailed(f"{shown} Calibrate them on the set-up page.")
    recipe.require(sensors, "This cell")
    return recipe
