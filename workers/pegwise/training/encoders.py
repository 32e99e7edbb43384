"""Pretraining of both encoders, on frames that the simulator draws and labels."""

from contextlib import closing
from itertools import islice

import numpy as np
import torch

from pegwise.core.results import Progress, Report
from pegwise.models.dbem import Dbem
from pegwise.models.locator import Locator
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.lessons import Examples, Lessons, errors_px
from pegwise.skills.seam.tuning import dbem_errors_mm, fit_dbem, fit_locator
from pegwise.training.accelerator import accelerated
from pegwise.training.randomise import wide_examples
from pegwise.training.runs import Run, TrainSettings
from pegwise.training.source import SOURCE, PatchCamera

_DRAWING_SHARE = 0.15
_CURVE_STEPS, _CHECKPOINT_STEPS = 50, 500


def train_locator(run: Run[TrainSettings], report: Report) -> None:
    frames, steps = run.scaled(14_400, 144), run.scaled(15_000, 20)
    drawn = []
    with closing(wide_examples(np.random.default_rng([run.settings.seed, 1]))) as source:
        for example in islice(source, frames):
            drawn.append(example)
            report(Progress(stage="Drawing random scenes", fraction=_DRAWING_SHARE * len(drawn) / frames))
    examples, split = Examples.of(drawn), max(48, frames // 20)
    del drawn
    held = examples.pick(slice(split))  # whole scenes, so that the score is on parts never seen
    held = held.pick(held.visible())
    weights, first_step = run.resume("seam-locator")
    encoder = Locator.of(weights) if weights else Locator()
    lessons = Lessons(
        examples.pick(slice(split, None)), run.settings.seed + first_step, 0.3, run.scaled(1024, 16)
    )
    losses = []

    def on_step(step: int, loss: float) -> None:
        losses.append(loss)
        metrics = {"encoder loss": float(np.mean(losses[-_CURVE_STEPS:]))} if step % _CURVE_STEPS == 0 else {}
        if step % _CHECKPOINT_STEPS == _CHECKPOINT_STEPS - 1:
            run.checkpoint("seam-locator", encoder.state_dict(), step + 1)
        fraction = _DRAWING_SHARE + (1 - _DRAWING_SHARE) * step / steps
        report(Progress(stage="Training the encoder", fraction=fraction, step=step, metrics=metrics))

    with accelerated(encoder):
        fit_locator(encoder, lessons, steps, 3.5e-3, on_step, any_cell=True, first_step=first_step)
    errors = errors_px(encoder, held)
    scores = {
        "median_error_px": errors.median().item(),
        "share_over_2_px": (errors > 2).float().mean().item(),
    }
    run.finish("seam-locator", encoder.state_dict(), scores)


def train_dbem(run: Run[TrainSettings], report: Report) -> None:
    frames, epochs = run.scaled(16_000, 160), run.scaled(30, 2)
    rng, pairs, offsets = np.random.default_rng([run.settings.seed, 2]), [], []
    with SimCell(SOURCE) as cell:
        camera = PatchCamera(cell)
        for index in range(frames):
            if index % 32 == 0:
                camera.new_piece(rng)
                report(Progress(stage="Drawing the source task", fraction=0.4 * index / frames))
            pair, offset_mm = camera.labelled(rng)
            pairs.append(pair)
            offsets.append(offset_mm)
    images, offsets_mm = torch.stack(pairs), torch.from_numpy(np.array(offsets)).float()
    model, held = Dbem(), torch.arange(frames) < frames // 10

    def on_epoch(epoch: int, loss: float) -> None:
        metrics = {"paper's encoder loss": loss}
        report(
            Progress(
                stage="Training the paper's encoder",
                fraction=0.4 + 0.6 * epoch / epochs,
                step=epoch,
                metrics=metrics,
            )
        )

    with accelerated(model):
        fit_dbem(model, images, offsets_mm, held, epochs, on_epoch, decoder=True)
    errors = dbem_errors_mm(model, images[held], offsets_mm[held])
    run.finish("seam-dbem", model.state_dict(), {"median_error_mm": errors.median().item()})
