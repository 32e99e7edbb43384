"""Meshes light enough to draw, however fine the files are. Millimetres."""

import numpy as np
import trimesh
from scipy.sparse import csr_array

from pegwise.cad.mesh import Floats, Mesh
from pegwise.cad.thinning import thinned

_CREASE_COSINE = np.cos(np.radians(25))


def nearby(mesh: Mesh, reach_mm: float) -> Mesh:
    """The faces that come within this distance of the z axis, in x and in y."""
    (left, right), (front, back) = mesh.spans(0), mesh.spans(1)
    return mesh.only((np.maximum(left, front) < reach_mm) & (np.minimum(right, back) > -reach_mm))


def cropped(mesh: Mesh, reach_mm: float) -> Mesh:
    """Cut off at this distance from the z axis, in x and in y."""
    for way in np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float):
        if (mesh.vertices @ way).max() > reach_mm:
            vertices, faces, _ = trimesh.intersections.slice_faces_plane(
                mesh.vertices, mesh.faces, -way, reach_mm * way
            )
            mesh = Mesh(vertices, faces)
    return mesh


def lightened(mesh: Mesh, faces: int, fine_mm: float) -> Mesh:
    """With about this many faces at most, all turned outward. It is truest within `fine_mm` of the z axis."""
    cell_mm = 0.002
    mesh = thinned(mesh.welded(cell_mm), faces, fine_mm)
    while len(mesh.faces) > 4 * faces:  # loose triangles have no neighbours to merge with
        mesh = mesh.welded(cell_mm := 2 * cell_mm)
    if not mesh.is_wound_one_way():
        mended = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        trimesh.repair.fix_winding(mended)
        mesh = Mesh(mesh.vertices, np.array(mended.faces))
    middles = mesh.vertices[mesh.faces].mean(axis=1) - mesh.bounds.mean(axis=0)
    return Mesh(mesh.vertices, mesh.faces[:, ::-1]) if (middles * mesh.crosses()).sum() < 0 else mesh


def corner_normals(mesh: Mesh) -> Floats:
    """(m, 3, 3): smooth along arcs, sharp at edges."""
    crosses = mesh.crosses()
    crosses[~crosses.any(axis=1), 2] = 1e-30  # a face without area
    normals = crosses / np.linalg.norm(crosses, axis=1, keepdims=True)
    corners = mesh.faces.ravel()
    at_vertex = csr_array((np.ones(len(corners), bool), (np.arange(len(corners)), corners)))
    own, other = (at_vertex @ at_vertex.T).nonzero()
    alike = (normals[own // 3] * normals[other // 3]).sum(axis=1) > _CREASE_COSINE
    sums = np.zeros((len(corners), 3))
    np.add.at(sums, own[alike], crosses[other[alike] // 3])
    result: Floats = (sums / np.linalg.norm(sums, axis=1, keepdims=True)).reshape(-1, 3, 3)
    return result
