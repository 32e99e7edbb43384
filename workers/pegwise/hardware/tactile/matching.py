"""Which blob is which marker. They all look alike, and a shear can carry them past their neighbours.

So matches grow outward from a seed, each predicted by those around it. That leaves open a shift of the whole
by a number of rows, which the grid's edges decide.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pegwise.hardware.tactile.blobs import Places
from pegwise.hardware.tactile.grid import Grid, nearest, pairs

Indices = NDArray[np.intp]

_NEIGHBOURS = 21
_TOLERANCES = (0.15, 0.28, 0.42)  # in pitches
_FARTHEST = 2.6  # pitches, of a shift of the whole


class Match(NamedTuple):
    blob: Indices  # for each marker; -1 where it is lost
    flow: Places  # a lost marker's is inferred from its neighbours
    cost: float = 0.0


class Matcher:
    def __init__(self, grid: Grid, size: tuple[int, int]) -> None:
        self._rest, self._seen, self._pitch, self._size = grid.places, grid.seen, grid.pitch, np.array(size)
        self._tree = KDTree(pairs(self._rest))
        gaps, around = self._tree.query(pairs(self._rest), min(_NEIGHBOURS, len(self._rest)))
        self._around, gaps = around[:, 1:], gaps[:, 1:] / self._pitch
        self._beside = gaps < 1.3 * gaps[:, 2:3].clip(1, None)
        self._weights = np.exp(-1.2 * (gaps / np.median(gaps[:, 2])) ** 2) + 1e-6
        offsets = (self._rest[self._around] - self._rest[:, None]) / self._pitch
        self._terms = np.stack([np.ones_like(gaps), offsets.real, offsets.imag], axis=2)
        middle = self._rest[abs(self._rest - self._rest.mean()).argmin()]
        self._shifts = (self._rest - middle)[abs(self._rest - middle) < _FARTHEST * self._pitch]
        corners = [int((self._rest * turn).real.argmax()) for turn in (1 + 1j, -1 - 1j, 1 - 1j, -1 + 1j)]
        self._seeds = [*corners, int(abs(self._rest - middle).argmin())]
        self._outer = abs(self._rest - middle) >= np.percentile(abs(self._rest - middle), 60)

    def match(self, blobs: Places, last: Match) -> Match:
        """`last` is the frame before, or rest."""
        if len(blobs) < 3:
            return Match(np.full(len(self._rest), -1), last.flow)
        self._blobs, self._blob_tree, self._last = blobs, KDTree(pairs(blobs)), last.flow
        everyone, none = np.arange(len(self._rest)), np.full(len(self._rest), -1)
        best = self._judge(self._claim(none.copy(), everyone, self._rest + last.flow, 0.33))
        if best.cost < last.cost + 2.5 and last.cost < 0.2 * len(everyone):
            return best
        for seed in self._seeds:
            start = self._claim(none.copy(), np.array([seed]), (self._rest + last.flow)[[seed]], 1.5)
            if (start >= 0).any():
                grown = self._judge(self._grow(start))
                best = min(
                    best, grown, self._shifted(grown), key=lambda match: match.cost + self._travel(match)
                )
            if best.cost < 2.5:
                break
        return best

    def _travel(self, match: Match) -> float:
        """Between equal explanations, the one in which the rim has moved least."""
        moved = abs(match.flow - self._last)[self._outer].mean() / self._pitch
        return float(0.3 * np.sqrt(len(self._rest)) * moved)

    def _claim(self, blob: Indices, markers: Indices, expected: Places, tolerance: float) -> Indices:
        """Give each marker the free blob nearest to where it is expected. The closer one wins a dispute."""
        miss, found = nearest(self._blob_tree, expected)
        free = np.ones(len(self._blobs) + 1, bool)
        free[blob] = False
        order = np.argsort(miss)
        order = order[(miss[order] < tolerance * self._pitch) & free[found[order]]]
        winners = order[np.unique(found[order], return_index=True)[1]]
        blob[markers[winners]] = found[winners]
        return blob

    def _predict(self, blob: Indices, markers: Indices) -> Places:
        """Flow by a plane through that of the matched markers nearby."""
        around, terms = self._around[markers], self._terms[markers]
        weights = self._weights[markers] * (blob[around] >= 0)
        weighted = (terms * (weights / (weights.sum(axis=1, keepdims=True) + 1e-30))[..., None]).swapaxes(
            1, 2
        )
        flow = (self._blobs[blob[around]] - self._rest[around])[..., None]
        plane = np.linalg.solve(weighted @ terms + np.diag([1e-9, 0.02, 0.02]), weighted @ flow)
        return np.asarray(plane[:, 0, 0], complex)

    def _grow(self, blob: Indices) -> Indices:
        """Sure matches first, so that a strained patch is closed in on from all sides."""
        while len(
            front := np.flatnonzero((blob < 0) & ((blob[self._around] >= 0) & self._beside).any(axis=1))
        ):
            expected = self._rest[front] + self._predict(blob, front)
            if not any((self._claim(blob, front, expected, each)[front] >= 0).any() for each in _TOLERANCES):
                break
        return blob

    def _judge(self, blob: Indices) -> Match:
        """The cost counts markers that should show but do not, blobs left over, and kinks in the flow."""
        found, smooth = blob >= 0, self._predict(blob, np.arange(len(blob)))
        flow = np.where(found, self._blobs[blob] - self._rest, smooth)
        kinks = (abs(flow - smooth) > 0.3 * self._pitch).sum()
        lost = (~found & self._seen & self._shows(self._rest + flow)).sum()
        spare = np.ones(len(self._blobs), bool)
        spare[blob[found]] = False
        strays = self._shows(self._origins(flow)[spare]).sum() if spare.any() else 0
        return Match(blob, flow, float(kinks + lost + strays))

    def _origins(self, flow: Places) -> Places:
        """Where each blob would lie at rest."""
        return self._blobs - flow[nearest(KDTree(pairs(self._rest + flow)), self._blobs)[1]]

    def _shows(self, places: Places) -> NDArray[np.bool_]:
        return np.asarray(
            (abs(pairs(places) - self._size / 2) < self._size / 2 - 0.15 * self._pitch).all(axis=1)
        )

    def _shifted(self, match: Match) -> Match:
        origins, options = self._origins(match.flow), []
        for shift in self._shifts:
            miss, marker = nearest(self._tree, origins - shift)
            near, blob = miss < 0.3 * self._pitch, np.full(len(self._rest), -1)
            blob[marker[near]] = np.flatnonzero(near)
            moved = Match(blob, match.flow + shift)
            lost = ((blob < 0) & self._seen & self._shows(self._rest + moved.flow)).sum()
            options.append((lost + self._shows(origins - shift)[~near].sum() + self._travel(moved), blob))
        return self._judge(self._grow(min(options, key=lambda option: option[0])[1]))
