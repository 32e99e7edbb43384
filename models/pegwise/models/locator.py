"""The default encoder: finds the hole and the peg's tip in a wide seam image.

A small convolutional network marks edges and hole-like pixels. Those marks are matched against the known
outlines, which gives a heat map of each one's place. The network sees only a few millimetres at a time, so it
cannot learn one piece's pattern by heart, and one set of weights serves every size and shape.

Places are (x, y) in pixels from the image's centre; y runs down.
"""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SIDE = 96
PADDED = 128
MARGIN = (PADDED - SIDE) // 2
TIP_REACH = 10
"""How far the peg may shift, in pixels."""
_PATCH = 5
_STEPS = torch.tensor([(x, y) for y in range(_PATCH) for x in range(_PATCH)])


class Heat(NamedTuple):
    """Log-probabilities of whole-pixel shifts. Index (side // 2, side // 2) is no shift."""

    hole: Tensor  # (n, SIDE, SIDE)
    tip: Tensor  # (n, 2 * TIP_REACH + 1, 2 * TIP_REACH + 1)
    mouth: Tensor  # (n, SIDE, SIDE) the logit that a pixel shows the inside of the hole


class Place(NamedTuple):
    mean: Tensor  # (n, 2)
    spread: Tensor  # (n, 2) the expected absolute error, if this is the right peak
    mass: Tensor  # (n,) the chance that it is


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, 1), nn.LeakyReLU(0.1, True))


def _dilated(layer: nn.Module, x: Tensor, by: int) -> Tensor:
    """Runs a layer on each of the interleaved coarser grids. On one small image that is several times quicker
    than torch's own dilation, with the same result."""
    count, channels, side = x.shape[:3]
    coarse = side // by
    grids = x.permute(0, 2, 3, 1).reshape(count, coarse, by, coarse, by, channels).permute(0, 2, 4, 1, 3, 5)
    y: Tensor = layer(grids.reshape(-1, coarse, coarse, channels).permute(0, 3, 1, 2))
    grids = y.permute(0, 2, 3, 1).reshape(count, by, by, coarse, coarse, channels).permute(0, 3, 1, 4, 2, 5)
    return grids.reshape(count, side, side, channels).permute(0, 3, 1, 2)


def _pointwise(layer: Any, x: Tensor) -> Tensor:
    """A 1x1 convolution as the matrix product that it is. Gives (n, h, w, channels)."""
    return F.linear(x.permute(0, 2, 3, 1), layer.weight[:, :, 0, 0], layer.bias)


class Locator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_block(4, 16, 4, 2), _block(16, 16))
        self.down = _block(16, 24, 4, 2)
        self.context = nn.ModuleList([_block(24, 24), _block(24, 24)])
        self.up = nn.Conv2d(24, 16, 1)
        self.marks = nn.ModuleList([_block(16, 16), nn.Conv2d(16, 5 * 4, 1)])
        self.area_weight = nn.Parameter(torch.tensor(0.3))
        self.refine = nn.Sequential(nn.Linear(_PATCH**2 + 1, 32), nn.SiLU(), nn.Linear(32, 4))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                nn.init.kaiming_normal_(layer.weight, 0.1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def of(cls, weights: dict[str, Tensor]) -> Self:
        locator = cls()
        locator.load_state_dict(weights)
        return locator

    def forward(self, image: Tensor, peg: Tensor, outline: Tensor) -> Heat:
        """`image` is (n, 3, SIDE, SIDE) grey levels. The masks run from 0 to 1: `peg`, (n, PADDED, PADDED),
        is the silhouette as taught, and `outline`, (n, SIDE, SIDE), the hole's mouth at the centre."""
        covered = peg[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
        logs = (image.contiguous() + 5).log_().mul_(1.5)
        x = torch.stack([*logs.sub_(logs.mean(dim=(2, 3), keepdim=True)).unbind(dim=1), covered], dim=3)
        fine = self.fine(x.permute(0, 3, 1, 2))
        coarse = self.down(fine)
        for layer, dilation in zip(self.context, (2, 4), strict=True):
            coarse = coarse + _dilated(layer, coarse, dilation)
        context = _pointwise(self.up, coarse).permute(0, 3, 1, 2)
        cells = _pointwise(self.marks[1], self.marks[0](fine + F.interpolate(context, scale_factor=2.0)))
        # Each cell gives five marks for each of its 2x2 pixels.
        marks = (
            cells.view(-1, SIDE // 2, SIDE // 2, 5, 2, 2).permute(0, 3, 1, 4, 2, 5).reshape(-1, 5, SIDE, SIDE)
        )
        mouth = marks[:, 0]
        padded = F.pad(marks[:, 1:], (1, 1, 1, 1))
        across, down = padded[:, :2, 1:-1], padded[:, 2:, :, 1:-1]
        edges = 0.15 * (across[..., 2:] - across[..., :-2] + down[:, :, 2:] - down[:, :, :-2])
        edges[:, 0] += 0.1 * self.area_weight * (mouth / 3).tanh() * (1 - covered)
        evidence = F.pad(edges, (MARGIN,) * 4)
        templates = torch.stack([F.pad(outline, (MARGIN,) * 4), peg], dim=1)
        scores = torch.fft.irfft2(torch.fft.rfft2(evidence) * torch.fft.rfft2(templates).conj_physical())
        scores = torch.fft.fftshift(scores, dim=(2, 3))
        near = slice(PADDED // 2 - TIP_REACH, PADDED // 2 + TIP_REACH + 1)
        hole, tip = scores[:, 0, MARGIN:-MARGIN, MARGIN:-MARGIN], scores[:, 1, near, near]
        return Heat(_normalised(hole), _normalised(tip), mouth)

    def place(self, heat: Tensor, near: Tensor | None = None) -> Place:
        """The highest peak, or the highest within a pixel and a half of `near`, to a fraction of a pixel."""
        side = heat.shape[1]
        search = heat.detach()
        if near is not None:
            search = search.masked_fill(distances_squared(side, near) > 1.5**2, -torch.inf)
        peak = search.flatten(1).argmax(dim=1)
        corner = (torch.stack([peak % side, peak // side], dim=1) - _PATCH // 2).clamp_(0, side - _PATCH)
        columns, rows = (corner[:, None] + _STEPS).unbind(dim=2)
        patch = heat.flatten(1).gather(1, rows * side + columns)
        log_shares = patch.log_softmax(dim=1)
        shares, log_mass = log_shares.exp(), patch[:, :1] - log_shares[:, :1]
        cues = torch.cat([8 * shares, log_mass.clamp(min=-4)], dim=1).detach()
        nudge, log_spread = self.refine(cues).split(2, dim=1)
        mean = corner - side // 2 + shares @ _STEPS.float() + 0.3 * nudge
        return Place(mean, 0.02 + (log_spread - 1).exp(), log_mass[:, 0].exp())


def _normalised(scores: Tensor) -> Tensor:
    return scores.flatten(1).log_softmax(dim=1).view_as(scores)


def distances_squared(side: int, places: Tensor) -> Tensor:
    """From each pixel of a heat map to each of (n, 2) places."""
    across, down = ((torch.arange(side) - side // 2 - places[:, :, None]) ** 2).unbind(dim=1)
    return across[:, None, :] + down[:, :, None]
