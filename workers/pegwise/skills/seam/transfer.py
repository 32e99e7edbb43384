"""Transfer to a new part or lighting, for each kind of seam image: collect frames, then tune the encoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch

from pegwise.cell.interface import WRIST, Floats, Frame
from pegwise.cell.messages import ImageMessage
from pegwise.core.errors import TeachRefused
from pegwise.core.results import ErrorPoint
from pegwise.models.dbem import Dbem
from pegwise.models.locator import Locator
from pegwise.models.store import Tensors, under
from pegwise.skills.driver import UP, Driver
from pegwise.skills.seam.belief import LEAST_MASS
from pegwise.skills.seam.calibrate import Unseen, calibrate, first_guess
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.footage import Footage
from pegwise.skills.seam.landmarks import LandmarkSight, learn_landmarks
from pegwise.skills.seam.lessons import Lessons, errors_px
from pegwise.skills.seam.methods import Method, Sweep
from pegwise.skills.seam.patches import Patches
from pegwise.skills.seam.post import calibrate_post
from pegwise.skills.seam.recipe import Calibration
from pegwise.skills.seam.sweep import run_sweep, still_frame
from pegwise.skills.seam.tip import Tip
from pegwise.skills.seam.tuning import dbem_errors_mm, fit_dbem, fit_locator, held_back
from pegwise.skills.seam.window import clipped_box

_TUNING_STEPS, _TUNING_RATE = 110, 6e-4
_MOST_EPOCHS = 200

OnTuning = Callable[[float, int, float], None]
"""Gets the share done, the step and its loss."""


class Tuned(NamedTuple):
    weights: Tensors
    calibration: Calibration | None
    errors: list[ErrorPoint]


class Transfer(ABC):
    def __init__(self, driver: Driver, method: Method, fit: Fit, tip: Tip, weights: Tensors) -> None:
        self._driver, self._method, self._fit, self._tip, self._weights = driver, method, fit, tip, weights
        self._mouth_m = np.array(fit.mouth_m)
        self.arrivals_s: list[float] = []

    def collect(self, sweep: Sweep) -> None:
        def keep(frame: Frame) -> None:
            self.arrivals_s.append(frame.time_s)
            self._keep(frame)

        run_sweep(self._driver, self._mouth_m, sweep, keep)

    def refusal(self) -> TeachRefused:
        """Why the hole cannot be seen well enough, in an operator's words."""
        return TeachRefused("The hole cannot be told from the surface: add light from the camera's side.")

    @abstractmethod
    def _keep(self, frame: Frame) -> None: ...

    @abstractmethod
    def tune(self, on_tuning: OnTuning) -> Tuned:
        """On all frames so far, from the weights that this transfer began with."""


def _error_map(holes_mm: Floats, before_mm: torch.Tensor, after_mm: torch.Tensor) -> list[ErrorPoint]:
    rows = np.column_stack([-holes_mm, before_mm, after_mm]).round(3)
    return [ErrorPoint(**dict(zip(ErrorPoint.model_fields, row, strict=True))) for row in rows]


