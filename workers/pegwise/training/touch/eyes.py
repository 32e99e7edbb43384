"""Training the encoder on the demonstrations' frames, which the simulator labels."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pegwise.models.eyes import RADII, RAYS, Eyes
from pegwise.skills.touch.sight import PEG_RAYS, TILT_RAD, Planes, view_unit_m
from pegwise.training.touch.episodes import Episodes

_BATCH = 32
_SPACING = float(RADII[1] - RADII[0])


def crossings(outlines: Tensor, away: Tensor | None = None) -> Tensor:
    """(n, rays): where rays from the origin leave convex outlines (n, corners, 2), or those swept `away`."""
    sides = outlines.roll(-1, 1) - outlines
    normals = torch.stack([sides[..., 1], -sides[..., 0]], dim=2)
    if away is not None:
        across = torch.stack([away[:, 1], -away[:, 0]], dim=1)[:, None]
        normals = torch.cat([normals * (normals @ away[..., None] < 0), across, -across], dim=1)
    limits, facing = (normals @ outlines.mT).amax(dim=2, keepdim=True), normals @ RAYS.T
    return torch.where(facing > 1e-9, limits / facing, torch.inf).amin(dim=1)


def _warp(shift: Tensor, stretch: float, turn_rad: float) -> Tensor:
    """Random affine maps (n, 3, 3) of a plane, which move its origin to `shift`."""
    angle, warp = turn_rad * (2 * torch.rand(len(shift)) - 1), torch.eye(3).repeat(len(shift), 1, 1)
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(-1, 2, 2)
    warp[:, :2, :2] = turn @ torch.linalg.matrix_exp(stretch * torch.randn(len(shift), 2, 2))
    warp[:, :2, 2] = shift
    return warp


def _jitter(most: float) -> Tensor:
    return most * (2 * torch.rand(_BATCH, 2) - 1)


class _Lessons:
    def __init__(self, episodes: Episodes, unit_m: float) -> None:
        planes = [[Planes.of(pose, unit_m) for pose in poses] for poses in episodes.frame_poses]
        self.level, self.upright, self.camera = (
            torch.tensor(np.array([[part[field] for part in both] for both in planes]), dtype=torch.float32)
            for field in range(3)
        )
        self.frames = torch.from_numpy(episodes.frames)
        grasps, corners = (
            torch.from_numpy(episodes.grasps).float(),
            torch.from_numpy(episodes.outlines) / unit_m,
        )
        self.places, self.tilts = grasps[..., :2] / unit_m, grasps[..., 2:] / TILT_RAD
        rays = corners - self.camera[:, :, None]
        self.outlines = corners[..., :2] - corners[..., 2:] * rays[..., :2] / rays[..., 2:]
        """Where the outlines appear in their tools' planes."""

    def losses(self, eyes: Eyes, rows: Tensor) -> dict[str, Tensor]:
        frames = self.frames[rows].permute(0, 3, 1, 2).float()[:, torch.randperm(3)]
        frames = frames * torch.rand(_BATCH, 3, 1, 1).mul(0.5).add(0.75)
        level, places, tilts = self.level[rows], self.places[rows], self.tilts[rows]
        off = _jitter(1.25) * torch.rand(_BATCH, 1)
        found = eyes.finder(frames, level[:, 1] @ _warp(places[:, 1] - off, 0, 0))
        plate = eyes.plate(frames, level[:, 1] @ _warp(places[:, 1] + _jitter(0.08), 0, 0))
        # Widening the view changes the peg's width, and in the same measure how far it seems to lean.
        wide = torch.eye(3).repeat(_BATCH, 1, 1)
        wide[:, 0, 0], wide[:, 0, 2] = (0.15 * torch.randn(_BATCH)).exp(), _jitter(0.1)[:, 0]
        shank = eyes.shank(frames, self.upright[rows, 0] @ wide)
        leaning = tilts[:, 0] / torch.stack([torch.ones(_BATCH), wide[:, 0, 0]], dim=1)
        return {
            "place": functional.smooth_l1_loss(found, off, beta=0.05) * 3,
            "hole tilt": functional.smooth_l1_loss(plate, tilts[:, 1], beta=0.2),
            "peg tilt": functional.smooth_l1_loss(shank, leaning, beta=0.2),
            "outline": self._outline_loss(eyes, frames, rows),
        }

    def _outline_loss(self, eyes: Eyes, frames: Tensor, rows: Tensor) -> Tensor:
        """Skewed and stretched views show the few training parts with other corners and curves."""
        part = torch.arange(_BATCH) % 2  # half the batch traces the peg, and half the hole
        warp = _warp(self.places[rows, part] + _jitter(0.13), 0.22, 0.15)
        back = torch.linalg.inv(warp[:, :2, :2]).mT
        outlines = (self.outlines[rows, part] - warp[:, None, :2, 2]) @ back
        away = ((warp[:, :2, 2] - self.camera[rows, part, :2])[:, None] @ back)[:, 0]
        is_peg = (part == 0)[:, None]
        radii = torch.where(is_peg, crossings(outlines, away), crossings(outlines))
        known = (~is_peg | torch.from_numpy(PEG_RAYS)) & (radii < RADII[-1])
        wanted = (-(((RADII - radii.clamp(max=2)[..., None]) / _SPACING) ** 2) / 0.6).softmax(dim=2)
        marks = eyes.tracer(frames, self.level[rows, part] @ warp, is_peg[:, 0].float())
        missed = functional.smooth_l1_loss(
            marks.exp() @ RADII, radii.clamp(max=2), beta=0.005, reduction="none"
        )
        return torch.mean((missed / _SPACING - (wanted * marks).sum(dim=2))[known])


def fit_eyes(
    eyes: Eyes,
    episodes: Episodes,
    size_m: float,
    steps: range,
    rate: float,
    on_step: Callable[[int, dict[str, float]], None],
) -> None:
    """`steps` starts above 0 for a run that is resumed."""
    lessons = _Lessons(episodes, view_unit_m(size_m))
    optimiser = torch.optim.AdamW(eyes.train().parameters(), rate, weight_decay=0.03, fused=True)
    for step in steps:
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1, 1.6 * (1 - step / steps.stop))
        losses = lessons.losses(eyes, torch.randint(len(lessons.frames), (_BATCH,)))
        optimiser.zero_grad()
        torch.autograd.backward(list(losses.values()))
        optimiser.step()
        on_step(step, {name: loss.item() for name, loss in losses.items()})
    eyes.eval()
