"""Triangle meshes as CAD programs export them, which need be neither closed nor consistently wound."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def row_groups(rows: Indices) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and each row's set. `np.unique` by rows is far slower."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T if len(rows) else ():
        span = int(np.ptp(column)) + 1
        if int(keys.max() + 1) * span >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + (column - column.min())
    order = np.argsort(keys, kind="stable")
    new = np.diff(keys[order], prepend=-1) > 0
    groups = np.empty(len(rows), np.int64)
    groups[order] = np.cumsum(new) - 1
    return order[new], groups


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats  # (n, 3)
    faces: Indices  # (m, 3)

    @classmethod
    def joined(cls, meshes: list[Self]) -> Self:
        firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
        faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
        return cls(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces))

    @cached_property
    def bounds(self) -> Floats:
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    def spans(self, axis: int) -> tuple[Floats, Floats]:
        """The least and the greatest coordinate of each face."""
        a, b, c = self.vertices[:, axis][self.faces.T]
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)

    def crosses(self) -> Floats:
        """Each face's normal, as long as twice its area."""
        a, b, c = self.vertices[self.faces.T]
        return np.cross(b - a, c - a)

    def moved(self, shift: ArrayLike = 0.0, matrix: ArrayLike | None = None) -> "Mesh":
        """Multiplied by the 3x3 `matrix`, then shifted."""
        turned = self.vertices if matrix is None else self.vertices @ np.transpose(matrix)
        return Mesh(turned + np.asarray(shift, float), self.faces)

    def only(self, faces: Indices | NDArray[np.bool_]) -> "Mesh":
        """These faces, without the vertices that they do not use."""
        used = np.bincount(self.faces[faces].ravel(), minlength=len(self.vertices)) > 0
        return Mesh(self.vertices[used], (np.cumsum(used) - 1)[self.faces[faces]])

    def weld(self, within: float) -> tuple["Mesh", Indices]:
        """Vertices in one cell of a grid become one. Also returns which faces are left, once each."""
        first, groups = row_groups(np.round(self.vertices / within).astype(np.int64))
        faces = groups[self.faces]
        kept = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))
        from_least = (faces[kept].argmin(axis=1)[:, None] + np.arange(3)) % 3
        kept = kept[np.sort(row_groups(np.take_along_axis(faces[kept], from_least, axis=1))[0])]
        once = row_groups(np.sort(faces[kept], axis=1))[0]
        if 2 * len(once) == len(kept):  # exported double-sided
            kept = kept[np.sort(once)]
        return Mesh(self.vertices[first], faces).only(kept), kept

    def welded(self, within: float) -> "Mesh":
        return self.weld(within)[0]

    def shells(self, labels: Indices | None = None) -> Indices:
        """For each face, the number of its connected surface. Faces with one label count as connected."""
        nodes = self.faces if labels is None else np.column_stack([self.faces, len(self.vertices) + labels])
        starts, ends = nodes[:, :-1].ravel(), nodes[:, 1:].ravel()
        graph = coo_array((np.ones(len(starts), bool), (starts, ends)), (nodes.max() + 1,) * 2)
        return np.asarray(connected_components(graph, directed=False)[1][self.faces[:, 0]], np.int64)

    def is_wound_one_way(self) -> bool:
        """Neighbours that agree on the outside run along their common edge in opposite directions."""
        edges = np.sort((self.faces * len(self.vertices) + np.roll(self.faces, 1, axis=1)).ravel())
        return bool((edges[1:] != edges[:-1]).all())


@dataclass(frozen=True)
class Body:
    name: str
    mesh: Mesh