class PatchTransfer(Transfer):
    """The paper's: labels straight from the poses, and the encoder tuned against the frozen decoder."""

    def __init__(self, driver: Driver, method: Method, fit: Fit, tip: Tip, weights: Tensors) -> None:
        super().__init__(driver, method, fit, tip, weights)
        self._patches = Patches(tip)
        self._images: list[torch.Tensor] = []
        above = self._mouth_m + UP * self._patches.reference_height_m
        self._reference = torch.from_numpy(self._patches.reference(still_frame(driver, above)))

    def _keep(self, frame: Frame) -> None:
        image = self._patches.image(frame)
        self._driver.cell.publish(ImageMessage.now("seam", frame.time_s, image))
        self._images.append(torch.from_numpy(image))

    def tune(self, on_tuning: OnTuning) -> Tuned:
        model = Dbem()
        model.load_state_dict(under("dbem", self._weights))
        images = torch.stack(self._images)
        pairs = torch.stack([images, self._reference.expand_as(images)], dim=1).float()
        holes_mm = 1000 * (self._mouth_m - self._driver.poses.at(np.array(self.arrivals_s)))
        offsets_mm, held = torch.from_numpy(holes_mm[:, :2]).float(), held_back(len(pairs), 20)
        before = dbem_errors_mm(model, pairs[held], offsets_mm[held])
        if self._method.tune:

            def on_epoch(epoch: int, loss: float) -> None:
                on_tuning(epoch / (epoch + 20), epoch, loss)

            fit_dbem(
                model, pairs, offsets_mm, held, _MOST_EPOCHS, on_epoch, decoder=self._method.tune != "encoder"
            )
        errors = _error_map(holes_mm[held], before, dbem_errors_mm(model, pairs[held], offsets_mm[held]))
        weights = self._weights | model.state_dict(prefix="dbem.") | {"reference": self._reference}
        return Tuned(weights, None, errors[:: max(1, len(errors) // 300)])


class WideTransfer(Transfer):
    """Ours: calibrate the camera on the frames, then tune on the offset itself while swapping the surface."""

    def __init__(self, driver: Driver, method: Method, fit: Fit, tip: Tip, weights: Tensors) -> None:
        super().__init__(driver, method, fit, tip, weights)
        bounds = driver.observation.frames[WRIST].bounds
        centre_px = (np.array([bounds.width, bounds.height]) - 1) / 2
        self._guess = first_guess(tip, centre_px)
        reach_px = 1.25 * tip.width_px / 2 + 105  # the camera is not calibrated yet, so keep a margin
        box = clipped_box(self._guess.tip_px + reach_px * np.array([[-1, -1], [1, 1]]), bounds) or bounds
        self._footage = Footage(
            bounds if fit.post else box, centre_px, driver.poses, fit, [], self.arrivals_s
        )

    def _keep(self, frame: Frame) -> None:
        crop, publish = frame.crop(self._footage.box), self._driver.cell.publish
        self._footage.crops.append(crop)
        height_mm = 1000 * (self._driver.position[2] - self._mouth_m[2])
        publish(ImageMessage.now("sweep", frame.time_s, crop))
        publish(ImageMessage.now("seam", frame.time_s, self._guess.image(crop, self._footage.box, height_mm)))

    def refusal(self) -> TeachRefused:
        brightest = np.array([crop[::4, ::4].max(axis=2) for crop in self._footage.crops[::10]])
        if np.percentile(brightest, 90) < 16:
            return TeachRefused("The picture is too dark to show the hole: add light from the camera's side.")
        if np.percentile(brightest, 10) > 250:
            return TeachRefused("The picture is washed out: dim the light, or turn it away from the camera.")
        return super().refusal()

    def tune(self, on_tuning: OnTuning) -> Tuned:
        encoder, method = Locator.of(self._weights), self._method
        try:
            calibrated = calibrate(encoder, self._footage, self._tip, method.measure_latency)
        except Unseen:
            raise self.refusal() from None
        window, latency_s, _ = calibrated
        examples = self._footage.examples(window, latency_s)
        held = held_back(len(examples.holes), 1)  # this sweep is quick, so its frames lie well apart
        judged = held & examples.visible()
        if judged.sum() < 8:
            raise TeachRefused(
                "The peg hides the hole from the camera: tilt the camera further from the peg."
            )
        before = after = errors_px(encoder, examples.pick(judged))
        if method.tune:
            lessons = Lessons(examples.pick(~held), 0, 0.6 * method.swap_surface, surfaces=96)

            def on_step(step: int, loss: float) -> None:
                on_tuning(step / _TUNING_STEPS, step, loss)

            fit_locator(encoder, lessons, _TUNING_STEPS, _TUNING_RATE, on_step)
            after = errors_px(encoder, examples.pick(judged))
        holes_mm = self._footage.holes_mm(latency_s)[judged]
        errors = _error_map(holes_mm, before * window.pixel_mm, after * window.pixel_mm)
        return Tuned(encoder.state_dict(), Calibration.of(*calibrated), errors)


class PostTransfer(WideTransfer):
    """For a part that goes over a post: the piece's landmarks take the encoder's place."""

    def tune(self, on_tuning: OnTuning) -> Tuned:
        footage = self._footage
        try:
            window, latency_s = calibrate_post(footage, self._tip)
        except Unseen:
            raise self.refusal() from None
        holes_mm, held = footage.holes_mm(latency_s), held_back(len(footage.crops), 1).numpy()
        landmarks = learn_landmarks(
            window, footage.box, list(compress(footage.crops, ~held)), holes_mm[~held]
        )
        sight = LandmarkSight(window, landmarks)
        seen = [
            sight.read(crop, footage.box, -hole[2]).hole
            for crop, hole in zip(compress(footage.crops, held), holes_mm[held], strict=True)
        ]
        judged = np.array([each.mass > LEAST_MASS for each in seen])
        if judged.mean() < 0.3:
            raise self.refusal()
        holes_mm, seen_mm = holes_mm[held][judged], np.array([each.place_mm for each in seen])[judged]
        errors_mm = torch.from_numpy(np.hypot(*(seen_mm - holes_mm[:, :2]).T))
        calibration = Calibration.of(window, latency_s).model_copy(update={"landmarks": landmarks})
        return Tuned(self._weights, calibration, _error_map(holes_mm, errors_mm, errors_mm))
