"""A seated peg shows where the hole was, and so labels the frames of its own approach."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from pegwise.cell.interface import Floats, Pixels
from pegwise.models.locator import Locator
from pegwise.skills.seam.lessons import Examples, look, shifted
from pegwise.skills.seam.window import Window


class Approach(NamedTuple):
    """The labelled frames of one piece."""

    images: Sequence[Pixels]
    ways_mm: Floats  # (n, 3) from the tool, as each was exposed, to where the peg stood centred in the mouth


def as_taught(window: Window, approach: Approach) -> Examples:
    return Examples.of(
        (image, window.peg(-way[2]), window.outline, window.to_px(way[:2]))
        for image, way in zip(approach.images, approach.ways_mm, strict=True)
    )


def judge(encoder: Locator, window: Window, approach: Approach) -> tuple[Floats, Examples]:
    """The encoder's error in mm on each frame that shows the hole, and all the frames as examples.

    The skill steers by the hole less the tip, so that is what is judged. The examples have both where this
    piece's peg truly sat in the fingers.
    """
    taught = as_taught(window, approach)
    heat = look(encoder, taught)
    with torch.no_grad():
        tip_px = encoder.place(heat.tip).mean.median(dim=0).values
        errors_px = torch.hypot(*(encoder.place(heat.hole).mean - tip_px - taught.holes).T)
    pegs = shifted(taught.pegs.float(), tip_px.expand_as(taught.holes)).round().byte()
    examples = taught._replace(pegs=pegs, holes=taught.holes + tip_px)
    return np.asarray(errors_px[examples.visible()] * window.pixel_mm, float), examples
