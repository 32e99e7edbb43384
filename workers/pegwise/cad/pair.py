"""From files and a person's choices to a measured pair. Millimetres; the peg is pushed along -z."""

from dataclasses import dataclass

import numpy as np

from pegwise.cad.fit import LEAST_SIZE_MM, MOST_SIZE_MM, Fit, measure
from pegwise.cad.mesh import Floats, Mesh
from pegwise.cad.read import CadFile
from pegwise.core.cad import UNIT_MM, Axis, MeshChoice, Unit
from pegwise.core.errors import BadInput

_USUAL_UNITS: tuple[Unit, ...] = ("mm", "m", "in")


@dataclass(frozen=True, eq=False)
class Pair:
    peg: Mesh  # assembled, in the frame of the hole's mouth
    hole: Mesh
    fit: Fit
    choice: MeshChoice
    """As it was made, with whatever was left open filled in."""


def upright(axis: Axis) -> Floats:
    """The rotation that points `axis` along -z."""
    up = np.eye(3)["xyz".index(axis[1])] * (1 if axis[0] == "-" else -1)
    across = np.eye(3)[1 if axis[1] == "x" else 0]
    return np.array([across, np.cross(up, across), up])


def _body(file: CadFile, number: int | None) -> Mesh:
    if number is None:
        return Mesh.joined([body.mesh for body in file.bodies])
    if number > len(file.bodies):
        raise BadInput(f"there is no body {number}: {file.name} holds {len(file.bodies)}")
    return file.bodies[number - 1].mesh


def _unit(peg: Mesh, hole: Mesh, stated: Unit | None) -> Unit:
    inside = peg.vertices[peg.vertices[:, 2] < hole.bounds[1, 2]]
    span = min(
        float(np.ptp(v[:, :2], axis=0).max())
        for v in (inside if len(inside) > 2 else peg.vertices, hole.vertices)
    )
    likely = [unit for unit in _USUAL_UNITS if LEAST_SIZE_MM <= span * UNIT_MM[unit] <= MOST_SIZE_MM]
    if stated is None and len(likely) == 1:
        return likely[0]
    if stated is not None and LEAST_SIZE_MM <= span * UNIT_MM[stated] <= 3 * MOST_SIZE_MM:
        return stated
    sizes = ", ".join(f"{span * UNIT_MM[unit]:.4g} mm if the unit is {unit}" for unit in _USUAL_UNITS)
    raise BadInput(f"the unit is doubtful: the mating end measures {sizes}. Set mesh_unit")


def assemble(peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> Pair:
    turn = upright(choice.mesh_axis or "-z")
    peg, hole = (
        _body(peg_file, choice.peg_body).moved(0, turn),
        _body(hole_file, choice.hole_body).moved(0, turn),
    )
    scale = UNIT_MM[_unit(peg, hole, choice.mesh_unit)] * np.eye(3)
    peg, hole = peg.moved(0, scale), hole.moved(0, scale)
    fit = measure(peg, hole)
    return Pair(peg.moved(-fit.origin), hole.moved(-fit.origin), fit, choice)
