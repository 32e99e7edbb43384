"""Fit an encoder to labelled frames: the loops that pretraining and Teach share."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional as F

from pegwise.models.dbem import Dbem, distance_image, read_distance
from pegwise.models.locator import Locator
from pegwise.skills.seam.lessons import Lessons

_PATIENCE = 5
_BATCH = 64

OnStep = Callable[[int, float], None]
"""Gets the number of the step or epoch just done, and its loss."""


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def held_back(count: int, run: int) -> Tensor:
    """Every fifth run of frames. Where neighbours are nearly the same, short runs would flatter."""
    return torch.arange(count) // run % 5 == 2


def fit_locator(
    encoder: Locator,
    lessons: Lessons,
    steps: int,
    peak_rate: float,
    on_step: OnStep,
    *,
    any_cell: bool = False,
    batch: int = 12,
    first_step: int = 0,
) -> None:
    optimiser = torch.optim.AdamW(encoder.parameters(), betas=(0.9, 0.98), fused=True)
    warm_up = max(5.0, 0.03 * steps)
    for step in range(first_step, steps):
        optimiser.param_groups[0]["lr"] = peak_rate * min((step - first_step + 1) / warm_up, 1 - step / steps)
        loss = lessons.loss(encoder, batch, any_cell=any_cell)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 2.0)
        optimiser.step()
        on_step(step, loss.item())


@torch.no_grad()
def dbem_errors_mm(model: Dbem, pairs: Tensor, offsets_mm: Tensor) -> Tensor:
    """Against what the distance-based image can show, which ends at 5.5 mm."""
    shown = offsets_mm.clamp(-5.25, 5.25)
    return torch.hypot(*(read_distance(model(pairs)) - shown).T)


def fit_dbem(
    model: Dbem,
    pairs: Tensor,
    offsets_mm: Tensor,
    held: Tensor,
    epochs: int,
    on_epoch: OnStep,
    *,
    decoder: bool,
) -> None:
    """Train on the distance-based image until the held-back error stops falling, and keep the best."""
    targets = distance_image(offsets_mm)
    model.decoder.requires_grad_(decoder)
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], lr=2e-3, fused=True)
    random, taught = torch.Generator().manual_seed(0), (~held).nonzero()[:, 0]
    batches = max(1, len(taught) // _BATCH)
    best_loss, best_epoch, best = torch.inf, 0, model.state_dict()
    for epoch in range(epochs):
        model.train()
        for batch in taught[torch.randperm(len(taught), generator=random)].tensor_split(batches):
            optimiser.zero_grad()
            F.mse_loss(model(pairs[batch]), targets[batch]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        model.eval()
        with torch.no_grad():
            loss = F.mse_loss(model(pairs[held]), targets[held]).item()
        on_epoch(epoch, loss)
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, copy.deepcopy(model.state_dict())
        elif epoch - best_epoch >= _PATIENCE:
            break
    model.load_state_dict(best)
