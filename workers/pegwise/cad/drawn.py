"""Meshes light enough to draw, however fine the files are. Millimetres."""

import fast_simplification
import numpy as np
import trimesh
from scipy.sparse import csr_array

from pegwise.cad.mesh import Floats, Mesh

_CREASE_COSINE = np.cos(np.radians(25))


def cropped(mesh: Mesh, reach_mm: float) -> Mesh:
    """What lies within this distance of the z axis, in x and in y."""
    for way in np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float):
        if (mesh.vertices @ way).max() > reach_mm:
            vertices, faces, _ = trimesh.intersections.slice_faces_plane(
                mesh.vertices, mesh.faces, -way, reach_mm * way
            )
            mesh = Mesh(vertices, faces)
    return mesh


def lightened(mesh: Mesh, faces: int) -> Mesh:
    """With about this many faces at most, all turned outward."""
    cell_mm = 0.002
    mesh = mesh.welded(cell_mm)
    if len(mesh.faces) > faces:
        mesh = Mesh(*fast_simplification.simplify(mesh.vertices, mesh.faces, target_count=faces)[:2])
    while len(mesh.faces) > 3 * faces:  # loose triangles have no edges to collapse
        mesh = mesh.welded(cell_mm := 2 * cell_mm)
    mesh = mesh.only(np.linalg.norm(mesh.crosses(), axis=1) > 1e-7)
    if not mesh.is_wound_one_way():
        mended = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        trimesh.repair.fix_winding(mended)
        mesh = Mesh(mesh.vertices, np.array(mended.faces))
    middles = mesh.vertices[mesh.faces].mean(axis=1) - mesh.bounds.mean(axis=0)
    return Mesh(mesh.vertices, mesh.faces[:, ::-1]) if (middles * mesh.crosses()).sum() < 0 else mesh


def corner_normals(mesh: Mesh) -> Floats:
    """(m, 3, 3): smooth along arcs, sharp at edges."""
    crosses = mesh.crosses()
    normals = crosses / np.linalg.norm(crosses, axis=1, keepdims=True)
    corners = mesh.faces.ravel()
    at_vertex = csr_array((np.ones(len(corners), bool), (np.arange(len(corners)), corners)))
    own, other = (at_vertex @ at_vertex.T).nonzero()
    alike = (normals[own // 3] * normals[other // 3]).sum(axis=1) > _CREASE_COSINE
    sums = np.zeros((len(corners), 3))
    np.add.at(sums, own[alike], crosses[other[alike] // 3])
    result: Floats = (sums / np.linalg.norm(sums, axis=1, keepdims=True)).reshape(-1, 3, 3)
    return result
