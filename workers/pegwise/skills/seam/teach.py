"""Teach: from a seated peg to a recipe, with labels from the robot's own poses."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pegwise.cell.interface import Cell, Observation
from pegwise.core.results import ErrorPoint, Progress, Report, TeachReport
from pegwise.models.store import Tensors, load_weights
from pegwise.skills.driver import TEACH_SPEED_M_S, Driver
from pegwise.skills.seam.feel import feel_hole
from pegwise.skills.seam.fingertips import Touch
from pegwise.skills.seam.methods import Method, Sweep
from pegwise.skills.seam.recipe import Card, Recipe
from pegwise.skills.seam.sweep import check_tip, for_part, sweep_s
from pegwise.skills.seam.transfer import PatchTransfer, PostTransfer, Transfer, Tuned, WideTransfer
from pegwise.skills.seam.tuning import threads

TUNING_THREADS = min(4, len(os.sched_getaffinity(0)))
_FEEL_S, _TIP_S = 13.0, 9.5
_GROSS_MM = 1.0


class _Stages:
    """Turns the stages' usual lengths in seconds into one share of the whole."""

    def __init__(self, report: Report, total_s: float) -> None:
        self._report, self._total_s = report, total_s
        self._stage, self._begins_s, self._done_s, self._ends_s = "", 0.0, 0.0, 0.0

    def begin(self, stage: str, usual_s: float) -> None:
        self._stage, self._begins_s, self._done_s = stage, self._ends_s, self._ends_s
        self._ends_s += usual_s
        self._total_s = max(self._total_s, self._ends_s)
        self._send()

    def moved(self) -> None:
        self._done_s = min(self._done_s + 0.05, self._ends_s)
        self._send()

    def tuned(self, share: float, step: int, loss: float) -> None:
        self._done_s = self._begins_s + share * (self._ends_s - self._begins_s)
        self._send(step, {"tuning loss": loss})

    def _send(self, step: int | None = None, metrics: dict[str, float] | None = None) -> None:
        if self._stage:
            fraction = self._done_s / self._total_s
            self._report(Progress(stage=self._stage, fraction=fraction, step=step, metrics=metrics or {}))


def _too_wrong(errors: list[ErrorPoint], clearance_m: float) -> list[ErrorPoint]:
    """The held-back frames that spoil the recipe; none, if it is good enough for touch to do the rest."""
    allowed_mm = max(0.2, 500 * clearance_m)
    median, high = np.percentile([point.after_mm for point in errors], [50, 75])
    if median <= allowed_mm and high <= max(_GROSS_MM, allowed_mm):
        return []
    return [point for point in errors if point.after_mm > allowed_mm]


def _sweep_over(points: list[ErrorPoint]) -> Sweep:
    """Two more spirals, through the heights and out to the radius at which the errors lie."""
    radius_mm = float(
        np.clip(np.percentile([np.hypot(point.x_mm, point.y_mm) for point in points], 80), 2, 7)
    )
    low, high = np.percentile([point.height_mm for point in points], [25, 75]).clip(0.7, 4)
    return Sweep(heights_mm=(low, high), radii_mm=(radius_mm,) * 2, turns=2.3, level_s=3.0)


def _starting_weights(method: Method, start_from: Recipe | None, folder: Path | None) -> Tensors:
    if start_from and start_from.card.method.image == method.image and folder is None:
        return start_from.weights
    if method.image == "wide":
        return load_weights(folder, "seam-locator")
    parts = {name: load_weights(folder, f"seam-{name}") for name in ("dbem", "policy")}
    return {f"{name}.{key}": value for name, tensors in parts.items() for key, value in tensors.items()}


def teach(
    cell: Cell,
    method: Method,
    report: Report = lambda _: None,
    start_from: Recipe | None = None,
    weights: Path | None = None,
) -> tuple[Recipe, TeachReport]:
    """Leaves the peg hovering over the hole. Raises `TeachRefused` with advice for the operator.

    Tuning begins with the encoder in the folder `weights`, else that of `start_from`, else the shipped one.
    """
    start = _starting_weights(method, start_from, weights) if method.image else {}
    tuning_s = 10.0 if method.image == "wide" else 40.0
    speed_m_s = min(TEACH_SPEED_M_S, cell.limits.speed_m_s)
    tip_s = _TIP_S * TEACH_SPEED_M_S / speed_m_s
    stages = _Stages(report, _FEEL_S + tip_s + sweep_s(method.sweep, speed_m_s) + tuning_s)
    felt: list[Observation] = []

    def on_step() -> None:
        stages.moved()
        if fit is None:
            felt.append(replace(driver.observation, frames={}))

    fit, driver = None, Driver(cell, "teach", on_step)
    began_s = driver.observation.time_s
    stages.begin("Feeling for the hole", _FEEL_S)
    fit = feel_hole(driver, turning=method.turn)
    tip, frames, compute_s = None, 0, 0.0
    tuned = Tuned({}, None, [])
    if method.image:
        stages.begin("Finding the peg's tip", tip_s)
        tip = check_tip(driver, np.array(fit.mouth_m))
        wide = PostTransfer if fit.post else WideTransfer
        transfer: Transfer = (wide if method.image == "wide" else PatchTransfer)(
            driver, method, fit, tip, start
        )
        sweep = for_part(method.sweep, fit)
        for stage in ("Sweeping over the hole", "Sweeping again where the error is high"):
            stages.begin(stage, sweep_s(sweep, speed_m_s))
            transfer.collect(sweep)
            driver.step(None)
            stages.begin("Tuning the encoder", tuning_s)
            clock_s = time.perf_counter()
            with threads(TUNING_THREADS):
                tuned = transfer.tune(stages.tuned)
            compute_s += time.perf_counter() - clock_s
            wrong = _too_wrong(tuned.errors, fit.clearance_m) if method.checks_itself else []
            if not wrong:
                break
            sweep = _sweep_over(wrong)
        else:
            raise transfer.refusal()
        frames = len(transfer.arrivals_s)

    card = Card(
        method=method,
        fit=fit,
        exposure=cell.exposure,
        limits=cell.limits,
        tip=tip,
        calibration=tuned.calibration,
        touch=Touch.fit(felt, fit.axial_n_m),
    )
    errors = [(point.before_mm, point.after_mm) for point in tuned.errors] or [(0.0, 0.0)]
    before_mm, after_mm = np.median(errors, axis=0)
    return Recipe(card, tuned.weights), TeachReport(
        method=method.name,
        robot_s=driver.observation.time_s - began_s,
        compute_s=compute_s,
        frames=frames,
        clearance_mm=1000 * fit.clearance_m,
        depth_mm=1000 * fit.depth_m,
        peg_width_px=tip.width_px if tip else 0.0,
        camera_roll_deg=tip.roll_deg if tip else 0.0,
        camera_latency_ms=1000 * tuned.calibration.latency_s if tuned.calibration else None,
        error_before_mm=before_mm,
        error_after_mm=after_mm,
        error_map=tuned.errors,
    )
