"""Built-in parts as convex pieces and visual meshes. Metres; the hole's mouth is at z = 0."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from shapely import Polygon, box

from pegwise.cell.interface import Floats
from pegwise.core.scene import PartSpec, Shape

FLOOR_MARGIN_M = 0.001
SHANK_M = 0.02  # peg left between the hole's mouth and the fingers when seated
_SMOOTH_SIDES = 64
_ROUND_WEDGES = 16
_D_SIDES = 24


@dataclass(frozen=True)
class Mesh:
    vertices: Floats  # (n, 3)
    faces: NDArray[np.int64]  # (m, 3)
    normals: Floats  # (n, 3)


@dataclass(frozen=True)
class Drawing:
    surface: Mesh
    photo_m: Floats  # (n, 2) where each of the surface's vertices lies on the photo
    wall: Mesh | None  # a post has none
    peg: Mesh
    table_m: float | None = None  # depth of what a part stands on, if the camera can see past the part


@dataclass(frozen=True)
class PartGeometry:
    spec: PartSpec  # for meshes, with the size, clearance and depth that were measured
    peg_outline: Floats  # (n, 2) counter-clockwise, as drawn
    hole_outline: Floats
    peg_pieces: list[Floats]  # collision vertices (n, 3) of each convex piece; none for a true cylinder
    hole_pieces: list[Floats]  # collision vertices of each convex piece, the floor last
    face_normals: Floats  # (n, 2) of the colliding walls
    grasp_height_m: float  # from the tip to the middle of the fingers' pads
    fingers_m: tuple[float, float]  # x of the two pads
    peg_length_m: float
    floor_m: float  # depth of the floor
    tightest_m: float  # a depth at which the gap is least
    seat_radius_m: float  # a tip farther from the axis than this is beside the hole
    plate_radius_m: float
    drawing: Drawing
    lead_in_m: float = 0.0  # width of the chamfers


def _ring(sides: int, radius: float) -> Floats:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def _polygon(shape: Shape, size: float, sides: int) -> Polygon:
    match shape:
        case "round":
            return Polygon(_ring(sides, size / 2))
        case "square":
            return box(-size / 2, -size / 2, size / 2, size / 2)
        case "hexagon":
            return Polygon(_ring(6, size / np.sqrt(3)))
        case "d":
            flat = np.arccos(0.6)  # the flat lies 0.3 diameters from the centre
            angles = np.linspace(flat, 2 * np.pi - flat, sides)
            return Polygon(size / 2 * np.column_stack([np.cos(angles), np.sin(angles)]))
        case "triangle":
            apex_x = (8**2 + 7**2 - 6**2) / (2 * 8)
            points = np.array([[0, 0], [8, 0], [apex_x, np.sqrt(7**2 - apex_x**2)]]) * size / 8
            return Polygon(points - points.mean(axis=0))


def corners(polygon: Polygon) -> Floats:
    points = np.array(polygon.exterior.coords)[:-1]
    return points if polygon.exterior.is_ccw else points[::-1]


def extruded(outline: Floats, bottom: float, top: float) -> Floats:
    return np.vstack([np.column_stack([outline, np.full(len(outline), z)]) for z in (bottom, top)])


def edge_normals(outline: Floats) -> Floats:
    edges = np.roll(outline, -1, axis=0) - outline
    normals: Floats = np.column_stack([edges[:, 1], -edges[:, 0]]) / np.hypot(*edges.T)[:, None]
    return normals


def _rim(start: Floats, end: Floats, radius: float) -> Floats:
    """Points of the plate's edge that lie behind one wall of the hole."""
    between = np.linspace(start, end, 3)
    points: Floats = between * radius / np.hypot(*between.T)[:, None]
    return points


