"""Find the peg's tip in a picture taken against a plain, coloured background. Camera pixels, (x, y)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.stats import theilslopes
from shapely import Polygon, union_all

from pegwise.cell.interface import Floats
from pegwise.core.errors import TeachRefused
from pegwise.skills.seam.outlines import ring, rings, traced

Point = tuple[float, float]
Image = NDArray[np.float32]

_NOT_FOUND = "The peg's tip cannot be found: {}."
_FLAT_PX = 40  # a tip this wide in its third row ends in an edge along the rows
_SHANK_PX = 600  # how far the straight sides are drawn on, past any seam image


class Tip(BaseModel):
    model_config = ConfigDict(frozen=True)

    left: Point  # where the straight sides meet the tip's edge
    right: Point
    lowest: Point
    up: Point  # a unit vector along the peg, away from the tip
    silhouette: list[Point]
    gaps: list[list[Point]] = []  # where the background shows within that, as between a plug's prongs

    @property
    def covered(self) -> Floats:
        """The silhouette without its gaps."""
        if not self.gaps:
            return np.array(self.silhouette)
        closed = Polygon(self.silhouette).buffer(0).buffer(2).buffer(-2)  # rows that miss a prong leave slits
        return ring(closed.difference(union_all([Polygon(gap) for gap in self.gaps])))

    @property
    def width_px(self) -> float:
        return float(np.subtract(self.right, self.left) @ across(np.array(self.up)))

    @property
    def roll_deg(self) -> float:
        """The camera's turn about its own axis, counter-clockwise as seen from behind it."""
        return float(np.degrees(np.arctan2(self.up[0], -self.up[1])))


def across(up: Floats) -> Floats:
    return np.array([-up[1], up[0]])


def _backdrop(picture: Image) -> tuple[Image, Image]:
    """How much each pixel has of the background's hue: whatever its brightness, and in grey levels."""
    smooth = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.7), np.float32)
    tint = smooth / (smooth.sum(axis=2, keepdims=True) + 3)
    tint -= tint.mean(axis=2, keepdims=True)
    hue = np.median(tint[::8, ::8].reshape(-1, 3), axis=0)
    if np.linalg.norm(hue) < 0.08:
        clipped = np.median(smooth) > 240
        cause = "the picture is washed out. Dim the light" if clipped else "no coloured card shows. Add light"
        raise TeachRefused(_NOT_FOUND.format(f"{cause}, and check the tip-check card"))
    return tint @ (hue / (hue @ hue)), smooth @ (hue / np.linalg.norm(hue))


def _softened(peg: Image, level: Image) -> Image:
    """Give each pixel near the edge the share of it that the peg covers, from the levels on either side."""
    kernel = np.ones((5, 5), np.uint8)
    inside, outside = cv2.erode(peg, kernel), cv2.erode(1 - peg, kernel)
    on_peg, beside = (
        cv2.blur(level * side, (11, 11)) / (cv2.blur(side, (11, 11)) + 1e-6) for side in (inside, outside)
    )
    covered = ((beside - level) / np.maximum(beside - on_peg, 1)).clip(-0.2, 1.2)
    # By a shadow's edge, or with little contrast, the level says nothing and the hue's verdict stands.
    darkest = cv2.erode(np.where(outside > 0, level, np.inf).astype(np.float32), np.ones((11, 11), np.uint8))
    edge = (inside + outside == 0) & (darkest > 0.7 * beside) & (on_peg < 0.3 * beside)
    return np.asarray(np.where(edge, covered, peg), np.float32)


