"""The default method's eye: from one frame to where it shows the hole and the tip. Millimetres, base axes."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pegwise.cell.interface import Box, Frame, Pixels
from pegwise.models.locator import PADDED, SIDE, TIP_REACH, Locator
from pegwise.models.store import Tensors
from pegwise.skills.seam.belief import Sighting
from pegwise.skills.seam.window import Window

_NEAR = torch.arange(2 * TIP_REACH + 1)


class Glance(NamedTuple):
    image: Pixels
    heat: NDArray[np.float32]  # the hole's log-probability at each of the image's pixels
    hole: Sighting  # from the tip as taught
    tip: Sighting
    box: Box
    crop: Pixels  # that box of the frame


class _OneFrame(nn.Module):
    """From the image and two masks, as bytes, to the hole's heat map and a row each for hole and tip."""

    def __init__(self, encoder: Locator) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, image: Tensor, peg: Tensor, outline: Tensor) -> tuple[Tensor, Tensor]:
        heat = self.encoder(image.permute(2, 0, 1)[None].float(), peg[None] / 255, outline[None] / 255)
        # Cut the hole's map to the size of the tip's, around its peak, so that one call places both.
        hole, peak = heat.hole[0], heat.hole.argmax()
        corner = (torch.stack([peak % SIDE, peak // SIDE]) - TIP_REACH).clamp(0, SIDE - len(_NEAR))
        near = hole[corner[1] + _NEAR[:, None], corner[0] + _NEAR]
        means, spreads, masses = self.encoder.place(torch.stack([near, heat.tip[0]]))
        means = torch.stack([means[0] + corner + (TIP_REACH - SIDE // 2), means[1]])
        return hole, torch.cat([means, spreads, masses[:, None]], dim=1)


class Sight:
    def __init__(self, window: Window, weights: Tensors) -> None:
        self.window = window
        network = _OneFrame(Locator.of(weights)).eval().requires_grad_(False)
        shapes = (SIDE, SIDE, 3), (PADDED, PADDED), (SIDE, SIDE)
        blank = tuple(torch.zeros(shape, dtype=torch.uint8) for shape in shapes)
        # Tracing takes Python out of some 150 small operations. It is deprecated, but its successor needs a
        # C++ compiler on the cell's PC.
        with warnings.catch_warnings(action="ignore"):
            self._network = torch.jit.freeze(torch.jit.trace(network, blank, check_trace=False))  # type: ignore[no-untyped-call]
        for _ in range(3):  # the first calls optimise the trace, and must not delay a trial
            self._network(*blank)

    def glance(self, frame: Frame, height_mm: float, hole_rad: float = 0.0) -> Glance | None:
        """None if the surface around the tip is out of the picture. `hole_rad` is its turn from the tool."""
        window = self.window
        if (box := window.box(height_mm, frame.bounds)) is None:
            return None
        crop = frame.crop(box)
        image = window.image(crop, box, height_mm)
        masks = window.peg(height_mm), window.outline_at(hole_rad)
        heat, table = self._network(*map(torch.from_numpy, (image, *masks)))
        rows = table.numpy()
        places_mm, spreads_mm = rows[:, :2] @ window.to_mm.T, np.sqrt(rows[:, 2:4] ** 2 @ window.to_mm.T**2)
        hole, tip = map(Sighting, places_mm, spreads_mm, rows[:, 4].tolist())
        return Glance(image, heat.numpy(), hole, tip, box, crop)
