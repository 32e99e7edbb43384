"""The hole's mouth as a sweep shows it, once the frames are laid over each other. Seam image pixels."""

import heapq
from typing import NamedTuple

import cv2
import numpy as np
import shapely
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from pegwise.cell.interface import Floats
from pegwise.models.locator import SIDE
from pegwise.skills.seam.lessons import Examples
from pegwise.skills.seam.outlines import ring, traced
from pegwise.skills.seam.window import coverage

_FINE = 4
Mask = NDArray[np.bool_]


class Mosaic(NamedTuple):
    """Means over the frames that show each place, with `_FINE` times the pixels each way."""

    edges: Floats  # shadows travel with the peg, so theirs fade
    mouth: Floats  # the encoder's verdict, which is rough and leans toward round
    shown: Mask


def lay_over(examples: Examples, mouths: Tensor, turns_rad: Floats) -> Mosaic:
    """Each frame has its hole moved to the centre, and its turn about the base's z axis undone."""
    bare = -F.max_pool2d(-(examples.bare() > 0.98).float(), 3, 1, 1)[:, None]
    down, across = torch.gradient((examples.images + 5.0).log(), dim=(2, 3))
    cos, sin = torch.from_numpy(np.stack([np.cos(turns_rad), np.sin(turns_rad)])).float()
    back = torch.stack([cos, sin, -sin, cos], dim=1).view(-1, 2, 2)
    maps = torch.cat([across, down, mouths[:, None], torch.ones_like(bare)], dim=1) * bare
    grid = F.affine_grid(
        torch.cat([back, 2 * examples.holes[:, :, None] / SIDE], dim=2), [*maps.shape], False
    )
    total = F.grid_sample(maps, grid, align_corners=False).sum(dim=0, keepdim=True)
    total[:, :-1] /= total[:, -1] + 1e-3
    *slopes, mouth, frames = (
        F.interpolate(total, scale_factor=float(_FINE), mode="bicubic")[0].double().numpy()
    )
    return Mosaic(np.linalg.norm(slopes, axis=0), mouth, frames > 1.5)


def _mask(shape: shapely.Geometry) -> Mask:
    if shape.is_empty:
        return np.zeros((SIDE * _FINE,) * 2, bool)
    return coverage((ring(shape) + SIDE / 2) * _FINE - 0.5, SIDE * _FINE) > 127


def _flooded(heights: Floats, inside: Mask, outside: Mask) -> Mask:
    """A watershed: what the inside reaches before the outside does, as both rise."""
    labels = np.pad(np.where(outside, 2, inside), 1, constant_values=2).astype(np.uint8)
    shore = (labels > 0) & (cv2.erode(labels, np.ones((3, 3), np.uint8)) == 0)
    flat, height, width = labels.ravel().tolist(), np.pad(heights, 1).ravel().tolist(), labels.shape[1]
    queue = sorted((height[index], index) for index in np.flatnonzero(shore).tolist())
    while queue:
        _, index = heapq.heappop(queue)
        for beside in (index - 1, index + 1, index - width, index + width):
            if 0 <= beside < len(flat) and not flat[beside]:
                flat[beside] = flat[index]
                heapq.heappush(queue, (height[beside], beside))
    reached: Mask = np.reshape(flat, labels.shape)[1:-1, 1:-1] == 1
    return reached


def mouth_in(
    mosaic: Mosaic, hidden: shapely.Geometry, guess: shapely.Geometry, gap_px: float
) -> shapely.Geometry:
    """The mouth begins behind the near edge of what the peg hides when it is centred, and lies within that.

    Where no frame shows the surface, it stays as guessed.
    """
    behind = shapely.transform(hidden, lambda px: px - [0, 2.5])
    rim = _mask(hidden.buffer(-1.5).intersection(guess.buffer(-1.5))) & ~_mask(behind.buffer(-1.5))
    clear = cv2.erode(((mosaic.mouth > 0.9) & mosaic.shown).astype(np.uint8), np.ones((6 * _FINE,) * 2)) > 0
    inside = rim | (_mask(guess.buffer(-1.5)) & (clear | ~mosaic.shown))
    outside = ~_mask(hidden.buffer(gap_px + 1.5)) | np.where(mosaic.shown, mosaic.mouth < 0.05, ~_mask(guess))
    outside[0] = True
    mouth = traced(_flooded(mosaic.edges, inside, outside & ~inside), 0.05 * guess.area * _FINE**2)
    return shapely.transform(mouth, lambda px: (px + 0.5) / _FINE - SIDE / 2)
