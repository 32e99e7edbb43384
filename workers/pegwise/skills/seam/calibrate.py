"""Calibrate the wrist camera from the teaching sweep, with the hole itself as the target.

The encoder finds the hole in each frame; the robot knows where it was. A projection and a latency are fitted to
the two, the frames are redrawn through that better model, and so on. Lengths in mm.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from scipy.optimize import least_squares

from pegwise.cell.interface import Box, Floats, Pixels
from pegwise.models.locator import SIDE, Locator
from pegwise.skills.driver import PoseLog
from pegwise.skills.seam.lessons import Examples, look, shifted
from pegwise.skills.seam.tip import Tip, across
from pegwise.skills.seam.window import Window, circle, transform

MAX_LATENCY_S = 0.32
_FRAMES_A_ROUND = 64


class Unseen(Exception):
    """What the encoder takes for the hole does not move as the robot did."""


@dataclass
class Footage:
    """The sweep: the same box of each frame, and the tool's path."""

    box: Box
    poses: PoseLog
    mouth_m: Floats
    crops: list[Pixels]
    arrivals_s: list[float]

    def holes_mm(self, latency_s: float) -> Floats:
        """(n, 3) the mouth's centre from the tip, when each frame was exposed."""
        return 1000 * (self.mouth_m - self.poses.at(np.array(self.arrivals_s) - latency_s))

    def examples(self, window: Window, latency_s: float, which: slice = slice(None)) -> Examples:
        return Examples.of(
            (
                window.image(crop, self.box, -hole[2]),
                window.peg(-hole[2]),
                window.outline,
                window.to_px(hole[:2]),
            )
            for crop, hole in zip(self.crops[which], self.holes_mm(latency_s)[which], strict=True)
        )


def first_guess(tip: Tip, tilt_deg: float = 45.0) -> Window:
    """A round peg at 0.1 mm a pixel. It only has to be good enough for the encoder to find the hole."""
    up, tilt, px_mm = np.array(tip.up), np.radians(tilt_deg), 10.0
    centre = np.array(tip.lowest) + up * np.cos(tilt) * tip.width_px / 2
    axes = px_mm * np.column_stack([across(up), np.cos(tilt) * up, np.sin(tilt) * up])
    camera = np.vstack([np.column_stack([axes, centre]), [0, 0, 0, 1]])
    return Window(camera, np.array(tip.silhouette), circle(tip.width_px / 2 / px_mm))


@torch.no_grad()
def _sightings(
    encoder: Locator, footage: Footage, window: Window, latency_s: float, which: slice
) -> tuple[Floats, Floats]:
    """Where the hole's centre appears in the camera's picture, and how far each sighting can be trusted."""
    place = encoder.place(look(encoder, footage.examples(window, latency_s, which)).hole)
    heights = -footage.holes_mm(latency_s)[which, 2]
    pixels = [
        transform(window.homography(h), mean) for h, mean in zip(heights, place.mean.numpy(), strict=True)
    ]
    return np.array(pixels), (place.mass**2 / (0.15 + place.spread.mean(dim=1))).numpy().astype(float)


def _consensus(footage: Footage, which: slice, seen: Floats, trust: Floats) -> tuple[Floats, float]:
    """A rough camera without perspective, and a latency, that most sightings agree on."""
    rng = np.random.default_rng(0)
    picks = np.array([rng.choice(len(seen), 6, replace=False, p=trust / trust.sum()) for _ in range(150)])
    best = (-1.0, np.zeros((4, 2)), 0.0)
    for latency_s in np.arange(0, MAX_LATENCY_S, 0.04):
        holes = np.column_stack([footage.holes_mm(latency_s)[which], np.ones(len(seen))])
        cameras = np.linalg.pinv(holes[picks]) @ seen[picks]
        misses = np.linalg.norm(holes @ cameras - seen, axis=2)
        support = np.exp(-((misses / 6) ** 2)) @ trust
        if support.max() > best[0]:
            best = (support.max(), cameras[support.argmax()], float(latency_s))
    return np.vstack([best[1].T, [0, 0, 0, 1]]), best[2]


def _refine(
    footage: Footage, which: slice, seen: Floats, trust: Floats, camera: Floats, latency_s: float | None
) -> tuple[Floats, float, float]:
    """The camera, the latency (held at 0 for None), and the share of trust that agrees with them."""

    def misses(values: Floats) -> Floats:
        holes = footage.holes_mm(0.0 if latency_s is None else values[11])[which]
        return transform(np.append(values[:11], 1).reshape(3, 4), holes) - seen

    def residuals(values: Floats) -> Floats:
        # The last terms hold the camera at a likely distance where the sightings say little about it.
        return np.append(misses(values) * trust[:, None] / trust.max(), values[8:11] / 0.01)

    values = np.append(camera.ravel()[:11], latency_s or 0.0)
    for scale_px in (3.0, 0.6):
        values = least_squares(
            residuals, values, loss="cauchy", f_scale=scale_px, x_scale="jac", max_nfev=25
        ).x
    agreed = trust[np.hypot(*misses(values).T) < 4].sum() / trust.sum()
    return (
        np.append(values[:11], 1).reshape(3, 4),
        0.0 if latency_s is None else float(values[11]),
        float(agreed),
    )


