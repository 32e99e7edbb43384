"""Domain randomisation: labelled seam images from scenes that are drawn, never read from a file."""

from collections.abc import Generator
from dataclasses import replace
from typing import get_args

import cv2
import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.scene import CameraSpec, LightingSpec, PartSpec, Scene, Shape, StartSpec
from pegwise.sim.cell import SimCell
from pegwise.sim.model import TEXTURE_PX, camera_matrix
from pegwise.sim.piece import Look
from pegwise.skills.seam.lessons import Example
from pegwise.skills.seam.patterns import random_colour, random_surface
from pegwise.skills.seam.window import Window, transform

_LOOKS_PER_SCENE, _FRAMES_PER_LOOK = 16, 3


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def hex_colour(colour: Floats) -> str:
    return "#" + bytes(np.round(colour * 255).astype(np.uint8)).hex()


def random_lighting(rng: np.random.Generator) -> LightingSpec:
    level = _log_uniform(rng, 0.25, 1.4) if rng.random() < 0.4 else 1.0
    return LightingSpec(
        name="drawn",
        azimuth_deg=rng.uniform(-180, 180),
        elevation_deg=rng.uniform(25, 88),
        intensity=level * rng.uniform(0.3, 1.1),
        ambient=level * rng.uniform(0.12, 0.45),
        color=hex_colour(1 - rng.random(3) * rng.choice([0.0, 0.35])),
    )


def random_scene(rng: np.random.Generator) -> Scene:
    part = PartSpec(
        shape="round" if rng.random() < 0.7 else get_args(Shape)[rng.integers(1, 5)],
        size_mm=_log_uniform(rng, 2.8, 22),
        clearance_mm=_log_uniform(rng, 0.1, 1.2),
    )
    camera = CameraSpec(
        tilt_deg=rng.uniform(25, 62),
        roll_deg=rng.uniform(-20, 20),
        gain=rng.choice([1.0, _log_uniform(rng, 0.7, 2)]),
        noise=rng.uniform(1, 4.5),
    )
    return Scene(name="drawn", part=part, camera=camera, start=StartSpec(grasp_mm=0.0))


def _random_look(rng: np.random.Generator) -> Look:
    if rng.random() < 0.12:
        surface = random_colour(rng)[None, None]
    else:
        surface = random_surface(rng, TEXTURE_PX // 2, 0.22)
    texture = cv2.resize(np.round(surface * 255).astype(np.uint8), (TEXTURE_PX, TEXTURE_PX))
    mean = np.array(cv2.mean(texture)[:3]) / 255
    peg = mean * rng.uniform(0.6, 1.4) if rng.random() < 0.25 else random_colour(rng).astype(float)
    shade = rng.uniform(0.2, 0.6) if rng.random() < 0.5 else rng.uniform(0.6, 1.2)
    gloss = rng.choice([0.2, rng.random()])
    return Look(
        np.asarray(texture, np.uint8), (mean * shade).clip(0, 1), peg.clip(0, 1), gloss, random_lighting(rng)
    )


def true_window(cell: SimCell, rng: np.random.Generator) -> Window:
    """What a perfect Teach would measure, but for a slight error in the hole's size."""
    camera, part = camera_matrix(cell.scene) * [1e-3, 1e-3, 1e-3, 1], cell.physics.part
    ends = [np.column_stack([1000 * part.peg_outline, np.full(len(part.peg_outline), z)]) for z in (0, 60)]
    hull = cv2.convexHull(transform(camera, np.vstack(ends)).astype(np.float32))[:, 0].astype(float)
    return Window(camera, hull, 1000 * part.hole_outline * rng.normal(1, 0.005))


def wide_examples(rng: np.random.Generator) -> Generator[Example, None, None]:
    """Endless. Half of them are nearly aligned, where accuracy decides a trial."""
    while True:
        with SimCell(random_scene(rng)) as cell:
            window = true_window(cell, rng)
            for _ in range(_LOOKS_PER_SCENE):
                cell.place(replace(cell.piece, look=_random_look(rng)), rng)
                for _ in range(_FRAMES_PER_LOOK):
                    hole_mm = rng.uniform(-7, 7, 2) if rng.random() < 0.5 else rng.normal(0, 1.2, 2)
                    height_mm = rng.uniform(0, 4.5)
                    frame = cell.frame_at(cell.piece.hole_m + np.append(-hole_mm, height_mm) / 1000)
                    box = window.box(height_mm, frame.bounds) or frame.bounds
                    image = window.image(frame.crop(box), box, height_mm)
                    yield image, window.peg(height_mm), window.outline, window.to_px(hole_mm)