def _edges(peg: Image, origin: Floats, up: Floats) -> tuple[Floats, Floats, Floats]:
    """Row by row from the tip: the distance along `up` from `origin`, and the left and right edges across."""
    half, below, rows = 260, 160, 420
    to_picture = np.column_stack([across(up), up, origin - half * across(up) - below * up])
    upright = cv2.warpAffine(peg, to_picture, (2 * half, rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    solid = upright > 0.7
    upright[(solid.cumsum(axis=1) > 0) & (solid[:, ::-1].cumsum(axis=1)[:, ::-1] > 0) & ~solid] = 1
    widths = upright.sum(axis=1, dtype=float)
    found = np.flatnonzero(widths > 6)
    middles = upright[found] @ (np.arange(2 * half) - half) / widths[found]
    return (found - below).astype(float), middles - widths[found] / 2, middles + widths[found] / 2


def _arcs(peg: Image, origin: Floats, up: Floats, first: float, last: float) -> tuple[Floats, Floats, Floats]:
    """As `_edges`, between two distances. It is rougher, but right where an edge runs along the rows."""
    half, fine = 260, 4
    to_picture = np.column_stack([across(up) / fine, up / fine, origin - half * across(up) + first * up])
    size, flags = (2 * half * fine, round((last - first) * fine)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    solid = cv2.warpAffine(peg, to_picture, size, flags=flags) > 0.5
    found = np.flatnonzero(solid.sum(axis=1) > 3 * fine)
    found = found[::2]
    left, right = solid[found].argmax(axis=1) - 0.5, size[0] - 0.5 - solid[found, ::-1].argmax(axis=1)
    return first + found / fine, left / fine - half, right / fine - half


def _straight(left: Floats, right: Floats) -> slice:
    """The first run of rows whose sides are nearly parallel. The fingers end it."""
    span = 8
    leftward, rightward = (left[span:] - left[:-span]) / span, (right[span:] - right[:-span]) / span
    steep = (abs(rightward - leftward) < 0.5) & (abs(rightward + leftward) < 1.5)
    bounds = np.flatnonzero(np.diff(steep, prepend=False, append=False)).reshape(-1, 2)
    for start, end in bounds[np.diff(bounds)[:, 0] >= 12]:
        return slice(start + (end - start) // 3, end + span // 2)
    raise TeachRefused(_NOT_FOUND.format("the peg shows no straight sides. Grip it further from its tip"))


def _gaps(peg: Image, outline: list[Point]) -> list[list[Point]]:
    within = cv2.fillPoly(np.zeros(peg.shape, np.uint8), [np.round(outline).astype(np.int32)], 1)
    wide = cv2.morphologyEx(within * (peg < 0.5), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    gaps = traced((cv2.dilate(wide, np.ones((7, 7), np.uint8)) > 0) & (peg < 0.5), 150)
    return [[(x, y) for x, y in gap.tolist()] for gap in rings(gaps)]


def find_tip(picture: Image) -> Tip:
    """`picture` is (h, w, 3) grey levels, best the mean of a few frames."""
    share, level = _backdrop(picture)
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
    peg = _softened(peg, level)
    rim = contours[0][:, 0].astype(float)
    on_border = ((rim == 0) | (rim == (width - 1, height - 1))).any(axis=1)
    if not on_border.any():
        raise TeachRefused(
            _NOT_FOUND.format("the peg is hard to tell from the card. Use a card of another colour")
        )
    held = rim[on_border].mean(axis=0)
    origin = np.array([columns[nearest], rows[nearest]], float)
    up = (held - origin) / np.linalg.norm(held - origin)
    for last in (False, False, False, True):
        along, left, right = _edges(peg, origin, up)
        straight = _straight(left, right)
        sides = [
            np.array(theilslopes(edge[straight], along[straight], method="joint")[:2])
            for edge in (left, right)
        ]
        if not last:
            up = up + across(up) * (sides[0][0] + sides[1][0]) / 2
            up /= np.linalg.norm(up)

    def point(sideways: float, distance: float) -> Point:
        x, y = origin + sideways * across(up) + distance * up
        return float(x), float(y)

    corners, outline = [], []
    flat = right[2] - left[2] > _FLAT_PX
    rows_up, *arcs = (
        _arcs(peg, origin, up, along[0] - 2, along[2] - 0.25) if flat else (along[:2], left[:2], right[:2])
    )
    for edge, fine, side, way in zip((left, right), arcs, sides, (-1, 1), strict=True):
        line = np.polyval(side, along)
        corner = int(np.argmax(way * (line - edge) < 1))
        corners.append(point(line[corner], along[corner]))
        joined = corner + 6
        places = *zip(fine, rows_up, strict=True), *zip(edge[2:joined], along[2:joined], strict=True)
        arc = [point(*place) for place in places]
        shank = [point(side[0] * far + side[1], far) for far in (along[joined], along[0] + _SHANK_PX)]
        outline += (arc + shank)[::way]
    lowest = point(float(np.polyval((sides[0] + sides[1]) / 2, along[0])), along[0] - 0.25)
    if not (8 < lowest[0] < width - 8 and 8 < lowest[1] < height - 8):
        raise TeachRefused(_NOT_FOUND.format("it lies outside the picture. Aim the camera at the tip"))
    # Above the straight run, the sides are only drawn on.
    ends = [point(float(np.polyval(side, along[straight][-1])), along[straight][-1]) for side in sides]
    gaps = _gaps(peg, [ends[0], *outline[1:-1], ends[1]])
    return Tip(left=corners[0], right=corners[1], lowest=lowest, up=tuple(up), silhouette=outline, gaps=gaps)
