"""The likeliest axis and hole, for a person to confirm. A scene file guesses neither."""

from functools import cache
from typing import get_args

from pegwise.cad.fit import MOST_CLEARANCE_MM, Interference, NotAssembled
from pegwise.cad.pair import Layout, upright
from pegwise.cad.placing import Stack, best_seat, find_sites, spare_mm
from pegwise.cad.read import CadFile
from pegwise.core.cad import Axis, MeshChoice
from pegwise.core.errors import BadInput

_AXES: tuple[Axis, ...] = get_args(Axis)
_HOLES_TRIED = 3


def likeliest(peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> Layout:
    """The first in which the parts fit, or else the one whose refusal says the most."""
    axes = [choice.mesh_axis] if choice.mesh_axis else list(_AXES)

    def layout(**changes: object) -> Layout:
        return Layout(peg_file, hole_file, choice.model_copy(update=changes))

    first = layout(peg_axis=None, hole_number=None)
    if choice.hole_number is None and choice.peg_axis is None:
        telling = None
        for axis in axes:
            tried = None
            try:
                tried = first if axis == axes[0] else layout(mesh_axis=axis, mesh_unit=first.choice.mesh_unit)
                tried.pair  # noqa: B018
                return tried
            except NotAssembled:
                pass
            except BadInput as error:
                telling = telling or tried
                if isinstance(error, Interference):
                    break
        if telling is not None:
            return telling
    placed = _placement(first, axes, choice) or {"hole_number": choice.hole_number or (choice.peg_axis and 1)}
    return layout(mesh_unit=first.choice.mesh_unit, **placed) if any(placed.values()) else first


def _placement(first: Layout, axes: list[Axis], choice: MeshChoice) -> dict[str, object] | None:
    back = upright(axes[0]).T

    @cache
    def peg(axis: Axis) -> Stack:
        return Stack(first.peg.moved(0, upright(axis) @ back), peg=True)

    for axis in axes:
        hole = Stack(first.hole.moved(0, upright(axis) @ back), peg=False)
        for peg_axis in [choice.peg_axis] if choice.peg_axis else sorted(_AXES, key=lambda a: a != axis):
            tip = peg(peg_axis)
            sites = dict(enumerate(find_sites(hole, tip), 1))
            spares = sorted(
                (spare, number)
                for number, site in sites.items()
                for wall in site
                if 0 < (spare := round(spare_mm(tip, wall), 3)) <= MOST_CLEARANCE_MM
                and choice.hole_number in (None, number)
            )
            for _, number in spares[:_HOLES_TRIED]:
                if (seat := best_seat(tip, hole, sites[number])) and seat.gap_mm > 0:
                    return {"mesh_axis": axis, "peg_axis": peg_axis, "hole_number": number}
    return None
