"""The angles of a keyed peg and of its hole, from their outlines at many turns, laid on the picture's edges.

Radians about the peg, counter-clockwise from above. The peg's is its turn in the fingers since Teach; the
hole's and the tool's are from the taught rotation.
"""

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from pegwise.cell.interface import Box, Floats
from pegwise.skills.driver import spun
from pegwise.skills.seam.edges import Edges, Outlines, spaced, square
from pegwise.skills.seam.key import MOST_TURN_RAD
from pegwise.skills.seam.outlines import area
from pegwise.skills.seam.window import Window, clipped_box, transform

_TRIED_RAD = np.linspace(-MOST_TURN_RAD, MOST_TURN_RAD, 41)
_FINE_RAD = np.linspace(-MOST_TURN_RAD, MOST_TURN_RAD, 401)
_POINTS = 96
_SHANK_MM = 3.0  # of the straight sides, past the far end of the tip
_PEG_FRAMES = 8
_ODDS_PX = 2.0  # each time this much more of an outline lies on edges, its angle is e times likelier
_HOLE_FRAMES = 4  # fewer do not count in full
_MOVED_PX = 6.0  # it takes this much more edge to say that a piece stands neither as expected nor as taught


def _best(scores_px: Floats) -> tuple[float, float]:
    """The likeliest turn and its spread, from a score for each that was tried."""
    fine = CubicSpline(_TRIED_RAD, scores_px)(_FINE_RAD)
    best, chance = _FINE_RAD[fine.argmax()], np.exp((fine - fine.max()) / _ODDS_PX)
    return float(best), float(np.sqrt(chance @ (_FINE_RAD - best) ** 2 / chance.sum()))


class PegAngle:
    """The peg stands still in the picture, so over frames its edges add up and the surface's fade."""

    def __init__(self, window: Window, section_mm: Floats, axis: Floats) -> None:
        self._windows = [window.with_peg(section_mm, axis, turn_rad) for turn_rad in _TRIED_RAD]
        away = window.hidden / np.hypot(*window.hidden)
        top_mm, wide_mm = (section_mm @ away).max() + _SHANK_MM, 3 * abs(section_mm).max()
        corners = np.array([[-wide_mm, -wide_mm], [top_mm, -wide_mm], [top_mm, wide_mm], [-wide_mm, wide_mm]])
        corners = np.pad(spun(corners, np.arctan2(*away[::-1])), ((0, 0), (0, 1)))
        low = shapely.Polygon(transform(window.camera, corners))
        tips = [shapely.LinearRing(each.silhouette_px).intersection(low) for each in self._windows]
        self._outlines = Outlines.through(
            np.stack([spaced(shapely.line_merge(tip), _POINTS) for tip in tips])
        )
        self.begin()

    def begin(self) -> None:
        self._edges: Edges | None = None
        self._frames = 0
        self.turn_rad, self.spread_rad = 0.0, MOST_TURN_RAD
        self.shift_mm = np.zeros(2)

    @property
    def window(self) -> Window:
        """With the silhouette that the peg is believed to have."""
        return self._windows[abs(_TRIED_RAD - self.turn_rad).argmin()]

    @property
    def settled(self) -> bool:
        return self._frames >= _PEG_FRAMES

    def box(self, bounds: Box) -> Box:
        places = self._outlines.places.reshape(-1, 2)
        return clipped_box(np.array([places.min(axis=0) - 24, places.max(axis=0) + 24]), bounds) or bounds

    def add(self, edges: Edges) -> None:
        """All frames must be of the same box."""
        self._frames += 1
        mean = edges.tensor if self._edges is None else self._edges.tensor
        self._edges = edges._replace(tensor=mean + (edges.tensor - mean) / self._frames)

    def fit(self, near_mm: Floats) -> None:
        """`near_mm` is roughly how far the peg has shifted."""
        assert self._edges is not None
        edges, to_px = self._edges, self.window.gradient[:, :2]
        shifts = to_px @ near_mm + square(7.5, 1.5)
        coarse = self._outlines.scores(edges, shifts, slice(None, None, 2))
        turn, shift = np.unravel_index(coarse.argmax(), coarse.shape)
        near, shifts = slice(max(2 * turn - 4, 0), 2 * turn + 5), shifts[shift] + square(2.5, 0.5)
        scores, fine = np.repeat(coarse.max(axis=1), 2)[:-1], self._outlines.scores(edges, shifts, near)
        scores[near] = fine.max(axis=1)
        # A peg that looks the same at any angle is taken to be as taught.
        self.turn_rad, self.spread_rad = _best(scores - _ODDS_PX * abs(_TRIED_RAD) / MOST_TURN_RAD)
        chance = np.exp((fine - fine.max()) / _ODDS_PX).sum(axis=0)
        self.shift_mm = np.linalg.solve(to_px, chance @ shifts / chance.sum()).astype(float)


class HoleAngle:
    def __init__(self, window: Window) -> None:
        rim_mm = spaced(area(window.outline_mm).boundary, _POINTS)
        self._rims_mm = np.stack([spun(rim_mm, turn_rad) for turn_rad in _TRIED_RAD])
        self.begin(0.0)

    def begin(self, expected_rad: float, *, trusted: bool = True) -> None:
        self.expected_rad = self.turn_rad = float(np.clip(expected_rad, -MOST_TURN_RAD, MOST_TURN_RAD))
        self.spread_rad, self._moved_px = 0.0, _MOVED_PX * trusted
        self._scores_px, self._frames = np.zeros_like(_TRIED_RAD), 0

    def see(self, edges: Edges, window: Window, hole_mm: Floats, tool_rad: float) -> None:
        """`hole_mm` (3,) is the mouth's centre from the tip, along axes that turn with the tool."""
        rims = transform(
            window.camera, np.pad(spun(self._rims_mm, -tool_rad), [(0, 0), (0, 0), (0, 1)]) + hole_mm
        )
        hidden = shapely.contains_xy(
            shapely.Polygon(window.silhouette_px).buffer(3), *rims.transpose(2, 0, 1)
        )
        outlines = Outlines.through(rims, ~(hidden[:, 1:] | hidden[:, :-1]))
        # What a turn would hide speaks neither for it nor against it.
        lengths_px = (outlines.weights[..., 0] + outlines.weights[..., 2]).sum(axis=1)
        scores = outlines.scores(edges, square(2, 1)).max(axis=1)
        self._scores_px += scores - 0.7 * scores.max() * lengths_px / max(lengths_px.max(), 1)
        self._frames += 1
        mean = self._scores_px / max(self._frames, _HOLE_FRAMES)
        expected, taught = np.interp([self.expected_rad, 0], _TRIED_RAD, mean)
        usual_rad = self.expected_rad if expected >= taught else 0.0
        moved = mean.max() - max(expected, taught) > self._moved_px
        self.turn_rad, self.spread_rad = _best(mean) if moved else (usual_rad, 0.0)