def build_part(part: PartSpec) -> PartGeometry:
    if part.meshes is not None:
        from pegwise.sim.imported import imported_part  # its libraries take a while to load

        return imported_part(part)
    size, gap = part.size_mm / 1000, part.clearance_mm / 2000
    floor = part.depth_mm / 1000 + FLOOR_MARGIN_M
    grasp_height = floor + SHANK_M
    plate_radius = 0.03 + size / 2

    def grown(polygon: Polygon) -> Floats:
        return corners(polygon.buffer(gap, join_style="mitre", mitre_limit=100))

    drawn = _polygon(part.shape, size, _SMOOTH_SIDES)
    if part.shape == "round":
        # A true cylinder among tangent walls is free within a polygon whose inradius is exactly the gap,
        # so few walls are enough.
        hulls, walls = [], _ring(_ROUND_WEDGES, (size / 2 + gap) / np.cos(np.pi / _ROUND_WEDGES))
    else:
        colliding = _polygon(part.shape, size, _D_SIDES)
        hulls, walls = [extruded(corners(colliding), 0, grasp_height)], grown(colliding)
    pieces = [
        extruded(np.vstack([start, end, _rim(start, end, plate_radius)]), -floor - 0.003, 0)
        for start, end in zip(walls, np.roll(walls, -1, axis=0), strict=True)
    ]
    pieces.append(extruded(_ring(4, 1.5 * size + 4 * gap), -floor - 0.003, -floor))
    peg, hole, length = corners(drawn), grown(drawn), grasp_height + 0.01
    plate = plate_mesh(hole, plate_radius, floor + 0.003)
    sides = wall_mesh(hole, -floor, 0, inward=True), wall_mesh(peg, 0, length, inward=False)
    return PartGeometry(
        spec=part,
        peg_outline=peg,
        hole_outline=hole,
        peg_pieces=hulls,
        hole_pieces=pieces,
        face_normals=edge_normals(walls),
        grasp_height_m=grasp_height,
        fingers_m=(peg[:, 0].min(), peg[:, 0].max()),
        peg_length_m=length,
        floor_m=floor,
        tightest_m=part.depth_mm / 2000,
        seat_radius_m=plate_radius / 2,
        plate_radius_m=plate_radius,
        drawing=Drawing(plate, plate.vertices[:, :2], *sides),
    )


def wall_mesh(outline: Floats, bottom: float, top: float, inward: bool) -> Mesh:
    """The sides of a prism, closed at the end that can be seen: a hole's floor, or a peg's top."""
    count = len(outline)
    normals = edge_normals(outline) * (-1 if inward else 1)

    def blended(neighbours: Floats) -> Floats:  # smooth along arcs, sharp at corners
        smooth = (normals * neighbours).sum(axis=1, keepdims=True) > 0.95
        mean = np.where(smooth, normals + neighbours, normals)
        return np.column_stack([mean / np.hypot(*mean.T)[:, None], np.zeros(count)])

    starts, ends = blended(np.roll(normals, 1, axis=0)), blended(np.roll(normals, -1, axis=0))
    cap = np.column_stack([outline, np.full(count, bottom if inward else top)])
    vertices = np.vstack(
        [extruded(outline, bottom, top), extruded(np.roll(outline, -1, axis=0), bottom, top), cap]
    )
    a, b, c, d = (np.arange(count) + block * count for block in range(4))
    sides = np.vstack([np.column_stack([a, c, d]), np.column_stack([a, d, b])])
    fan = 4 * count + np.column_stack([np.zeros(count - 2, int), a[1:-1], a[2:]])
    faces = np.vstack([sides[:, ::-1] if inward else sides, fan])
    up = np.tile([0.0, 0.0, 1.0], (count, 1))
    return Mesh(vertices, faces, np.vstack([starts, starts, ends, ends, up]))


def plate_mesh(hole: Floats, radius: float, thickness: float) -> Mesh:
    """The top face and its skirt, in rings, since highlights are computed at the vertices."""
    inner = corners(Polygon(hole).segmentize(np.hypot(*hole.T).min() / 7))  # so that the edge is round
    count = len(inner)
    outward = inner / np.hypot(*inner.T)[:, None]
    rings = [
        np.column_stack([inner + share * (radius * outward - inner), np.zeros(count)])
        for share in (0, 0.4, 1)
    ]
    rings.append(rings[-1] - [0, 0, thickness])
    here, there = np.arange(count), np.roll(np.arange(count), -1)
    band = np.vstack(
        [np.column_stack([here, here + count, there + count]), np.column_stack([here, there + count, there])]
    )
    normals = np.tile([0.0, 0.0, 1.0], (4 * count, 1))
    normals[3 * count :] = np.column_stack([outward, np.zeros(count)])
    return Mesh(np.vstack(rings), np.vstack([band + ring * count for ring in range(3)]), normals)
