"""Calibration presses: the peg is worked against the hole, and the force sensor labels the fingers' flow."""

import numpy as np

from pegwise.cell.interface import Cell, Floats
from pegwise.cell.poses import between
from pegwise.skills.touch.moments import flat_flow, tool_load, tool_poses
from pegwise.skills.touch.steps import DECISION_S, reach, setpoints, shared

_HELD = 3  # decisions in one direction


def press(cell: Cell, frames: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Flat flows and the wrenches along the tool's axes. The peg starts in or on the hole, free of load."""
    observation = cell.tare()
    rest, flows, loads = flat_flow(observation), [], []
    for index in range(frames):
        if index % _HELD == 0:
            step = reach(0) * rng.uniform([-1, -1, -0.7, -1, -1, -1], [1, 1, 0.1, 1, 1, 1])
        poses = tool_poses([arm[-1] for arm in observation.samples], cell.stage)
        step[3:] *= abs(between(*poses)[3:] + step[3:]) < 0.1  # the tool wanders no further than a trial's
        observation = cell.step(setpoints(poses, shared(step, poses[1], cell.sensors.arms)), DECISION_S)
        taken_s = next(iter(observation.flows.values())).time_s
        felt = min(observation.samples[0], key=lambda sample: abs(sample.time_s - taken_s))
        flows.append(flat_flow(observation) - rest)
        loads.append(tool_load(felt))
    return np.array(flows), np.array(loads)
