"""Generated surfaces, which keep an encoder from relying on the look of any one piece."""

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]


def _noise(rng: np.random.Generator, side: int, across_px: float, down_px: float) -> Field:
    coarse = rng.standard_normal((int(side / down_px) + 2, int(side / across_px) + 2), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _layer(rng: np.random.Generator, side: int, pixel_mm: float) -> Field:
    """One pattern, from 0 to 1."""
    grain = max(1.0, float(np.exp(rng.uniform(np.log(0.3), np.log(12)))) / pixel_mm)
    layer = np.zeros((side, side), np.float32)
    match rng.choice(["cloud", "patches", "patches", "patches", "streaks", "lines", "marks"]):
        case "cloud":
            for octave in range(4):
                size = max(1.0, grain / 2**octave)
                layer += 0.25 * rng.uniform(0.5, 0.9) ** octave * _noise(rng, side, size, size)
            layer += 0.5
        case "patches":
            size = rng.uniform(1.5, 10) / pixel_mm
            field = _noise(rng, side, size, size * rng.uniform(0.6, 1.6)) + rng.uniform(-0.6, 0.6)
            layer += 0.5 + field * size * rng.uniform(0.1, 1)
        case "streaks":
            layer += 0.5 + 0.3 * _noise(rng, side, side / rng.uniform(1, 8), max(1.0, grain / 4))
        case "lines":
            wave = np.sin(np.arange(side, dtype=np.float32) * 2 * np.pi / max(2.5, grain))
            layer += 0.5 + (wave[:, None] + rng.uniform(-0.7, 0.7)) * rng.uniform(0.5, 3)
        case _:
            for _ in range(int((side * pixel_mm) ** 2 / rng.uniform(30, 150)) + 1):
                start, end = rng.integers(side, size=(2, 2)).tolist()
                width = max(1, int(rng.uniform(0.1, 1.2) / pixel_mm))
                if rng.random() < 0.15:
                    cv2.line(layer, start, end, 1.0, width)
                else:
                    axes = (rng.uniform(0.3, 3, 2) / pixel_mm).astype(int).tolist()
                    cv2.ellipse(layer, start, axes, rng.uniform(0, 180), 0, 360, 1.0, rng.choice([-1, width]))
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.choice([0, 90, rng.uniform(0, 180)]), 1.0)
    turned = cv2.warpAffine(layer.clip(0, 1), turn, (side, side), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(turned, np.float32)


def random_colour(rng: np.random.Generator) -> Field:
    """RGB from 0 to 1, dark or light, grey or vivid."""
    tint = 1 - rng.random(3) * rng.choice([0.08, 0.5, 0.9])
    colour: Field = (rng.uniform(0.22, 1) ** 1.35 * tint / tint.max()).astype(np.float32)
    return colour


def random_surface(rng: np.random.Generator, side: int, pixel_mm: float) -> Field:
    """(side, side, 3) RGB from 0 to 1."""
    surface = np.tile(random_colour(rng), (side, side, 1))
    for strength in (min(1.0, 2.5 * rng.random()), 0.5 * rng.random() ** 2):
        share = np.float32(strength) * _layer(rng, side, pixel_mm)[..., None]
        surface += share * (random_colour(rng) - surface)
    return surface
