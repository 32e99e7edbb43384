"""A sensor's markers at rest, found without being told their number, size or colour."""

from collections import deque
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pegwise.cell.interface import Floats, Pixels
from pegwise.hardware.tactile.blobs import Blobs, Contrast, Places, find_blobs

FEWEST, MOST = 9, 5000
_LEAST_CONTRAST = 0.08


class Look(NamedTuple):
    """What a marker looks like on this sensor."""

    contrast: Contrast
    level: float
    area: float

    def blobs(self, pixels: Pixels) -> Blobs:
        return find_blobs(self.contrast.of(pixels), self.level, self.area)


class Grid(NamedTuple):
    places: Places  # row by row, with the places of missing markers filled in
    seen: NDArray[np.bool_]
    damaged: int  # seen, but with a good part gone
    pitch: float


def pairs(places: Places) -> Floats:
    return np.column_stack([places.real, places.imag])


def nearest(tree: KDTree, places: Places) -> tuple[Floats, NDArray[np.intp]]:
    distances, indices = tree.query(pairs(places))
    return distances, indices


def find_look(pixels: Pixels) -> Look | None:
    """Of all ways to stand out, the one that shows the most blobs of one size, evenly spaced."""
    best, best_score = None, 0.0
    reaches = [max(pixels.shape) // share | 1 for share in (14, 28, 7)]
    for channel, dark, reach_px in product((None, 0, 1, 2), (True, False), reaches):
        contrast = Contrast(dark, channel, reach_px)
        look, score = _try(contrast, pixels)
        if score > 1.15 * best_score:
            best, best_score = look, score
    return best


def _try(contrast: Contrast, pixels: Pixels) -> tuple[Look | None, float]:
    image = contrast.of(pixels)
    split = cv2.threshold((255 * image).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)[0] / 255
    if not 0 < (above := image > split + 0.002).mean() < 0.6:
        return None, 0.0
    level = float(np.percentile(image[above], 65))
    if level < _LEAST_CONTRAST or len(areas := np.sort(find_blobs(image, level).areas)) < FEWEST:
        return None, 0.0
    area = float(areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)])  # specks have little say
    blobs = find_blobs(image, level, area)
    if not FEWEST <= len(blobs.places) <= MOST:
        return None, 0.0
    gaps = KDTree(pairs(blobs.places)).query(pairs(blobs.places), 2)[0][:, 1]
    regular = (abs(gaps / np.median(gaps) - 1) < 0.25) & (abs(blobs.areas / area - 1) < 0.45)
    if regular.sum() < FEWEST or regular.mean() < 0.55:
        return None, 0.0
    return Look(contrast, level, area), float(regular.sum() * min(1.0, 4 * level))


def find_grid(blobs: Blobs, area: float, size: tuple[int, int]) -> Grid:
    """Markers that form no lattice, such as rings, are taken as they are."""
    places, tree = blobs.places, KDTree(pairs(blobs.places))
    gaps, neighbours = tree.query(pairs(places), 7)
    pitch = float(np.median(gaps[:, 1]))
    damaged = int((~blobs.clipped & (blobs.areas < 0.65 * area)).sum())
    sites = _walk(places, tree, *_basis((places[neighbours[:, 1:]] - places[:, None]).ravel(), pitch))
    if len(sites) < max(FEWEST, 0.8 * len(places)):
        order = np.lexsort((places.real, np.round(places.imag / pitch)))
        return Grid(places[order], np.ones(len(places), bool), damaged, pitch)

    known, found = np.array(list(sites)), places[list(sites.values())]
    low, high = known.min(axis=0), known.max(axis=0)
    every = np.array(list(product(range(low[0], high[0] + 1), range(low[1], high[1] + 1))))
    index = np.array([sites.get((row, column), -1) for row, column in every.tolist()])
    guessed = _terms(every) @ np.linalg.lstsq(_terms(known), found)[0]
    expected = (abs(pairs(guessed) - np.array(size) / 2) < np.array(size) / 2 - pitch / 8).all(axis=1)
    if len(sites) < 0.75 * expected.sum():  # the pattern is round, or slanted
        hull = cv2.convexHull(known.astype(np.int32))
        expected &= [cv2.pointPolygonTest(hull, site, False) >= 0 for site in every.tolist()]
    else:
        shown = np.where(index >= 0, blobs.areas[index] / area, 0)
        for axis, end in product((0, 1), (low, high)):
            line = every[:, axis] == end[axis]
            if shown[line].mean() < 0.35:  # slivers on the border are too little to follow
                expected[line] = False
                index[line & blobs.clipped[index]] = -1
    kept = expected | (index >= 0)
    return Grid(np.where(index >= 0, places[index], guessed)[kept], (index >= 0)[kept], damaged, pitch)


def _terms(sites: NDArray[np.int_]) -> Floats:
    row, column = sites.T.astype(float)
    return np.column_stack([row**0, row, column, row**2, row * column, column**2])


def _basis(steps: Places, pitch: float) -> tuple[complex, complex]:
    """The two shortest usual steps between neighbours: the one that leads down, then the one to the right."""
    tree = KDTree(pairs(steps))

    def usual(among: Places) -> complex:
        votes = tree.query_ball_point(pairs(among), 0.15 * pitch, return_length=True)
        common = among[votes >= 0.5 * votes.max()]
        return complex(steps[abs(steps - common[abs(common).argmin()]) < 0.25 * pitch].mean())

    first = usual(steps)
    aside = steps[abs(np.sin(np.angle(steps / first))) > 0.6]
    down, right = sorted(
        (first, usual(aside) if len(aside) else 1j * first), key=lambda z: abs(z.real / abs(z))
    )
    return down * np.sign(down.imag), right * np.sign(right.real)


def _walk(places: Places, tree: KDTree, down: complex, right: complex) -> dict[tuple[int, int], int]:
    """Each lattice site's blob, from the middle outward. Steps adapt, so that a lens may bend the rows."""
    tolerance = 0.3 * min(abs(down), abs(right))
    around = places[:, None] + np.array([down, -down, right, -right])
    company = (nearest(tree, around.ravel())[0] < tolerance).reshape(-1, 4).sum(axis=1)
    start = int(np.lexsort((abs(places - places.mean()), -company))[0])
    sites, taken, queue = {(0, 0): start}, {start}, deque([(0, 0, down, right)])
    while queue:
        row, column, down, right = queue.popleft()
        here = places[sites[row, column]]
        for rows, columns in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)):
            if (site := (row + rows, column + columns)) in sites:
                continue
            goal = here + rows * down + columns * right
            miss, blob = tree.query((goal.real, goal.imag))
            if miss < tolerance and blob not in taken:
                sites[site] = blob
                taken.add(blob)
                bend = (places[blob] - goal) / 3
                queue.append((*site, down + bend * rows * (not columns), right + bend * columns * (not rows)))
    return sites
