"""Parts for tests, in millimetres, with the hole's mouth at z = 0, and their files."""

import numpy as np
import trimesh
from manifold3d import CrossSection, JoinType, Manifold


def rod(diameter, low, high, top_diameter=None, sides=48):
    top = (top_diameter or diameter) / 2
    return Manifold.cylinder(high - low, diameter / 2, top, sides).translate([0, 0, low])


def block(x, y, low, high):
    return Manifold.cube([x, y, high - low]).translate([-x / 2, -y / 2, low])


def prism(points, low, high, grown=0.0):
    outline = CrossSection([np.array(points, float)])
    return (
        (outline.offset(grown, JoinType.Miter, 10) if grown else outline)
        .extrude(high - low)
        .translate([0, 0, low])
    )


def twice(solid, apart):
    return solid.translate([-apart / 2, 0, 0]) + solid.translate([apart / 2, 0, 0])


PLATE = block(40, 30, -14, 0)
PIN, BORE = rod(8, -10, 20), rod(8.2, -10, 1)
ELL = [(-5, -4), (5, -4), (5, -1), (-1, -1), (-1, 5), (-5, 5)]
SPLINE = [
    ((5, 5, 4, 4)[i % 4] * np.cos(i * np.pi / 16), (5, 5, 4, 4)[i % 4] * np.sin(i * np.pi / 16))
    for i in range(32)
]

PAIRS = {  # peg, hole, clearance, depth at which the peg stops, lead-in
    "pin": (PIN, PLATE - BORE, 0.2, 10, 0),
    "countersink": (PIN, PLATE - BORE - rod(8.2, -1, 0.5, 11.2), 0.2, 10, 1),
    "chamfered key": (
        block(10, 6, -10, 20),
        PLATE - block(10.3, 6.3, -11, 1) - (block(10.3, 6.3, -0.8, -0.7999) + block(11.9, 7.9, 0, 1)).hull(),
        0.3,
        11,
        0.8,
    ),
    "headed pin": (rod(6, -8, 0) + rod(12, 0, 10), PLATE - rod(6.1, -15, 1), 0.1, 8, 0),
    "counterbore": (
        rod(6, -12, -4) + rod(11, -4, 12),
        PLATE - rod(6.4, -15, 1) - rod(11.2, -4, 1),
        0.2,
        12,
        0,
    ),
    "countersunk head": (
        rod(5, -9, -2) + rod(5.2, -2, 0, 9.2) + rod(9.2, 0, 8),
        PLATE - rod(5.3, -15, 1) - rod(5.3, -1.95, 0.5, 10.2),
        0.3,
        9,
        None,
    ),
    "two prongs": (
        twice(rod(4, -12, 0), 19) + block(34, 14, 0, 18),
        PLATE - twice(rod(4.3, -15, 1), 19),
        0.3,
        12,
        0,
    ),
    "collar": (
        rod(18, -9, 3) - rod(10.2, -10, 4),
        rod(10, -10, 0) + block(40, 30, -14, -9),
        0.2,
        9,
        0,
    ),
    "cap in a groove": (
        rod(14, -6, 12) - rod(9, -7, 2),
        PLATE - (rod(14.5, -6, 1) - rod(8.7, -7, 2)),
        0.3,
        6,
        0,
    ),
    "ell": (prism(ELL, -8, 20), PLATE - prism(ELL, -9, 1, 0.15), 0.3, 9, 0),
    "spline": (prism(SPLINE, -8, 20), PLATE - prism(SPLINE, -9, 1, 0.1), 0.2, 9, 0),
    "ball nose": (
        rod(8, -6, 20) + Manifold.sphere(4, 48).translate([0, 0, -6]),
        PLATE - rod(8.2, -11, 1),
        0.2,
        11,
        None,
    ),
    "beside a wall": (PIN, PLATE - BORE + block(5, 30, 0, 25).translate([17.5, 0, 0]), 0.2, 10, 0),
}


def mesh_of(solid):
    mesh = solid.to_mesh64()
    return trimesh.Trimesh(np.array(mesh.vert_properties)[:, :3], np.array(mesh.tri_verts), process=False)


def write_scene(folder, peg, hole, suffix="stl", **keys):
    """`peg` and `hole` are solids, meshes or the bytes of files. No `hole` makes `peg` an assembly."""
    files = {}
    for name, part in (("peg", peg), ("hole", hole)):
        if part is not None:
            part = mesh_of(part) if isinstance(part, Manifold) else part
            files[name] = f"{name}.{suffix}"
            content = part if isinstance(part, bytes) else part.export(file_type=suffix)
            (folder / files[name]).write_bytes(content if isinstance(content, bytes) else content.encode())
    keys = {"peg_mesh": files["peg"], "hole_mesh": files.get("hole", files["peg"])} | keys
    lines = [f"{key} = {value!r}" for key, value in keys.items()]
    (folder / "scene.toml").write_text("\n".join(['name = "Part"', "[part]", *lines]))
    return folder / "scene.toml"
