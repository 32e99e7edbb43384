"""A part from CAD files, as the simulator needs it. Metres; the hole's mouth is at z = 0."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from pegwise.cad import mesh as cad
from pegwise.cad.convex import hole_pieces, peg_pieces
from pegwise.cad.drawn import corner_normals, cropped, lightened, nearby
from pegwise.cad.fit import Fit
from pegwise.cad.pair import Pair, assemble
from pegwise.cad.read import fingerprint, read_cad
from pegwise.cad.sections import Slicer, openings
from pegwise.core.cad import MeshChoice
from pegwise.core.errors import BadInput
from pegwise.core.scene import PartSpec
from pegwise.sim.shapes import SHANK_M, Drawing, Mesh, PartGeometry, corners, edge_normals, extruded

_FACES = 1500
_PAD_MM = 4.0  # from the middle of a finger's pad to its end
_TABLE_MM = 58.0  # below the mouth


def _drawable(mesh: cad.Mesh, faces: np.ndarray | slice = slice(None)) -> Mesh:
    vertices = mesh.vertices[mesh.faces[faces]].reshape(-1, 3) / 1000
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), corner_normals(mesh)[faces].reshape(-1, 3))


def _drawing(pair: Pair, peg: cad.Mesh, radius_mm: float) -> Drawing:
    fit = pair.fit
    hole = cropped(lightened(nearby(pair.hole, radius_mm), _FACES, fit.reach_mm), radius_mm)
    mouth = fit.hole[fit.mouth]
    bores = shapely.union_all(openings(mouth)).buffer(0.01)
    x, y, z = hole.vertices[hole.faces].mean(axis=1).T
    wall = shapely.contains_xy(bores, x, y) & (z < -0.001)
    surface = _drawable(hole, ~wall)
    # The photo lies on each face as seen along the axis that is nearest to its normal.
    seen_along = np.repeat(np.abs(hole.crosses()[~wall]).argmax(axis=1), 3)
    flat = np.take_along_axis(surface.vertices, np.array([[1, 2], [0, 2], [0, 1]])[seen_along], axis=1)
    table_m = min(-pair.hole.bounds[0, 2], _TABLE_MM) / 1000
    return Drawing(surface, flat, _drawable(hole, wall) if wall.sum() > 1 else None, _drawable(peg), table_m)


def _grasp_mm(peg: cad.Mesh, floor_mm: float) -> tuple[float, float, float]:
    """Height, left and right: as high as a built-in peg is held, or lower where the part is evenly wide."""
    top = peg.bounds[1, 2]
    highest, slicer = max(min(floor_mm + 1000 * SHANK_M, top - _PAD_MM), top / 2), Slicer(peg)
    for height in np.arange(highest, min(floor_mm + _PAD_MM, highest) - 0.5, -1.0):
        left, _, right, _ = slicer.cut(height).bounds
        if abs(left + right) < 1:
            return height, left, right
    return highest, peg.bounds[0, 0], peg.bounds[1, 0]


@dataclass(frozen=True)
class _Files:
    """Equal if their contents are: each job fetches its part's meshes anew."""

    hashes: tuple[str, ...]
    paths: tuple[Path, Path] = field(compare=False)


@lru_cache(maxsize=4)
def _shapes(files: _Files, choice: MeshChoice) -> tuple[Fit, PartGeometry]:
    """All that takes time."""
    read = {path: read_cad(path, str(path)) for path in dict.fromkeys(files.paths)}
    try:
        pair = assemble(read[files.paths[0]], read[files.paths[1]], choice)
        return pair.fit, _geometry(pair)
    except BadInput as error:
        raise BadInput(f"{' and '.join(map(str, read))}: {error}") from error


def _geometry(pair: Pair) -> PartGeometry:
    """Without the fixture's stop, and with the assembled pose as the floor."""
    fit, radius_mm = pair.fit, 30 + pair.fit.size_mm / 2
    peg = lightened(pair.peg.moved([0, 0, fit.depth_mm]), _FACES, fit.reach_mm)
    height, left, right = _grasp_mm(peg, fit.depths_mm(None)[1])
    outline = fit.outline.simplify(0.005)
    return PartGeometry(
        spec=PartSpec(),
        peg_outline=corners(outline) / 1000,
        hole_outline=corners(outline.buffer(fit.clearance_mm / 2, join_style="mitre")) / 1000,
        peg_pieces=[piece / 1000 for piece in peg_pieces(fit)],
        hole_pieces=[piece / 1000 for piece in hole_pieces(fit)],
        face_normals=edge_normals(corners(fit.outline.simplify(0.1))),
        grasp_height_m=height / 1000,
        fingers_m=(left / 1000, right / 1000),
        peg_length_m=peg.bounds[1, 2] / 1000,
        floor_m=fit.depth_mm / 1000,
        tightest_m=fit.measured_at_mm / 1000,
        seat_radius_m=(fit.clearance_mm + max(shapely.maximum_inscribed_circle(outline).length, 1)) / 1000,
        plate_radius_m=radius_mm / 1000,
        lead_in_m=fit.lead_in_mm / 1000,
        drawing=_drawing(pair, peg, radius_mm),
    )


def imported_part(part: PartSpec) -> PartGeometry:
    assert part.meshes is not None
    fit, geometry = _shapes(_Files(tuple(map(fingerprint, part.meshes)), part.meshes), part.choice)
    try:
        depth_mm, floor_mm = fit.depths_mm(part.depth_mm if "depth_mm" in part.model_fields_set else None)
    except BadInput as error:
        raise BadInput(f"{part.hole_mesh}: {error}") from error
    # Where the part itself stops the peg, the fixture lies just below.
    stop_m = (floor_mm if floor_mm < fit.stop_mm else floor_mm + 0.3) / 1000
    square = geometry.plate_radius_m * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    measured = {"size_mm": fit.size_mm, "clearance_mm": fit.clearance_mm, "depth_mm": depth_mm}
    return replace(
        geometry,
        spec=part.model_copy(update=measured),
        hole_pieces=[*geometry.hole_pieces, extruded(square, -stop_m - 0.003, -stop_m)],
        floor_m=floor_mm / 1000,
        tightest_m=min(geometry.tightest_m, (floor_mm - 0.02) / 1000),
        drawing=replace(geometry.drawing, table_m=max(geometry.drawing.table_m or 0, stop_m)),
    )
