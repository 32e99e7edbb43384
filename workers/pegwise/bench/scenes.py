"""`pegwise bench scenes`: random scenes, whose surfaces share no generator with training."""

import string
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from pegwise.cell.interface import Floats
from pegwise.core.errors import BadInput
from pegwise.training.randomise import hex_colour

_SIDE = 768
_SURFACES = ("granite", "wood", "tiles", "lettering", "weave", "plain")


def _pattern(kind: str, rng: np.random.Generator) -> Floats:
    """From 0 to 1."""
    y, x = np.mgrid[:_SIDE, :_SIDE].astype(float)
    angle, period = rng.uniform(0, np.pi), rng.uniform(12, 45)
    u, v = (x * np.cos(angle) + y * np.sin(angle)) / period, (y * np.cos(angle) - x * np.sin(angle)) / period
    match kind:
        case "granite":
            seeds = rng.uniform(0, _SIDE, (int(2 * (_SIDE / period) ** 2), 2))
            pattern = rng.random(len(seeds))[KDTree(seeds).query(np.dstack([x, y]))[1]]
        case "wood":
            pattern = (np.hypot(u, v / 5) + 0.3 * np.sin(v / 2) + 0.1 * np.sin(3 * u + v)) % 1
        case "tiles":
            pattern = (np.floor(u) + np.floor(v)) % 2
        case "weave":
            pattern = abs(np.sin(6 * np.where((np.floor(u) + np.floor(v)) % 2, u, v)))
        case "lettering":
            canvas = np.zeros((_SIDE, _SIDE), np.uint8)
            for row in range(0, _SIDE, int(1.5 * period)):
                text = "".join(rng.choice(list(string.ascii_uppercase + string.digits + "    "), 90))
                cv2.putText(canvas, text, (0, row), cv2.FONT_HERSHEY_SIMPLEX, period / 30, 255, 2)
            pattern = canvas / 255
        case _:
            pattern = np.zeros_like(x)
    return np.asarray(pattern, float)


def _colour(rng: np.random.Generator) -> Floats:
    return rng.uniform(0.15, 0.95) * rng.uniform(0.55, 1, 3)


def write_scenes(folder: Path, count: int, seed: int) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from error
    if any(folder.iterdir()):
        raise BadInput(f"{folder}: this folder is not empty. Choose a new one")
    rng = np.random.default_rng(seed)
    sizes_mm = rng.permutation(np.geomspace(3, 20, count))
    for index, size_mm in enumerate(sizes_mm):
        kind, path = _SURFACES[index % len(_SURFACES)], folder / f"{index + 1:03}.toml"
        share = _pattern(kind, rng)[..., None]
        photo = (1 - share) * _colour(rng) + share * _colour(rng)
        Image.fromarray(np.round(255 * photo).astype(np.uint8)).save(path.with_suffix(".jpg"), quality=92)
        path.write_text(f"""\
name = "{index + 1}: {kind}, {size_mm:.1f} mm"

[part]
size_mm = {size_mm:.1f}
clearance_mm = {rng.uniform(0.13, 0.4):.2f}
peg_color = "{hex_colour(_colour(rng))}"
surface = "{path.stem}.jpg"
gloss = {rng.random() ** 2:.2f}
hole_shade = {rng.uniform(0.3, 1):.2f}

[lighting]
name = "drawn"
azimuth_deg = {rng.uniform(-180, 180):.0f}
elevation_deg = {rng.uniform(35, 80):.0f}
intensity = {rng.uniform(0.25, 1.1):.2f}
ambient = {rng.uniform(0.15, 0.4):.2f}
color = "{hex_colour(rng.uniform(0.75, 1, 3))}"

[camera]
tilt_deg = {rng.uniform(30, 58):.0f}
roll_deg = {rng.uniform(-20, 20):.0f}
noise = {rng.uniform(1.5, 3.5):.1f}
latency_ms = {rng.uniform(20, 120):.0f}
""")
        yield path
