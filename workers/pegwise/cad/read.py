"""A CAD file as a list of bodies. What it holds decides how it is read, whatever its name."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pegwise.cad.formats import read_binary_stl, read_obj, read_text_stl
from pegwise.cad.mesh import Body, Mesh
from pegwise.cad.step import read_step
from pegwise.core.cad import MAX_BODIES, MAX_CAD_BYTES
from pegwise.core.errors import BadInput
from pegwise.core.files import sha256_of

_WELD_SHARE = 1e-6  # of the body's size: a little over the rounding of 32-bit numbers
_OTHER_FORMATS = (
    b"PK\x03\x04",
    b"\x1f\x8b",
    b"\xd0\xcf\x11\xe0",
    b"%PDF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"glTF",
)


@dataclass(frozen=True)
class CadFile:
    name: str
    bodies: list[Body]
    in_mm: bool
    """The file states its unit, and the bodies have been converted."""

    @property
    def triangles(self) -> int:
        return sum(len(body.mesh.faces) for body in self.bodies)


def fingerprint(path: Path) -> str:
    """Of its content. A file that `read_cad` will refuse at a glance is not read here either."""
    return sha256_of(path) if os.access(path, os.R_OK) and path.stat().st_size <= MAX_CAD_BYTES else ""


def read_cad(path: Path, name: str) -> CadFile:
    """`name` is what messages call the file."""
    try:
        if not path.is_file():
            raise BadInput("there is no such file")
        if path.stat().st_size > MAX_CAD_BYTES:
            raise BadInput(f"a CAD file holds at most {MAX_CAD_BYTES // 10**6} MB. Export a coarser mesh")
        bodies, in_mm = _parse(path)
        bodies = [body for body in bodies if len(body.mesh.faces)]
        if in_mm and 1 < len(bodies) <= MAX_BODIES:
            bodies = [Body(body.name, body.mesh.welded(_weld_size(body.mesh))) for body in bodies]
        elif bodies:
            bodies = _solids(bodies)
        if not (bodies := [body for body in bodies if len(body.mesh.faces)]):
            raise BadInput("it holds no surfaces. Export the part as STL, OBJ or STEP")
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}") from error
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from error
    return CadFile(name, bodies, in_mm)


def _parse(path: Path) -> tuple[list[Body], bool]:
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    start = content[:4096].lstrip()
    if start.startswith(_OTHER_FORMATS):
        raise BadInput("this is not STL, OBJ or STEP. Unpack it, or export the part in one of those")
    if start.startswith(b"version https://git-lfs"):
        raise BadInput("this is a Git LFS pointer, not the part. Fetch the file with `git lfs pull`")
    if b"\0" in content[:4096]:  # many binary files begin with "solid" too
        return read_binary_stl(content), False
    if b"ISO-10303-21" in start:
        return read_step(path, content), True
    if re.search(rb"(?im)(^|\r)\s*facet\s", start):
        return read_text_stl(content), False
    return read_obj(content), False


def _weld_size(mesh: Mesh) -> float:
    return _WELD_SHARE * max(float(np.ptp(mesh.bounds, axis=0).max()), 1e-6)


def _solids(named: list[Body]) -> list[Body]:
    """What hangs together is one body. Exporters name single faces too, so a name only joins surfaces."""
    whole = Mesh.joined([body.mesh for body in named])
    whole, sources = whole.weld(_weld_size(whole))
    if not len(sources):
        return []
    names = np.repeat(np.arange(len(named)), [len(body.mesh.faces) for body in named])[sources]
    shells = whole.shells(names if len(named) > 1 else None)
    firsts = np.sort(np.unique(shells, return_index=True)[1])
    if not 1 < len(firsts) <= MAX_BODIES:
        return [Body(named[0].name, whole)]
    names_apart = len(named) > 1
    return [
        Body(named[names[i]].name if names_apart else "", whole.only(shells == shells[i])) for i in firsts
    ]
