"""Find the peg's tip in a picture taken against a plain, coloured background. Camera pixels, (x, y)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats
from pegwise.core.errors import TeachRefused

Point = tuple[float, float]

_NOT_FOUND = "The peg's tip cannot be found: {}."
_SHANK_PX = 600  # how far the straight sides are drawn on, past any seam image


class Tip(BaseModel):
    model_config = ConfigDict(frozen=True)

    left: Point  # where the straight sides meet the tip's edge
    right: Point
    lowest: Point
    up: Point  # a unit vector along the peg, away from the tip
    silhouette: list[Point]

    @property
    def width_px(self) -> float:
        return float(np.subtract(self.right, self.left) @ across(np.array(self.up)))

    @property
    def roll_deg(self) -> float:
        """The camera's turn about its own axis, counter-clockwise as seen from behind it."""
        return float(np.degrees(np.arctan2(self.up[0], -self.up[1])))


def across(up: Floats) -> Floats:
    return np.array([-up[1], up[0]])


def _backdrop_share(picture: NDArray[np.float32]) -> NDArray[np.float32]:
    """Near 1 on the background, in shadow too, and near 0 or below on the peg. Goes by hue, not brightness."""
    smooth = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.7), np.float32)
    tint = smooth / (smooth.sum(axis=2, keepdims=True) + 3)
    tint -= tint.mean(axis=2, keepdims=True)
    backdrop = np.median(tint[::8, ::8].reshape(-1, 3), axis=0)
    if np.linalg.norm(backdrop) < 0.08:
        clipped = np.median(smooth) > 240
        cause = "the picture is too bright. Dim the light" if clipped else "no coloured card shows. Add light"
        raise TeachRefused(_NOT_FOUND.format(f"{cause}, and check the tip-check card"))
    share: NDArray[np.float32] = tint @ (backdrop / (backdrop @ backdrop))
    return share


def _edges(peg: NDArray[np.float32], origin: Floats, up: Floats) -> tuple[Floats, Floats, Floats]:
    """Row by row from the tip: the distance along `up` from `origin`, and the left and right edges across."""
    half, below, rows = 260, 160, 420
    to_picture = np.column_stack([across(up), up, origin - half * across(up) - below * up])
    upright = cv2.warpAffine(peg, to_picture, (2 * half, rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    widths = upright.sum(axis=1, dtype=float)
    found = np.flatnonzero(widths > 2)
    middles = upright[found] @ (np.arange(2 * half) - half) / widths[found]
    return (found - below).astype(float), middles - widths[found] / 2, middles + widths[found] / 2


def _straight(left: Floats, right: Floats) -> slice:
    """The first run of rows whose sides are both nearly parallel to the axis. The fingers end it."""
    span = 8
    steep = np.maximum(abs(left[span:] - left[:-span]), abs(right[span:] - right[:-span])) < 0.25 * span
    bounds = np.flatnonzero(np.diff(steep, prepend=False, append=False)).reshape(-1, 2)
    for start, end in bounds[np.diff(bounds)[:, 0] >= 12]:
        return slice(start + (end - start) // 3, end + span // 2)
    raise TeachRefused(_NOT_FOUND.format("the peg shows no straight sides. Grip it further from its tip"))


def find_tip(picture: NDArray[np.float32]) -> Tip:
    """`picture` is (h, w, 3) grey levels, best the mean of a few frames."""
    share = _backdrop_share(picture)
    solid = cv2.morphologyEx((share < 0.45).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    _, labels = cv2.connectedComponents(solid)
    rows, columns = np.nonzero(solid)
    height, width = solid.shape
    off_centre = np.hypot(columns - width / 2, rows - height / 2)
    if not len(rows) or off_centre.min() > height / 3:
        cause = (
            "nothing stands out from the card. Check that a peg is gripped, and is not of the card's colour"
        )
        raise TeachRefused(_NOT_FOUND.format(cause))
    nearest = off_centre.argmin()
    contours, _ = cv2.findContours(
        (labels == labels[rows[nearest], columns[nearest]]).astype(np.uint8),
        cv2.RETR_EXTERNAL,
        cv2.CHAIN_APPROX_NONE,
    )
    peg = np.asarray(
        cv2.drawContours(np.zeros((height, width), np.float32), contours, 0, 1.0, cv2.FILLED), np.float32
    )
    rim = contours[0][:, 0].astype(float)
    on_border = ((rim == 0) | (rim == (width - 1, height - 1))).any(axis=1)
    if not on_border.any():
        raise TeachRefused(
            _NOT_FOUND.format("the peg is hard to tell from the card. Use a card of another colour")
        )
    held = rim[on_border].mean(axis=0)
    origin = np.array([columns[nearest], rows[nearest]], float)
    up = (held - origin) / np.linalg.norm(held - origin)
    for last in (False, False, True):
        along, left, right = _edges(peg, origin, up)
        straight = _straight(left, right)
        sides = [np.polyfit(along[straight], edge[straight], 1) for edge in (left, right)]
        if not last:
            up = up + across(up) * (sides[0][0] + sides[1][0]) / 2
            up /= np.linalg.norm(up)

    def point(sideways: float, distance: float) -> Point:
        x, y = origin + sideways * across(up) + distance * up
        return float(x), float(y)

    corners, outline = [], []
    for edge, side, way in ((left, sides[0], -1), (right, sides[1], 1)):
        line = np.polyval(side, along)
        corner = int(np.argmax(way * (line - edge) < 1))
        corners.append(point(line[corner], along[corner]))
        joined = corner + 6
        arc = [point(*place) for place in zip(edge[:joined], along[:joined] - 0.25, strict=True)]
        shank = [point(np.polyval(side, far), far) for far in (along[joined], along[0] + _SHANK_PX)]
        outline += (arc + shank)[::way]
    lowest = point((left[:3] + right[:3]).mean() / 2, along[0] - 0.5)
    if not (8 < lowest[0] < width - 8 and 8 < lowest[1] < height - 8):
        raise TeachRefused(_NOT_FOUND.format("it lies outside the picture. Aim the camera at the tip"))
    return Tip(left=corners[0], right=corners[1], lowest=lowest, up=tuple(up), silhouette=outline)
