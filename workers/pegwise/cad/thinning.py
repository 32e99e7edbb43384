"""Fewer triangles for the same shape. Millimetres.

Quadric simplifiers wear edges down on the long, thin triangles of CAD meshes, by as much as a clearance.
Here a vertex only ever slides onto a neighbour, and only if that keeps it in the planes of all its faces.
"""

import numpy as np

from pegwise.cad.mesh import Floats, Indices, Mesh

_FIRST_MM, _LAST_MM = 0.0005, 0.3
_COARSER_EVERY_MM = 2.0
_LEAST_COSINE = 0.8  # between a face before and after


def _on_border(faces: Indices, count: int) -> Indices:
    following = np.roll(faces, 1, axis=1)
    keys, uses = np.unique(
        np.minimum(faces, following) * count + np.maximum(faces, following), return_counts=True
    )
    return np.concatenate(np.divmod(keys[uses == 1], count))


def _apart(faces: Indices, able: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some of the able vertices, no two of them on one face."""
    chosen, ranks = np.zeros(len(able), bool), rng.random(len(able), np.float32)
    for _ in range(3):
        faces = faces[able[faces].any(axis=1)]
        among = np.where(able, ranks, 2)[faces]
        wins = able.copy()
        wins[faces[among > among.min(axis=1, keepdims=True)]] = False
        chosen |= wins
        able[faces[wins[faces].any(axis=1)]] = False
    return chosen


def _round(mesh: Mesh, errors: Floats, allowed: Floats, rng: np.random.Generator) -> Indices:
    """The faces after each vertex has tried one neighbour. `errors` add up what each place has lost."""
    points, faces = mesh.vertices, mesh.faces
    order, targets = rng.permutation(len(faces)), np.arange(len(points))
    for corner in rng.permutation(3):
        targets[faces[order, corner]] = faces[order, corner - rng.integers(1, 3)]
    crosses = mesh.crosses()
    normals = crosses / np.maximum(np.linalg.norm(crosses, axis=1, keepdims=True), 1e-30)
    slides, costs = points[targets] - points, np.zeros(len(points))
    for own in faces.T:
        np.maximum.at(costs, own, np.abs(np.einsum("ij,ij->i", normals, slides[own])))
    costs += errors
    able = costs <= allowed
    for own, second, third in (np.roll(faces, -corner, axis=1).T for corner in range(3)):
        rows = np.flatnonzero(able[own] & (targets[own] != second) & (targets[own] != third))
        moved = points[targets[own[rows]]]
        after = np.cross(points[second[rows]] - moved, points[third[rows]] - moved)
        folds = np.einsum("ij,ij->i", after, normals[rows]) <= _LEAST_COSINE * np.linalg.norm(after, axis=1)
        able[own[rows[folds]]] = False
    chosen = _apart(faces, able, rng)
    np.maximum.at(errors, targets[chosen], costs[chosen])
    faces = np.where(chosen, targets, np.arange(len(points)))[faces]
    return faces[np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))]


def thinned(mesh: Mesh, faces: int, fine_mm: float) -> Mesh:
    """Down to about so many faces, if the shape allows. It is truest within `fine_mm` of the z axis."""
    rng, errors, tolerance = np.random.default_rng(0), np.zeros(len(mesh.vertices)), _FIRST_MM
    errors[_on_border(mesh.faces, len(errors))] = np.inf
    while len(mesh.faces) > faces and tolerance < _LAST_MM:
        slack = 1 + np.maximum(np.hypot(*mesh.vertices[:, :2].T) - fine_mm, 0) / _COARSER_EVERY_MM
        left = _round(mesh, errors, tolerance * slack, rng)
        tolerance *= 1.25 if len(left) > 0.97 * len(mesh.faces) else 1
        used = np.bincount(left.ravel(), minlength=len(errors)) > 0
        mesh, errors = Mesh(mesh.vertices[used], (np.cumsum(used) - 1)[left]), errors[used]
    return mesh
