"""Calibrate the wrist camera from the teaching sweep, with the hole itself as the target.

The encoder finds the hole in each frame; the robot knows where it was. A camera and its latency are fitted to
the two, the frames are redrawn through that better model, and so on. Lengths in mm.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import torch
from scipy.spatial.transform import Rotation
from shapely import MultiPoint

from pegwise.cell.interface import Box, Floats, Pixels
from pegwise.models.locator import SIDE, Locator
from pegwise.skills.driver import PoseLog
from pegwise.skills.seam.lessons import Examples, look, shifted
from pegwise.skills.seam.optics import Optics, Silhouette
from pegwise.skills.seam.tip import Tip
from pegwise.skills.seam.window import Window, circle, transform

MAX_LATENCY_S = 0.32
_FRAMES_A_ROUND = 64


class Unseen(Exception):
    """What the encoder takes for the hole does not move as the robot did."""


@dataclass
class Footage:
    """The sweep: the same box of each frame, and the tool's path."""

    box: Box
    centre_px: Floats  # of the whole picture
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


def first_guess(tip: Tip, centre_px: Floats) -> Window:
    """Good enough to choose a crop by, and to show people."""
    optics = Optics.guess(tip, np.radians(45))
    return Window(optics.matrix(centre_px), np.array(tip.silhouette), circle(optics.radius_mm))


class _Calibrator:
    def __init__(self, encoder: Locator, footage: Footage, tip: Tip, clearance_mm: float) -> None:
        self._encoder, self._footage, self._tip, self._gap_mm = encoder, footage, tip, clearance_mm / 2
        self.peg = Silhouette(tip, footage.centre_px)
        self.mirrored = True

    def window(self, optics: Optics) -> Window:
        """The hole's outline is the peg's, grown by the gap. The peg's far side is out of sight: unless it is
        round, that side is taken to mirror the near one, or to end in a corner."""
        outline = circle(optics.radius_mm + self._gap_mm)
        if not self.peg.round:
            near = self.peg.on_tip_plane(optics, self.peg.edge_px)
            corner = 0.3 * optics.radius_mm * np.array([-np.sin(optics.azimuth), np.cos(optics.azimuth)])
            shape = MultiPoint(np.vstack([near, -near if self.mirrored else corner])).convex_hull.simplify(
                0.05
            )
            outline = np.array(shape.buffer(self._gap_mm, join_style="mitre").exterior.coords)
        return Window(optics.matrix(self._footage.centre_px), np.array(self._tip.silhouette), outline)

    @torch.no_grad()
    def sightings(self, window: Window, latency_s: float, which: slice) -> tuple[Floats, Floats]:
        """Where the hole's centre appears in the camera's picture, and each sighting's weight."""
        examples = self._footage.examples(window, latency_s, which)
        place = self._encoder.place(look(self._encoder, examples).hole)
        depths, means = self._footage.holes_mm(latency_s)[which, 2], place.mean.numpy()
        pixels = [
            transform(window.homography(-depth), mean) for depth, mean in zip(depths, means, strict=True)
        ]
        trust = place.mass**2 / (0.15 + place.spread.mean(dim=1)) + 1e-6
        return np.array(pixels), trust.numpy().astype(float)

    def consensus(self, optics: Optics, which: slice) -> tuple[float, Optics]:
        """The azimuth, scale and latency on a coarse grid that has most support, with that support."""
        window = self.window(optics)
        seen, trust = self.sightings(window, optics.latency_s, which)
        azimuths = np.radians(np.arange(0, 360, 5))
        scales = 1.06 ** np.arange(-16, 17)
        turns = Rotation.from_euler("z", -azimuths[:, None]).as_matrix()
        best = (-1.0, optics)
        for latency_s in np.arange(0, MAX_LATENCY_S, 0.025):
            moved = self._footage.holes_mm(latency_s)[which] @ (window.gradient @ turns).transpose(0, 2, 1)
            misses = scales[:, None, None, None] * moved + window.tip_px - seen
            support = 1 / (1 + (misses**2).sum(axis=3) / 25) @ trust
            scale, azimuth = np.unravel_index(support.argmax(), support.shape)
            found = optics._replace(
                azimuth=float(azimuths[azimuth]),
                px_per_mm=optics.px_per_mm * float(scales[scale]),
                latency_s=latency_s,
            )
            best = max(best, (float(support.max()), found))
        return best

    def likeliest_view(self, which: slice) -> Optics:
        """Only a round tip shows the camera's tilt. For others, try a few, with either far side."""
        tried = []
        for self.mirrored, tilt in product((True, False), np.radians([30, 45, 58])):
            tried.append((*self.consensus(Optics.guess(self._tip, tilt), which), self.mirrored))
        _, optics, self.mirrored = max(tried)
        return optics

    def refine(self, optics: Optics, window: Window, which: slice, timed: bool) -> tuple[Optics, float]:
        """Also gives the share of trust that agrees with the result."""
        seen, trust = self.sightings(window, optics.latency_s, which)
        weights = (trust / trust.max())[:, None]

        def misses(trial: Optics) -> Floats:
            holes = self._footage.holes_mm(trial.latency_s * timed)[which]
            return transform(trial.matrix(self._footage.centre_px), holes) - seen

        for tolerance_px in (3.0, 0.7):
            optics = self.peg.fit(optics, lambda trial: (weights * misses(trial)).ravel(), tolerance_px)
        agreed = trust[np.hypot(*misses(optics).T) < 4].sum() / trust.sum()
        return optics._replace(latency_s=optics.latency_s * timed), float(agreed)

    def seen_outline(self, window: Window, examples: Examples) -> Floats:
        """The mouth as the frames show it, laid over each other. Where none shows it, it stays as it was."""
        bare = examples.bare()
        inside = (
            shifted(look(self._encoder, examples).mouth.sigmoid() * bare, -examples.holes).sum(dim=0).numpy()
        )
        shown = shifted(bare, -examples.holes).sum(dim=0).numpy()
        # The near rim is known exactly from the peg, so frames may only take away from the mirrored far side.
        far = np.arange(SIDE)[:, None] < SIDE * 0.6
        share = window.outline / 255 * np.where(far, ((inside + 0.2) / (shown + 0.2) > 0.3), 1)
        fine = cv2.resize(share, None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR) > 0.5
        rim = cv2.approxPolyDP(cv2.convexHull(cv2.findNonZero(fine.astype(np.uint8))), 1.0, closed=True)[:, 0]
        outline: Floats = ((rim + 0.5) / 4 - SIDE / 2) @ window.to_mm.T
        return outline