def _round_outline(window: Window, clearance_mm: float) -> Floats:
    """The peg's radius is the distance from its axis to the planes that its sides span with the camera."""
    radii = []
    for near, far in (window.silhouette_px[[1, 0]], window.silhouette_px[[-2, -1]]):
        plane = np.cross([*near, 1], [*far, 1]) @ window.camera
        radii.append(abs(plane[3]) / np.linalg.norm(plane[:3]))
    return circle(float(np.mean(radii)) + clearance_mm / 2)


def _seen_outline(encoder: Locator, examples: Examples, window: Window, disc_mm: Floats) -> Floats:
    """The mouth as the frames show it, laid over each other; the disc, if that is what they show."""
    bare = examples.bare()
    inside = shifted(look(encoder, examples).mouth.sigmoid() * bare, -examples.holes).sum(dim=0).numpy()
    shown = shifted(bare, -examples.holes).sum(dim=0).numpy()
    prior = window.mask(disc_mm) / 255
    share = (inside + 0.5 * prior) / (shown + 0.5)
    fine = cv2.resize(share, None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR) > 0.5
    contours, _ = cv2.findContours(fine.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return disc_mm
    rim = max(contours, key=cv2.contourArea)
    rim_mm = ((rim[:, 0] + 0.5) / 4 - SIDE / 2) @ window.to_mm.T
    # Judge by the rim that faces the camera, which is the part that frames near alignment show.
    facing = rim_mm[rim_mm @ window.hidden < 0]
    if len(facing) < 12:
        return disc_mm
    terms = np.column_stack([2 * facing, np.ones(len(facing))])
    centre = np.linalg.lstsq(terms, (facing**2).sum(axis=1))[0][:2]
    radii = np.hypot(*(facing - centre).T)
    if np.median(abs(radii - np.median(radii))) < 0.016 * np.median(radii) + 0.1 * window.pixel_mm:
        return disc_mm
    hull = cv2.approxPolyDP(cv2.convexHull(rim), 2.0, closed=True)[:, 0]
    outline: Floats = ((hull + 0.5) / 4 - SIDE / 2) @ window.to_mm.T
    return outline


def calibrate(
    encoder: Locator, footage: Footage, tip: Tip, clearance_mm: float, measure_latency: bool
) -> tuple[Window, float]:
    """The window and the camera's latency in seconds. Raises `Unseen`."""
    stride = max(1, len(footage.crops) // _FRAMES_A_ROUND)
    guesses = [first_guess(tip, tilt_deg) for tilt_deg in (32, 45, 57)]
    sparse = slice(0, None, 4 * stride)
    window = max(guesses, key=lambda guess: _sightings(encoder, footage, guess, 0.05, sparse)[1].sum())
    latency_s = 0.05
    for index in range(3):
        which = slice(index % stride, None, stride if index < 2 else max(1, stride // 2))
        seen, trust = _sightings(encoder, footage, window, latency_s, which)
        camera = window.camera
        if index == 0:
            camera, latency_s = _consensus(footage, which, seen, trust + 1e-6)
        camera, latency_s, agreed = _refine(
            footage, which, seen, trust, camera, latency_s if measure_latency else None
        )
        window = replace(window, camera=camera)
        scales = np.linalg.svd(window.gradient[:, :2], compute_uv=False)
        sane = 2 < scales[0] < 40 and scales[1] > 0.2 * scales[0] and 0.1 < np.hypot(*window.hidden) < 5
        if not sane or (index == 2 and measure_latency and agreed < 0.4):
            raise Unseen
        disc_mm = _round_outline(window, clearance_mm)
        if index == 0:
            window = replace(window, outline_mm=disc_mm)
        examples = footage.examples(window, latency_s, slice(0, None, 2 * stride))
        if index < 2:
            window = replace(window, outline_mm=_seen_outline(encoder, examples, window, disc_mm))
    with torch.no_grad():
        tips = encoder.place(look(encoder, examples).tip).mean.median(dim=0).values.numpy()
    # The encoder, which will follow the tip, has the last word on where its edge is.
    shift_px = window.gradient[:, :2] @ window.to_mm @ tips
    return replace(window, silhouette_px=window.silhouette_px + shift_px), latency_s
