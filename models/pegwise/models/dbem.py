"""The transfer paper's distance-based encoder model: 3 CoordConv layers in, 4 out."""

import torch
from torch import Tensor, nn

SIDE = 22
LATENT = 8
BAR_MM = 0.5
"""What one bar of the distance-based image stands for. The paper gives neither this nor the latent's size."""


class _Coord(nn.Module):
    """Runs a layer on its input and two more channels, which hold each pixel's row and column."""

    grid: Tensor

    def __init__(self, layer: nn.Module, side: int) -> None:
        super().__init__()
        self.layer = layer
        axis = torch.linspace(-1, 1, side)
        self.register_buffer("grid", torch.stack(torch.meshgrid(axis, axis, indexing="ij")), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.layer(torch.cat([x, self.grid.expand(len(x), -1, -1, -1)], dim=1))
        return y


class Dbem(nn.Module):
    """From a seam image and a reference image, through a latent in -1..1, to a distance-based image."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            *(_Coord(nn.Conv2d(2 + 2, 16, 4, 2, 1), 22), nn.LeakyReLU(0.1)),
            *(_Coord(nn.Conv2d(16 + 2, 32, 3, 2, 1), 11), nn.LeakyReLU(0.1)),
            *(_Coord(nn.Conv2d(32 + 2, 64, 3, 2, 1), 6), nn.LeakyReLU(0.1)),
            # Without the normalisation, the latent saturates while the decoder learns the mean image.
            *(nn.Flatten(), nn.Linear(64 * 9, LATENT), nn.BatchNorm1d(LATENT, affine=False), nn.Tanh()),
        )
        self.decoder = nn.Sequential(
            nn.Unflatten(1, (LATENT, 1, 1)),
            *(_Coord(nn.ConvTranspose2d(LATENT + 2, 32, 3), 1), nn.LeakyReLU(0.1)),
            *(_Coord(nn.ConvTranspose2d(32 + 2, 16, 4, 2, 1), 3), nn.LeakyReLU(0.1)),
            *(_Coord(nn.ConvTranspose2d(16 + 2, 8, 3, 2, 1), 6), nn.LeakyReLU(0.1)),
            *(_Coord(nn.ConvTranspose2d(8 + 2, 1, 4, 2, 1), 11), nn.Sigmoid()),
        )
        self.eval()

    def encode(self, pairs: Tensor) -> Tensor:
        """From (n, 2, 22, 22) grey levels."""
        spread, mean = torch.std_mean(pairs[:, :1], dim=(2, 3), keepdim=True)
        latent: Tensor = self.encoder((pairs - mean) / (spread + 4))
        return latent

    def forward(self, pairs: Tensor) -> Tensor:
        image: Tensor = self.decoder(self.encode(pairs))[:, 0]
        return image


def distance_image(offsets_mm: Tensor) -> Tensor:
    """(n, 2) hole less tip, to (n, 22, 22) of white and black.

    The upper two quarters stand for negative and positive x, the lower two for y. Black bars grow outward
    from the middle, one for each `BAR_MM` begun.
    """
    bars = (torch.arange(SIDE) - SIDE // 2 + 0.5) * BAR_MM
    near_edges = bars.abs() - BAR_MM / 2
    black = offsets_mm[:, :, None] * bars.sign() > near_edges
    return 1 - black.float().repeat_interleave(SIDE // 2, dim=1)


def read_distance(images: Tensor) -> Tensor:
    """The offsets in mm, (n, 2), that distance-based images show."""
    black = torch.unflatten(1 - images, 1, (2, SIDE // 2)).mean(dim=2)
    bars = black[..., SIDE // 2 :].sum(dim=2) - black[..., : SIDE // 2].sum(dim=2)
    return (bars - 0.5 * bars.clamp(-1, 1)) * BAR_MM  # the last bar is half filled, on average