def calibrate(
    encoder: Locator, footage: Footage, tip: Tip, clearance_mm: float, measure_latency: bool
) -> tuple[Window, float]:
    """The window and the camera's latency in seconds. Raises `Unseen`."""
    calibrator, stride = (
        _Calibrator(encoder, footage, tip, clearance_mm),
        max(2, len(footage.crops) // _FRAMES_A_ROUND),
    )
    peg = calibrator.peg
    optics = peg.optics if peg.round else calibrator.likeliest_view(slice(0, None, 3 * stride))
    _, optics = calibrator.consensus(optics, slice(0, None, stride))
    for which in [slice(1, None, stride)] * (1 if peg.round else 2) + [slice(0, None, stride // 2)]:
        optics, agreed = calibrator.refine(optics, calibrator.window(optics), which, measure_latency)
        if not (0.1 < optics.tilt < 1.4 and 2 < optics.px_per_mm < 40):
            raise Unseen
    if measure_latency and agreed < 0.3:
        raise Unseen
    window = calibrator.window(optics)
    examples = footage.examples(window, optics.latency_s, slice(0, None, 2 * stride))
    with torch.no_grad():
        tips = encoder.place(look(encoder, examples).tip).mean.median(dim=0).values.numpy()
    # The encoder, which will follow the tip, has the last word on where its edge is.
    silhouette = window.silhouette_px + window.gradient[:, :2] @ window.to_mm @ tips.clip(-1, 1)
    outline = window.outline_mm if peg.round else calibrator.seen_outline(window, examples)
    return Window(window.camera, silhouette, outline), optics.latency_s
