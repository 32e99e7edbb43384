"""How the default encoder learns from labelled seam images, in pretraining and in Teach alike."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pegwise.cell.interface import Floats, Pixels
from pegwise.models.locator import MARGIN, SIDE, Heat, Locator, distances_squared
from pegwise.skills.seam.patterns import random_surface

Example = tuple[Pixels, Pixels, Pixels, Floats]
"""A seam image, the peg, the outline, and the hole's place in pixels."""


class Examples(NamedTuple):
    images: Tensor  # (n, 3, SIDE, SIDE) grey levels
    pegs: Tensor  # (n, PADDED, PADDED) 0..255, where the peg truly is
    outlines: Tensor  # (n, SIDE, SIDE) 0..255
    holes: Tensor  # (n, 2) pixels from the centre

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        images, pegs, outlines, holes = (
            torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)
        )
        return cls(images.permute(0, 3, 1, 2), pegs, outlines, holes.float())

    def pick(self, which: Tensor | slice) -> "Examples":
        return Examples(*(part[which] for part in self))

    def mirrored(self) -> "Examples":
        images, pegs, outlines = (part.flip(-1) for part in self[:3])
        return Examples(images, pegs, outlines, self.holes * torch.tensor([-1, 1]))

    def moved(self, by_px: Tensor) -> "Examples":
        """With peg and hole moved by whole pixels in x and y, which blurs nothing."""

        def move(pictures: Tensor) -> Tensor:
            side = pictures.shape[-1]
            columns, rows = (torch.arange(side) - by_px[:, None]).clamp(0, side - 1)
            return pictures[..., rows, :][..., columns]

        return Examples(move(self.images), move(self.pegs), self.outlines, self.holes + by_px)

    def mouths(self) -> Tensor:
        """The hole's mouth in each image, from 0 to 1, whether the peg hides it or not."""
        return shifted(self.outlines / 255, self.holes)

    def bare(self) -> Tensor:
        """What the peg does not cover, from 0 to 1."""
        return 1 - self.pegs[:, MARGIN:-MARGIN, MARGIN:-MARGIN] / 255

    def visible(self) -> Tensor:
        """The frames that show enough of the hole to judge an encoder by."""
        return (self.mouths() * self.bare()).sum(dim=(1, 2)) > 0.06 * self.outlines.sum(dim=(1, 2)) / 255


def shifted(masks: Tensor, by_px: Tensor) -> Tensor:
    affine = torch.cat(
        [torch.eye(2).expand(len(masks), 2, 2), -2 * by_px[:, :, None] / masks.shape[-1]], dim=2
    )
    grid = F.affine_grid(affine, [len(masks), 1, *masks.shape[1:]], align_corners=False)
    return F.grid_sample(masks[:, None], grid, padding_mode="border", align_corners=False)[:, 0]


@torch.no_grad()
def look(encoder: Locator, examples: Examples) -> Heat:
    chunks = (examples.pick(slice(start, start + 16)) for start in range(0, len(examples.holes), 16))
    heats = [encoder(chunk.images.float(), chunk.pegs / 255, chunk.outlines / 255) for chunk in chunks]
    return Heat(*(torch.cat(part) for part in zip(*heats, strict=True)))


@torch.no_grad()
def errors_px(encoder: Locator, examples: Examples) -> Tensor:
    return torch.hypot(*(encoder.place(look(encoder, examples).hole).mean - examples.holes).T)


class Lessons:
    """Draws varied batches from a set of examples, and scores an encoder on them."""

    def __init__(self, examples: Examples, seed: int, swap_share: float, surfaces: int) -> None:
        self.examples = examples
        self._swap_share = swap_share
        self._random = torch.Generator().manual_seed(seed)
        rng = np.random.default_rng(seed)
        drawn = np.stack([random_surface(rng, SIDE, 0.24) for _ in range(surfaces)]) + 0.04
        self._surfaces = torch.from_numpy(drawn / drawn.mean(axis=(1, 2), keepdims=True)).permute(0, 3, 1, 2)

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._random)

    def _some(self, of: int, count: int) -> Tensor:
        return torch.randint(of, (count,), generator=self._random)

    def loss(self, encoder: Locator, count: int, *, any_cell: bool) -> Tensor:
        """With `any_cell`, batches are also mirrored and recoloured, which a taught cell has no use for."""
        batch = self.examples.pick(self._some(len(self.examples.holes), count))
        if any_cell and self._uniform(1) < 0.5:
            batch = batch.mirrored()
        mouths, bare = batch.mouths(), batch.bare()
        images = batch.images.float()
        if any_cell:
            images = images[:, torch.randperm(3, generator=self._random)]
        # The surface is flat and its place is known, so it can be given another pattern. Multiplying keeps
        # the shadows that fall on it.
        swap = (self._uniform(count) < self._swap_share)[:, None, None] * (1 - mouths) * bare
        pattern = self._surfaces[self._some(len(self._surfaces), count)]
        images = images * (1 + swap[:, None] * (pattern - 1)) * (0.75 + 0.5 * self._uniform(count, 1, 1, 1))
        # As the lamp moves a little, the peg's shadow peeps out beside it and must not pass for its edge.
        aside = (2 * self._uniform(count, 2) - 1) * torch.tensor([2.5, 12.0]) - torch.tensor([0, 14.0])
        shadow = shifted(1 - bare, aside) * bare * (1.6 * self._uniform(count, 1, 1) - 0.6).clamp(0, 0.75)
        images = images * (1 - shadow[:, None])
        # A peg that has shifted in the fingers looks the same as a silhouette that was taught elsewhere.
        tips = (2 * self._uniform(count, 2) - 1) * (0.7 + 6 * self._uniform(count, 1) ** 3)
        heat = encoder(images.clamp(max=255), shifted(batch.pegs / 255, -tips), batch.outlines / 255)
        marks = F.binary_cross_entropy_with_logits(heat.mouth, mouths, weight=bare * (1 + 3 * mouths))
        return (
            place_loss(encoder, heat.hole, batch.holes) + place_loss(encoder, heat.tip, tips) / 2 + 4 * marks
        )


def place_loss(encoder: Locator, heat: Tensor, truth: Tensor) -> Tensor:
    target = (-distances_squared(heat.shape[-1], truth) / 2).flatten(1).clamp(min=-40).softmax(dim=1)
    surprise = (target * (target.log() - heat.flatten(1))).sum(dim=1)
    place = encoder.place(heat, near=truth)
    error = (place.mean - truth).abs()
    # The mean is pulled in where the peak is clear; the spread learns the error that remains (Laplace).
    sharpness = error.sum(dim=1) * place.mass.detach()
    honesty = (error.detach() / place.spread + place.spread.log()).sum(dim=1)
    total: Tensor = (4 * (surprise / 4).log1p() + 2 * sharpness + 0.2 * honesty).mean()
    return total
