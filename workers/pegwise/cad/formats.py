"""STL and OBJ. General mesh libraries skip what they cannot parse, which would silently change a part."""

import re
from array import array
from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import KDTree

from pegwise.cad.mesh import Body, Floats, Indices, Mesh
from pegwise.core.cad import MAX_TRIANGLES
from pegwise.core.errors import BadInput

_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])
_LINE = re.compile(rb"[^\r\n]+")
_AGAIN = "Export it again"


def check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise BadInput(f"it has more than {MAX_TRIANGLES:,} triangles. Export it with a coarser mesh")


def check_numbers(vertices: Floats) -> None:
    if not (np.abs(vertices) < 1e9).all():
        raise BadInput(f"it is damaged: a coordinate is no number, or is absurdly large. {_AGAIN}")


def _soup(corners: Floats) -> Mesh:
    check_numbers(corners)
    return Mesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3))


def _name(words: list[bytes]) -> str:
    return b" ".join(words).decode(errors="replace")[:80]


def _damaged(content: bytes, line: re.Match[bytes], why: str) -> BadInput:
    number = len(content[: line.start() + 1].splitlines())
    shown = line[0].strip()[:60].decode(errors="replace")
    return BadInput(f"it is damaged: line {number:,} ({shown!r}) {why}. {_AGAIN}")


def _point(words: list[bytes]) -> tuple[float, float, float]:
    """Exporters in some locales write decimal commas. Blanks part the numbers, so that is unambiguous."""
    x, y, z = words
    try:
        return float(x), float(y), float(z)
    except ValueError:
        x, y, z = (word.replace(b",", b".") for word in words)
        return float(x), float(y), float(z)


def read_binary_stl(content: bytes) -> list[Body]:
    stated = int.from_bytes(content[80:_STL_HEADER], "little")
    held, spare = divmod(len(content) - _STL_HEADER, _STL_FACET.itemsize)
    count = held if stated == 0 and spare == 0 else stated  # a writer to a stream cannot know the count
    if held != count:
        raise BadInput(
            f"it is damaged or is no STL file: it announces {stated:,} triangles and holds "
            f"{max(held, 0):,}. {_AGAIN}"
        )
    check_count(count)
    with np.errstate(invalid="ignore"):
        return [
            Body("", _soup(np.frombuffer(content, _STL_FACET, count, _STL_HEADER)["corners"].astype(float)))
        ]


def binary_stl(mesh: Mesh) -> bytes:
    facets = np.zeros(len(mesh.faces), _STL_FACET)
    facets["corners"] = mesh.vertices[mesh.faces]
    return b"Pegwise, millimetres".ljust(80, b"\0") + len(facets).to_bytes(4, "little") + facets.tobytes()


def read_text_stl(content: bytes) -> list[Body]:
    check_count(content.count(b"endfacet") + content.count(b"ENDFACET"))
    bodies, name, numbers, ended = [], "", array("d"), True
    for line in _LINE.finditer(content):
        key, *words = line[0].split() or [b""]
        match key.lower():
            case b"vertex":
                try:
                    numbers.extend(_point(words))
                except ValueError:
                    raise _damaged(content, line, "should hold three numbers") from None
                ended = False
            case b"endloop" | b"endsolid" if len(numbers) % 9:
                raise _damaged(content, line, "ends a facet that is no triangle")
            case b"solid":
                name = _name(words)
            case b"endsolid":
                bodies.append(Body(name, _soup(np.frombuffer(numbers))))
                numbers, ended = array("d"), True
    if not ended:
        raise BadInput(f"it is cut short: there is no 'endsolid' line. {_AGAIN}")
    return bodies


def read_obj(content: bytes) -> list[Body]:
    """A body for each `o` line. Materials, normals and texture coordinates are not needed."""
    check_count(max(content.count(b"\nf "), content.count(b"\nv ") // 3))
    content = re.sub(rb"\\\r?\n", b" ", content)
    numbers, name, triangles = array("d"), "", 0
    corners: dict[str, array[int]] = defaultdict(lambda: array("q"))
    polygons: dict[tuple[str, int], array[int]] = defaultdict(lambda: array("q"))
    for line in _LINE.finditer(content):
        key, *words = line[0].partition(b"#")[0].split() or [b""]
        try:
            if key == b"v":
                numbers.extend(_point(words[:3]))
            elif key == b"f":
                ring = [int(word.partition(b"/")[0]) for word in words]
                if len(ring) < 3 or 0 in ring or max(map(abs, ring)) > 2**40:
                    raise ValueError
                ring = [corner - 1 if corner > 0 else corner + len(numbers) // 3 for corner in ring]
                check_count(triangles := triangles + len(ring) - 2)
                if len(ring) == 3:
                    corners[name].extend(ring)
                else:
                    polygons[name, len(ring)].extend(ring)
            elif key == b"o":
                name = _name(words)
        except ValueError:
            raise _damaged(content, line, f"is no {'vertex' if key == b'v' else 'face'}") from None
    vertices = np.frombuffer(numbers).reshape(-1, 3)
    if any(min(used) < 0 or max(used) >= len(vertices) for used in [*corners.values(), *polygons.values()]):
        raise BadInput(f"it is damaged: a face uses a vertex that the file does not hold. {_AGAIN}")
    check_numbers(vertices)
    for (name, sides), rings in polygons.items():
        corners[name].frombytes(_triangulated(vertices, np.reshape(rings, (-1, sides))).tobytes())
    meshes = {name: Mesh(vertices, np.reshape(faces, (-1, 3))) for name, faces in corners.items()}
    return [Body(name, _compact(mesh)) for name, mesh in meshes.items()]


def _compact(mesh: Mesh) -> Mesh:
    """Unlike `Mesh.only`, in a time that does not grow with the vertices of all the other bodies."""
    used, renumbered = np.unique(mesh.faces, return_inverse=True)
    return Mesh(mesh.vertices[used], renumbered.reshape(-1, 3))


def _triangulated(vertices: Floats, rings: Indices) -> Indices:
    """Polygons (n, sides) as triangles. A fan would spill out of a concave one."""
    after = np.arange(1, rings.shape[1] - 1)
    fans = rings[:, np.column_stack([0 * after, after, after + 1])]
    crosses = Mesh(vertices, fans.reshape(-1, 3)).crosses().reshape(fans.shape)
    normals = crosses.sum(axis=1)
    folded = (np.einsum("nti,ni->nt", crosses, normals) < -1e-6 * (normals**2).sum(axis=1)[:, None]).any(1)
    faces = [fans[~folded].reshape(-1, 3)]
    for ring, normal in zip(rings[folded], normals[folded], strict=True):
        flat = np.delete(vertices[ring], np.abs(normal).argmax(), axis=1)
        outline = shapely.make_valid(shapely.Polygon(flat))
        points = shapely.get_coordinates(shapely.constrained_delaunay_triangles(outline)).reshape(-1, 4, 2)
        ears = ring[KDTree(flat).query(points[:, :3])[1]]
        faces.append(np.where(Mesh(vertices, ears).crosses() @ normal[:, None] < 0, ears[:, ::-1], ears))
    return np.vstack(faces)
