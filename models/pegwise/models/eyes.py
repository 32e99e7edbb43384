"""The touch skill's encoder: small networks on views that are cut from the 96x96 frame along known planes.

A view is a 3x3 homography from a plane, in units of about 20 mm, to image coordinates from -1 to 1.
"""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

ANGLES = torch.deg2rad(torch.linspace(-120, 120, 33))
RAYS = torch.stack([ANGLES.sin(), -ANGLES.cos()], dim=1)
"""Directions in which an outline is measured. The middle one points at the camera."""
RADII = torch.linspace(0.07, 1.0, 32)
_POLAR = RAYS[:, None] * RADII[None, :, None]


def _square(side: int, reach: float) -> Tensor:
    steps = torch.linspace(-reach, reach, side)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2)


def cut(frames: Tensor, views: Tensor, grid: Tensor) -> Tensor:
    """(n, 3, h, w) log colours at a grid's places (h, w, 2), from frames (n, 3, 96, 96) of 0 to 255."""
    places = grid.flatten(0, 1) @ views[:, :, :2].mT + views[:, None, :, 2]
    places = (places[..., :2] / places[..., 2:]).reshape(-1, *grid.shape)
    pixels = functional.grid_sample(frames, places, padding_mode="border", align_corners=False)
    level = pixels.mean(dim=(1, 2, 3), keepdim=True) + 1
    return (pixels / level + 0.25).log().contiguous(memory_format=torch.channels_last)


class Surveyor(nn.Module):
    """Reads a few numbers from a square view: where a part is, or how it leans."""

    def __init__(self, side: int, reach: float, outputs: int) -> None:
        super().__init__()
        self.grid = _square(side, reach)
        layers: list[nn.Module] = []
        for before, after, kernel in ((3, 16, 4), (16, 24, 3), (24, 32, 3), (32, 48, 3)):
            layers += [nn.Conv2d(before, after, kernel, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
        head = nn.Flatten(), nn.Linear(48 * (side // 16) ** 2, 128), nn.SiLU(), nn.Linear(128, outputs)
        self.layers = nn.Sequential(*layers, *head)

    def forward(self, frames: Tensor, views: Tensor) -> Tensor:
        read: Tensor = self.layers(cut(frames, views, self.grid))
        return read


class Tracer(nn.Module):
    """Marks where each ray crosses an outline. It sees too little to learn a whole shape."""

    def __init__(self) -> None:
        super().__init__()
        self.places = torch.stack([*RAYS.T[:, :, None].expand(-1, -1, len(RADII))])[None]
        layers: list[nn.Module] = []
        for before, spacing in ((6, 1), (20, 1), (20, 2), (20, 4)):
            convolution = nn.Conv2d(before, 20, 3, 1, (1, spacing), (1, spacing), bias=False)
            layers += [convolution, nn.BatchNorm2d(20), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Conv2d(20, 1, (1, 3), padding=(0, 1)))

    def forward(self, frames: Tensor, views: Tensor, is_peg: Tensor) -> Tensor:
        """(n, rays, radii) log probabilities."""
        pixels = cut(frames, views, _POLAR)
        kind = is_peg[:, None, None, None].expand(-1, 1, *pixels.shape[2:])
        stacked = torch.cat([pixels, self.places.expand(len(pixels), -1, -1, -1), kind], dim=1)
        marks: Tensor = self.layers(stacked.contiguous(memory_format=torch.channels_last))
        return marks[:, 0].log_softmax(dim=2)


class Eyes(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder = Surveyor(32, 2.5, 2)
        """The mouth's place, from a view that may be 1.25 units off."""
        self.plate = Surveyor(64, 2.4, 2)
        """The hole's tilt about x and y."""
        self.shank = Surveyor(48, 1.3, 2)
        """The peg's tilt, from an upright view."""
        self.tracer = Tracer()
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def of(cls, weights: dict[str, Tensor]) -> Self:
        eyes = cls()
        eyes.load_state_dict(weights)
        return eyes.eval()
