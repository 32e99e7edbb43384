"""The default method's eye: from one frame to where it shows the hole and the tip. Millimetres, base axes."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from pegwise.cell.interface import Frame, Pixels
from pegwise.models.locator import SIDE, TIP_REACH, Locator
from pegwise.models.store import Tensors
from pegwise.skills.seam.belief import Sighting
from pegwise.skills.seam.window import Window

_NEAR = 2 * TIP_REACH + 1


class Glance(NamedTuple):
    image: Pixels
    heat: NDArray[np.float32]  # the hole's log-probability at each of the image's pixels
    hole: Sighting  # from the tip as taught
    tip: Sighting


class Sight:
    def __init__(self, window: Window, weights: Tensors) -> None:
        self.window = window
        self._encoder = Locator.of(weights).requires_grad_(False)
        self._outline = torch.from_numpy(window.outline)[None] / 255

    @torch.inference_mode()
    def glance(self, frame: Frame, height_mm: float) -> Glance | None:
        """None if the surface around the tip is out of the picture."""
        window = self.window
        if (box := window.box(height_mm, frame.bounds)) is None:
            return None
        image = window.image(frame.crop(box), box, height_mm)
        peg = torch.from_numpy(window.peg(height_mm))[None] / 255
        heat = self._encoder(torch.from_numpy(image).permute(2, 0, 1)[None].float(), peg, self._outline)
        # Cut the hole's map to the size of the tip's, around its peak, so that one call places both.
        hole = heat.hole[0].numpy()
        top, left = (
            min(max(index - TIP_REACH, 0), SIDE - _NEAR) for index in divmod(int(hole.argmax()), SIDE)
        )
        near = heat.hole[:, top : top + _NEAR, left : left + _NEAR]
        means, spreads, masses = (part.numpy() for part in self._encoder.place(torch.cat([near, heat.tip])))
        means[0] += (left + TIP_REACH - SIDE // 2, top + TIP_REACH - SIDE // 2)
        places_mm, spreads_mm = means @ window.to_mm.T, np.sqrt(spreads**2 @ window.to_mm.T**2)
        return Glance(image, hole, *map(Sighting, places_mm, spreads_mm, masses.tolist()))
