"""From files and a person's choices to a measured pair. Millimetres; the peg is pushed along -z."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pegwise.cad.fit import LEAST_SIZE_MM, MOST_SIZE_MM, Fit, NotAssembled, across, measure
from pegwise.cad.mesh import Floats, Mesh
from pegwise.cad.placing import Stack, Wall, best_seat, find_sites, seated
from pegwise.cad.read import CadFile
from pegwise.core.cad import UNIT_MM, Axis, Hole, MeshChoice, Unit
from pegwise.core.errors import BadInput

_USUAL_UNITS: tuple[Unit, ...] = ("mm", "m", "in")
_LISTED = 12


@dataclass(frozen=True, eq=False)
class Pair:
    peg: Mesh  # assembled, in the frame of the hole's mouth
    hole: Mesh
    fit: Fit


def upright(axis: Axis) -> Floats:
    """The rotation that points `axis` along -z."""
    up = np.eye(3)["xyz".index(axis[1])] * (1 if axis[0] == "-" else -1)
    first = np.eye(3)[1 if axis[1] == "x" else 0]
    return np.array([first, np.cross(up, first), up])


def _listed(entries: list[str]) -> str:
    more = [f"and {len(entries) - _LISTED} more"] if len(entries) > _LISTED else []
    return "; ".join([f"{number}: {entry}" for number, entry in enumerate(entries[:_LISTED], 1)] + more)


def with_bodies(peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> MeshChoice:
    """Of an assembly's two bodies, the smaller is taken for the peg."""
    for file, number in ((peg_file, choice.peg_body), (hole_file, choice.hole_body)):
        if number is not None and number > len(file.bodies):
            raise BadInput(f"there is no body {number}: {file.name} holds {len(file.bodies)}")
    if peg_file is not hole_file:
        return choice
    bodies = peg_file.bodies
    if len(bodies) == 1:
        raise BadInput("it holds one body, and an assembly needs two. Give the peg and the hole a file each")
    if choice.peg_body is not None and choice.peg_body == choice.hole_body:
        raise BadInput("the peg and the hole cannot be the same body")
    if choice.peg_body is not None:
        return choice
    if len(bodies) > 2:
        named = _listed([body.name or "unnamed" for body in bodies])
        raise BadInput(f"it holds {len(bodies)} bodies ({named}). Say which is the peg (peg_body)")
    smaller = int(np.argmin([np.ptp(body.mesh.bounds, axis=0).prod() for body in bodies]))
    return choice.model_copy(update={"peg_body": 3 - choice.hole_body if choice.hole_body else 1 + smaller})


def _joined(file: CadFile, only: int | None, without: int | None = None) -> Mesh:
    numbered = enumerate(file.bodies, 1)
    return Mesh.joined([body.mesh for n, body in numbered if only in (None, n) and n != without])


def _unit(meshes: list[Mesh], stated: Unit | None) -> Unit:
    """`meshes` are those whose files state no unit, the peg first."""
    points = [mesh.vertices for mesh in meshes]
    if len(meshes) == 2 and len(inside := points[0][points[0][:, 2] < meshes[1].bounds[1, 2]]) > 2:
        points[0] = inside
    span = min(float(np.ptp(vertices[:, :2], axis=0).max()) for vertices in points)
    likely = [unit for unit in _USUAL_UNITS if LEAST_SIZE_MM <= span * UNIT_MM[unit] <= MOST_SIZE_MM]
    if stated is None and len(likely) == 1:
        return likely[0]
    if stated is not None and LEAST_SIZE_MM <= span * UNIT_MM[stated] <= 3 * MOST_SIZE_MM:
        return stated
    if stated is not None and not likely and span * UNIT_MM[stated] > MOST_SIZE_MM:
        return stated  # a large part may yet have a small peg, which measuring will show
    sizes = ", ".join(f"{span * UNIT_MM[unit]:.4g} mm if it is {unit}" for unit in _USUAL_UNITS)
    raise BadInput(f"the unit is doubtful: the parts mate over {sizes}. Choose the unit (mesh_unit)")


class Layout:
    """The two parts upright and in millimetres, where their files have them."""

    def __init__(self, peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> None:
        choice = with_bodies(peg_file, hole_file, choice)
        axis = choice.mesh_axis or "-z"
        if choice.peg_axis is not None and choice.hole_number is None:
            raise BadInput("peg_axis turns a peg that is put into a hole, so it needs hole_number")
        peg = _joined(peg_file, choice.peg_body).moved(0, upright(choice.peg_axis or axis))
        others = choice.peg_body if peg_file is hole_file else None
        hole = _joined(hole_file, choice.hole_body, others).moved(0, upright(axis))
        unknown = [mesh for mesh, file in ((peg, peg_file), (hole, hole_file)) if not file.in_mm]
        unit = _unit(unknown, choice.mesh_unit) if unknown else None
        scale = np.eye(3) * UNIT_MM[unit or "mm"]
        self.peg, self.hole = (mesh.moved(0, scale) if mesh in unknown else mesh for mesh in (peg, hole))
        self.choice = choice.model_copy(update={"mesh_axis": axis, "mesh_unit": unit})
        """With whatever was left open filled in."""

    @cached_property
    def stacks(self) -> tuple[Stack, Stack]:
        return Stack(self.peg, peg=True), Stack(self.hole, peg=False)

    @cached_property
    def sites(self) -> list[list[Wall]]:
        return find_sites(self.stacks[1], self.stacks[0])

    def holes(self) -> list[Hole]:
        return [
            Hole(
                centre_mm=(
                    site[0].outline.centroid.x,
                    site[0].outline.centroid.y,
                    max(w.top_mm for w in site),
                ),
                size_mm=round(across(site[0].outline), 2),
                post=site[0].post,
            )
            for site in self.sites
        ]

    def holes_in_words(self) -> str:
        told = [f"{h.size_mm:g} mm at x {h.centre_mm[0]:.1f}, y {h.centre_mm[1]:.1f}" for h in self.holes()]
        return f"Its holes along {self.choice.mesh_axis} are {_listed(told)}" if told else ""

    @cached_property
    def placed_peg(self) -> Mesh:
        if (number := self.choice.hole_number) is None:
            return self.peg
        if number > len(self.sites):
            found = self.holes_in_words() or f"None opens along {self.choice.mesh_axis}. Check the axis"
            raise BadInput(f"there is no hole {number}. {found}")
        if (seat := best_seat(*self.stacks, self.sites[number - 1])) is None:
            raise BadInput("the peg's tip has no closed outline. Check which way it points (peg_axis)")
        return seated(*self.stacks, seat)

    @cached_property
    def pair(self) -> Pair:
        fit = measure(self.placed_peg, self.hole)
        return Pair(self.placed_peg.moved(-fit.origin), self.hole.moved(-fit.origin), fit)


def assemble(peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> Pair:
    """For a scene file: nothing is guessed that could be wrong, and a refusal lists the holes."""
    layout = Layout(peg_file, hole_file, choice)
    try:
        return layout.pair
    except NotAssembled as error:
        if choice.hole_number is None and (holes := layout.holes_in_words()):
            raise BadInput(f"{error}. Or have the peg put into a hole, with hole_number. {holes}") from error
        raise
