"""A demonstration as a recording: what it says about itself, and reading its replay back."""

import json
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED, Box, Cell, Floats, Observation, Pixels, Sample
from pegwise.cell.messages import ArmMessage, Flow, ImageMessage, SkillMessage
from pegwise.cell.poses import between
from pegwise.cell.recording import read_about, read_recording
from pegwise.core.errors import BadInput
from pegwise.core.sensors import Sensors
from pegwise.skills.touch.demonstrate import Beat
from pegwise.skills.touch.moments import tool_load, tool_poses
from pegwise.skills.touch.recipe import TouchRecipe


def about(cell: Cell) -> dict[str, str]:
    """The metadata that a demonstration's recording needs."""
    return {"sensors": cell.sensors.model_dump_json(), "stage": json.dumps(cell.stage.tolist())}


@dataclass(frozen=True)
class _Frame:
    time_s: float
    pixels: Pixels
    bounds: Box = fixed_camera.BOUNDS

    def crop(self, box: Box) -> Pixels:
        return self.pixels[box.top : box.top + box.height, box.left : box.left + box.width]


def read_demonstration(path: Path, recipe: TouchRecipe) -> tuple[list[Beat], Floats]:
    """The replay's decisions, and the seated pose that the demonstration began with.

    The recipe's basis knows only the simulated fingers. For a real cell's, touch is taken from the force
    sensor, which is what their own basis is fitted to.
    """
    told = read_about(path)
    try:
        sensors, stage = Sensors.model_validate_json(told["sensors"]), np.array(json.loads(told["stage"]))
    except (KeyError, ValidationError, ValueError) as error:
        raise BadInput(f"{path}: this recording is not a demonstration.") from error
    foreign = told.get("simulated") == "false"
    if not (foreign and sensors.same_but_for_the_grid(recipe.card.sensors)):
        recipe.require(sensors, f"{path}: this demonstration's cell")
    arms: dict[int, list[Sample]] = defaultdict(list)
    fingers: dict[str, list[Flow]] = defaultdict(list)
    frames, decisions, taken_apart = [], [], False
    for message in read_recording(path):
        match message:
            case ArmMessage():
                arms[message.arm].append(Sample(message.time_s, message.pose, message.wrench))
            case Flow():
                fingers[message.finger].append(message)
            case ImageMessage(topic="sight"):
                frames.append(_Frame(message.time_s, message.pixels))
            case SkillMessage(phase="retract"):
                taken_apart = True
            case SkillMessage(action=tuple()):
                decisions.append(message)
    if not taken_apart:
        raise BadInput(f"{path}: this recording is not a demonstration.")
    if not decisions or decisions[-1].phase != "seated":
        raise BadInput(f"{path}: this demonstration does not end with the peg seated. Collect it again.")
    watcher, beats, first = recipe.watcher(stage), [], 0
    for decision in decisions:
        now_s = decision.time_s + 1e-6
        end = bisect_right(arms[0], now_s, key=lambda sample: sample.time_s)
        frame = frames[: bisect_right(frames, now_s, key=lambda frame: frame.time_s)][-1:]
        flows = {
            name: flows[bisect_right(flows, now_s, key=lambda flow: flow.time_s) - 1]
            for name, flows in fingers.items()
        }
        samples = [arms[arm][first:end] for arm in range(sensors.arms)]
        observation = Observation(now_s, samples, {FIXED: frame[0]} if frame else {}, flows)
        moment = watcher.take(
            observation, recipe.basis.features_of(tool_load(observation.arm)) if foreign else None
        )
        beats.append(Beat(moment, np.array(decision.action), decision.phase))
        first = end
    return beats, between(*tool_poses([arms[arm][0] for arm in range(sensors.arms)], stage))
