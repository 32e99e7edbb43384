"""The lineup job: compare the fixed camera's frames with the simulator's picture. Nothing moves."""

from dataclasses import replace

import cv2
import numpy as np

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED, Floats, Observation, Pixels
from pegwise.cell.messages import ImageMessage
from pegwise.cell.poses import between, matrix
from pegwise.cell.recording import encode_image
from pegwise.core.results import Progress
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.jobs.motion import Motion
from pegwise.jobs.task import JobFailed
from pegwise.sim.cell import SimCell

TOLERANCE_PX = 4.0
"""Both parts sit up to 2 mm off in their fingers, which the arms cannot tell. That alone is up to 3 px."""
_REACH_PX, _LEAST_LIKENESS = 30, 0.4
_LOOK_S, _STEADY_LOOKS, _MOST_LOOKS = 0.1, 20, 3000
_UNLIKE = "The picture is unlike the expected one. Seat the peg, and aim the camera at it."


def expected_picture(scene: Scene, sensors: Sensors, stage: Floats, observation: Observation) -> Pixels:
    """What a camera in the right place would see of the seated peg, with the arms where they are."""
    poses = [between(arm[-1].pose, stage) + SimCell.stage for arm in observation.samples]
    if sensors.arms == 1:
        mouth_m = poses[0][:3] + scene.part.depth_mm / 1000 * matrix(poses[0][3:])[:, 2]
        poses.append(np.concatenate([mouth_m, poses[0][3:]]))
    rng, none = np.random.default_rng(0), np.zeros(3)
    with SimCell(scene, sensors=sensors) as twin:
        piece = replace(twin.draw_piece(rng), grasp_m=none, grasp_rad=none, hold_m=none, hold_rad=none)
        twin.place(replace(piece, hole_m=poses[1][:3]), rng, poses=np.array(poses))
        return twin.render(twin.snapshot(), fixed_camera.BOUNDS)


def _edges(pixels: Pixels) -> cv2.typing.MatLike:
    """Edges outlast a change of colour or light."""
    smooth = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 1)
    steep = np.hypot(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    edges: cv2.typing.MatLike = np.sqrt(steep.sum(axis=2))
    return edges


def shift_px(seen: Pixels, expected: Pixels) -> tuple[int, int] | None:
    """How far right and down things lie from where they should. None if the pictures are not alike."""
    edges = _edges(seen)
    padded = np.pad(edges, _REACH_PX, constant_values=np.median(edges))
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded, _edges(expected), cv2.TM_CCOEFF_NORMED))
    return (x - _REACH_PX, y - _REACH_PX) if likeness >= _LEAST_LIKENESS else None


def advice(shift: tuple[int, int] | None) -> tuple[bool, str]:
    """Whether the camera is lined up, and what to tell the person."""
    if shift is None:
        return False, _UNLIKE
    x, y = shift
    across, along = "left" if x < 0 else "right", "up" if y < 0 else "down"
    told = f"The picture is shifted {abs(x)} px {across} and {abs(y)} px {along}."
    if np.hypot(x, y) <= TOLERANCE_PX:
        return True, f"{told} That is within {TOLERANCE_PX:.0f} px: leave the camera as it is."
    ways = [way for way, px in ((across, x), (along, y)) if abs(px) > TOLERANCE_PX / 2]
    return False, f"{told} Turn the camera {' and '.join(ways)}."


def _hand_in(motion: Motion, name: str, pixels: Pixels) -> None:
    path = motion.task.folder / name
    path.write_bytes(encode_image(ImageMessage.now("sight", 0, pixels)).data)
    motion.task.hand_in_file(path)


def lineup_job(motion: Motion) -> str:
    cell, still = motion.cell, [None] * motion.cell.sensors.arms
    motion.rig.seat(motion.task.assignment.seed)
    expected = expected_picture(motion.scene, cell.sensors, cell.stage, cell.step(still, _LOOK_S))
    _hand_in(motion, "expected.png", expected)
    steady, seen, told = 0, None, _UNLIKE
    try:
        for _ in range(_MOST_LOOKS):
            if (frame := cell.step(still, _LOOK_S).frames.get(FIXED)) is None:
                continue
            seen = frame.crop(fixed_camera.BOUNDS)
            cell.publish(ImageMessage.now("sight", frame.time_s, seen))
            good, told = advice(shift_px(seen, expected))
            if (steady := steady + 1 if good else 0) == _STEADY_LOOKS:
                return told
            motion.report(Progress(stage=told, fraction=steady / _STEADY_LOOKS), log_stage=False)
    finally:
        if seen is not None:
            _hand_in(motion, "seen.png", seen)
    raise JobFailed(f"The camera was not lined up within {_MOST_LOOKS * _LOOK_S / 60:.0f} minutes. {told}")
