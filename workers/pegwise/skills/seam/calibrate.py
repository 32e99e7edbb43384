"""Calibrate the wrist camera from the teaching sweep, with the hole itself as the target.

The encoder finds the hole in each frame; the robot knows where it was. A camera and its latency are fitted to
the two, the frames are redrawn through that better model, and so on. Lengths in mm.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely
import torch
from scipy.spatial.transform import Rotation

from pegwise.cell.interface import Floats
from pegwise.models.locator import Locator
from pegwise.skills.driver import spun
from pegwise.skills.seam.angles import PegAngle
from pegwise.skills.seam.edges import Edges
from pegwise.skills.seam.footage import Footage
from pegwise.skills.seam.lessons import look
from pegwise.skills.seam.mosaic import lay_over, mouth_in
from pegwise.skills.seam.optics import Optics, Silhouette
from pegwise.skills.seam.outlines import area, ring, rings, section
from pegwise.skills.seam.tip import Tip
from pegwise.skills.seam.window import Window, circle, inverse, transform

MAX_LATENCY_S = 0.32
_FRAMES_A_ROUND = 64
_FAR_SIDES = ((True, 1.0), (False, 1.0), (True, 0.55), (True, 0.2))  # mirrored or not, and how slim
_PLAIN_ODDS = 1.2
_LEAST_OVERLAP = 0.6  # of the mouth as seen and the peg that is made of it


class Unseen(Exception):
    """What the encoder takes for the hole does not move as the robot did."""


def first_guess(tip: Tip, centre_px: Floats) -> Window:
    """Good enough to choose a crop by, and to show people."""
    optics = Optics.guess(tip, np.radians(45))
    return Window(optics.matrix(centre_px), np.array(tip.silhouette), circle(optics.radius_mm))


class _Calibrator:
    def __init__(self, encoder: Locator, footage: Footage, tip: Tip) -> None:
        self._encoder, self._footage, self._tip = encoder, footage, tip
        self._gap_mm = 500 * footage.fit.clearance_m
        self.peg = Silhouette(
            tip, footage.centre_px, footage.fit.axis, keyed=footage.fit.play_rad is not None
        )
        self.round = self.peg.round or (footage.fit.play_rad is None and footage.fit.lead_in_m > 0)
        """The hole. A peg with a ball or cone for its nose shows no ellipse, but turns freely."""
        self.mirrored = True
        self._section_px: list[Floats] = []  # in the camera's picture, so that it holds for any optics

    def tip(self, optics: Optics) -> shapely.Geometry:
        """The outline of a peg that is not round. Until its far side has been seen in the hole, that side is
        taken to mirror the near one, or to end in a corner."""
        if self._section_px:
            pieces = [shapely.Polygon(self.peg.on_tip_plane(optics, each)) for each in self._section_px]
            return shapely.union_all(pieces)
        near = self.peg.on_tip_plane(optics, self.peg.edge_px)
        corner = 0.3 * optics.radius_mm * np.array([-np.sin(optics.azimuth), np.cos(optics.azimuth)])
        far = 2 * optics.middle_mm - near if self.mirrored else optics.middle_mm + corner
        hull = shapely.MultiPoint(np.vstack([near, far])).convex_hull.simplify(0.05)
        gaps = [area(self.peg.on_tip_plane(optics, np.array(gap))) for gap in self._tip.gaps]
        return hull.difference(shapely.union_all(gaps)) if gaps else hull

    def window(self, optics: Optics) -> Window:
        """The hole's outline is the peg's, grown by the gap."""
        outline = (
            circle(optics.radius_mm + self._gap_mm)
            if self.round
            else ring(self.tip(optics).buffer(self._gap_mm, join_style="mitre"))
        )
        return Window(optics.matrix(self._footage.centre_px), self._tip.covered, outline)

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
        """Only a round tip shows the camera's tilt. For others, try a few, each with a few far sides."""
        tried = []
        for (self.mirrored, slim), tilt in product(_FAR_SIDES, np.radians([30, 45, 58])):
            tried.append((*self.consensus(Optics.guess(self._tip, tilt, slim), which), self.mirrored, slim))
        _, optics, self.mirrored, self.peg.slim = max(tried)
        return optics

    def widen(self, optics: Optics, which: slice) -> None:
        """A chamfer widens the mouth. Take the width that is seen most steadily, if it clearly is."""
        fit, tried = self._footage.fit, []
        for chamfer_mm in np.arange(0, min(1000 * fit.lead_in_m, 2) + 1.1, 1 / 3):
            self._gap_mm = 500 * fit.clearance_m + chamfer_mm
            tried.append(
                (self.consensus(optics, which)[0] * (1 if chamfer_mm else _PLAIN_ODDS), self._gap_mm)
            )
        self._gap_mm = max(tried)[1]

    def refine(self, optics: Optics, window: Window, which: slice, timed: bool) -> tuple[Optics, float]:
        """Also gives the share of trust that agrees with the result."""
        seen, trust = self.sightings(window, optics.latency_s, which)
        weights, middle_mm = (trust / trust.max())[:, None], optics.middle_mm

        def misses(trial: Optics) -> Floats:
            # What was sighted is fixed to the hole, and may now be found to lie off the tool's axis.
            turns = self._footage.turns_rad(trial.latency_s * timed)[which]
            aside = spun(np.tile([*(trial.middle_mm - middle_mm), 0], (len(turns), 1)), turns)
            holes = self._footage.holes_mm(trial.latency_s * timed)[which] + aside
            return transform(trial.matrix(self._footage.centre_px), holes) - seen

        for tolerance_px in (3.0, 0.7):
            optics = self.peg.fit(optics, lambda trial: (weights * misses(trial)).ravel(), tolerance_px)
        agreed = trust[np.hypot(*misses(optics).T) < 4].sum() / trust.sum()
        return optics._replace(latency_s=optics.latency_s * timed), float(agreed)

    def see_far_side(self, optics: Optics, which: slice) -> None:
        """Lay the frames over each other, and take the peg's far side from the mouth that they show."""
        window, footage = self.window(optics), self._footage
        examples = footage.examples(window, optics.latency_s, which)
        marked = look(self._encoder, examples).mouth.sigmoid()
        mosaic = lay_over(examples, marked, footage.turns_rad(optics.latency_s)[which])
        to_plane, gap_px = inverse(window.homography(0)), self._gap_mm / window.pixel_mm
        hidden = area(transform(to_plane, self._tip.covered))
        seen = mouth_in(mosaic, hidden, area(window.to_px(window.outline_mm)), gap_px).buffer(-gap_px)
        ends = transform(to_plane, np.array(self._tip.silhouette)[[0, 1, -2, -1]]).reshape(2, 2, 2)
        sides = np.array([np.polyfit(line[:, 1], line[:, 0], 1) for line in ends])
        if seen.is_empty or (tip := section(hidden, seen, sides)).is_empty:
            return
        if tip.intersection(seen).area > _LEAST_OVERLAP * tip.union(seen).area:
            self._section_px = [transform(window.homography(0), each) for each in rings(tip)]


