"""Calibrate the wrist camera for a part that goes over a post, from how the piece moves in the sweep.

The camera is taken to have no perspective, and the scale that it has at the landmarks' depth. Lengths in mm.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import cv2
import numpy as np
from scipy import fft
from scipy.optimize import least_squares

from pegwise.cell.interface import Floats
from pegwise.skills.seam.calibrate import MAX_LATENCY_S, Unseen
from pegwise.skills.seam.footage import Footage
from pegwise.skills.seam.landmarks import LandmarkSight, edge_field, learn_landmarks, matches, peak
from pegwise.skills.seam.tip import Tip
from pegwise.skills.seam.window import Window, circle

_RADIUS_MM, _AHEAD_MM = 13.5, 5.0  # what is kept, and how far its middle lies before the part's near edge
_NEAR_PX = 190  # what lies further from the tip is rather the fixture than the piece
_FRAMES = 64


def _shifts_px(footage: Footage, tip: Tip, which: slice) -> Iterator[Floats]:
    """Of each frame from one of them. Several are tried, since some show nothing but the part's shadow."""
    fields = np.stack([edge_field(np.asarray(cv2.pyrDown(crop), np.uint8)) for crop in footage.crops[which]])
    lowest, *corners = np.round((np.vstack([tip.lowest, tip.covered]) - footage.box[:2]) / 2).astype(np.int32)
    hidden = cv2.dilate(
        cv2.fillPoly(np.zeros(fields.shape[1:], np.uint8), [np.array(corners)], 1), np.ones((7, 7))
    )
    near = cv2.circle(np.zeros_like(hidden), lowest.tolist(), _NEAR_PX // 2, 1, cv2.FILLED)
    fields = (fields - fields.mean(axis=0)) * (near > hidden)  # shadows that travel with the tool drop out
    rows, columns = (slice(max(middle - _NEAR_PX // 2, 0), middle + _NEAR_PX // 2) for middle in lowest[::-1])
    for first in fields[: len(fields) // 2 : len(fields) // 10, rows, columns]:
        spectrum = fft.fft2(first, [fft.next_fast_len(side + 96) for side in first.shape])
        yield 2 * np.array([peak(matches(field, spectrum)) for field in fields[:, rows, columns]])


def _fitted(footage: Footage, tip: Tip, which: slice, tries_px: Iterable[Floats]) -> tuple[Window, float]:
    """To the try at the frames' shifts that follows the robot best."""

    def misses_px(values: Floats, shifts_px: Floats) -> Floats:
        moved_px = footage.holes_mm(values[8])[which] @ values[:6].reshape(2, 3).T + values[6:8]
        misses: Floats = (moved_px - shifts_px).ravel()
        return misses

    fits = []
    for shifts_px, latency_s in product(tries_px, np.arange(0.05, MAX_LATENCY_S, 0.15)):
        values = np.append(np.zeros(8), latency_s)
        for tolerance_px in (20.0, 4.0, 1.0):
            fit = least_squares(
                misses_px,
                values,
                loss="cauchy",
                f_scale=tolerance_px,
                x_scale="jac",
                max_nfev=15,
                args=[shifts_px],
            )
            values = fit.x
        most, least = np.linalg.svd(values[:6].reshape(2, 3)[:, :2], compute_uv=False)
        if least > 1.5 and most < 40 and np.percentile(np.hypot(*fit.fun.reshape(-1, 2).T), 35) < 4:
            fits.append((fit.cost, least, values))
    if not fits:
        raise Unseen
    _, least, values = min(fits, key=lambda fit: fit[0])
    middle_px = np.array(tip.lowest) - np.array(tip.up) * _AHEAD_MM * least
    camera = np.vstack([np.column_stack([values[:6].reshape(2, 3), middle_px]), [0, 0, 0, 1]])
    return Window(camera, tip.covered, circle(_RADIUS_MM)), max(float(values[8]), 0.0)


def calibrate_post(footage: Footage, tip: Tip) -> tuple[Window, float]:
    """The window and the camera's latency in seconds: from all edges at first, then from the landmarks."""
    which = slice(0, None, max(1, len(footage.crops) // _FRAMES))
    window, latency_s = _fitted(footage, tip, which, _shifts_px(footage, tip, which))
    crops, holes_mm = footage.crops[which], footage.holes_mm(latency_s)[which]
    sight = LandmarkSight(window, learn_landmarks(window, footage.box, crops, holes_mm))
    for crop, hole in zip(crops, holes_mm, strict=True):
        hole[:2] = sight.read(crop, footage.box, -hole[2]).hole.place_mm
    return _fitted(footage, tip, which, [holes_mm @ window.gradient.T])