class Calibrated(NamedTuple):
    window: Window
    latency_s: float
    section_mm: Floats | None  # the outline of a keyed peg's tip


def _as_seen(section_mm: Floats, window: Window, footage: Footage) -> Floats:
    """The peg's outline, moved so that a trial finds it neither turned nor shifted in the sweep's frames."""
    angle = PegAngle(window, section_mm, footage.fit.axis)
    for crop in footage.crops[: len(footage.crops) // 2 : len(footage.crops) // 24]:
        angle.add(Edges.of(crop, footage.box))
    angle.fit(np.zeros(2))
    turn_rad, shift_mm = float(np.clip(angle.turn_rad, -0.02, 0.02)), angle.shift_mm.clip(-0.2, 0.2)
    moved_mm: Floats = spun(section_mm, turn_rad) + shift_mm
    return moved_mm


def calibrate(encoder: Locator, footage: Footage, tip: Tip, measure_latency: bool) -> Calibrated:
    """Raises `Unseen`."""
    calibrator, stride = _Calibrator(encoder, footage, tip), max(2, len(footage.crops) // _FRAMES_A_ROUND)
    peg = calibrator.peg
    optics = peg.optics if peg.round else calibrator.likeliest_view(slice(0, None, 3 * stride))
    calibrator.widen(optics, slice(0, None, 3 * stride))
    _, optics = calibrator.consensus(optics, slice(0, None, stride))
    for which in [slice(1, None, stride)] * (1 if peg.round else 3) + [slice(0, None, stride // 2)]:
        optics, agreed = calibrator.refine(optics, calibrator.window(optics), which, measure_latency)
        if not (0.1 < optics.tilt < 1.4 and 2 < optics.px_per_mm < 40):
            raise Unseen
        if not calibrator.round:
            calibrator.see_far_side(optics, slice(0, None, stride))
    if measure_latency and agreed < 0.3:
        raise Unseen
    window = calibrator.window(optics)
    examples = footage.examples(window, optics.latency_s, slice(0, None, 2 * stride))
    with torch.no_grad():
        tips = encoder.place(look(encoder, examples).tip).mean.median(dim=0).values.numpy()
    # The encoder, which will follow the tip, has the last word on where its edge is.
    nudge_mm = window.to_mm @ tips.clip(-1, 1)
    window = replace(window, silhouette_px=window.silhouette_px + window.gradient[:, :2] @ nudge_mm)
    section_mm = (
        None if footage.fit.play_rad is None else _as_seen(ring(calibrator.tip(optics)), window, footage)
    )
    return Calibrated(window, optics.latency_s, section_mm)
