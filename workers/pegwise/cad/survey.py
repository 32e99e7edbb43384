"""An import: from the files as they came to a report, and two assembled meshes in millimetres.

It runs as a process of its own, so that a library's crash ends nothing else and its memory is returned.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import shapely
from pydantic import BaseModel

from pegwise.cad.convex import hole_pieces, peg_pieces
from pegwise.cad.drawn import lightened
from pegwise.cad.fit import Fit, measure
from pegwise.cad.formats import binary_stl
from pegwise.cad.guess import likeliest
from pegwise.cad.mesh import Mesh
from pegwise.cad.pair import Pair, upright
from pegwise.cad.read import CadFile, read_cad
from pegwise.cad.sections import polygons
from pegwise.core.cad import HOLE_FILE, PEG_FILE, REPORT_FILE, CadFigures, ImportReport, MeshChoice
from pegwise.core.errors import BadInput
from pegwise.core.scene import LEAST_DEPTH_MM

LIMIT_S = 600
COMMAND = [sys.executable, "-m", "pegwise.cad.survey"]
_MOST_FACES, _KEPT_FACES = 120_000, 50_000
_BAD_INPUT = 3


class Order(BaseModel):
    files: list[tuple[Path, str]]
    """The peg's and the hole's, or one assembly, each with the name that the user knows it by."""
    choice: MeshChoice
    folder: Path


def survey_apart(order: Order, still_wanted: Callable[[], None] = lambda: None) -> ImportReport:
    """The report and both meshes are also written to the order's folder. `still_wanted` may raise."""
    names, deadline = " and ".join(name for _, name in order.files), time.monotonic() + LIMIT_S
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, order.model_dump_json()], text=True, **pipes) as child:  # type: ignore[call-overload]
        try:
            while child.poll() is None:
                still_wanted()
                if time.monotonic() > deadline:
                    raise BadInput(f"{names}: measuring took over {LIMIT_S} s. Export less detail")
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.2)
        finally:
            child.kill()
        if child.returncode == _BAD_INPUT:
            raise BadInput(child.stdout.read())
    if child.returncode != 0:
        raise BadInput(f"{names}: a geometry library crashed on this part. Export it again, with less detail")
    return ImportReport.model_validate_json((order.folder / REPORT_FILE).read_bytes())


def _kept(mesh: Mesh, fine_mm: float = np.inf) -> Mesh:
    return mesh if len(mesh.faces) <= _MOST_FACES else lightened(mesh, _KEPT_FACES, fine_mm)


def _lighter(pair: Pair) -> Pair:
    """Every later job reads these meshes, so fine ones are thinned, unless that changes the fit."""
    peg, hole = _kept(pair.peg, pair.fit.reach_mm), _kept(pair.hole, pair.fit.reach_mm)
    if peg is not pair.peg or hole is not pair.hole:
        with suppress(BadInput):
            fit = measure(peg, hole)
            if abs(fit.clearance_mm - pair.fit.clearance_mm) < 0.004 and np.abs(fit.origin).max() < 0.02:
                return Pair(peg, hole, fit)
    return pair


def _figures(fit: Fit) -> CadFigures:
    depth_mm, floor_mm = fit.depths_mm(None)
    if depth_mm < LEAST_DEPTH_MM and (depth_mm := LEAST_DEPTH_MM) + 0.1 > fit.deepest_mm:
        raise BadInput(
            f"the peg goes only {floor_mm:.2f} mm into the hole, and {depth_mm + 0.1:g} mm is the least"
        )
    section = fit.peg[fit.mouth] & fit.outline.buffer(0.1)
    rings = shapely.get_rings(polygons(section.simplify(0.03), 0.05))[:200]
    return CadFigures(
        size_mm=round(fit.size_mm, 2),
        clearance_mm=round(fit.clearance_mm, 3),
        floor_mm=round(fit.depths_mm(depth_mm)[1], 2),
        depth_mm=depth_mm,
        lead_in_mm=round(fit.lead_in_mm, 2),
        pieces=len(hole_pieces(fit)) + len(peg_pieces(fit)),
        outline_mm=[shapely.get_coordinates(ring)[:2000].round(2).tolist() for ring in rings],
    )


def _as_drawn(peg_file: CadFile, hole_file: CadFile, choice: MeshChoice) -> tuple[Mesh, Mesh]:
    """To look at while the unit or the bodies are in doubt, at a handy size."""
    first = peg_file.bodies[:1] if peg_file is hole_file else peg_file.bodies
    meshes = [Mesh.joined([body.mesh for body in bodies]) for bodies in (first, hole_file.bodies)]
    matrix = upright(choice.mesh_axis or "-z") * 100 / np.ptp(Mesh.joined(meshes).bounds, axis=0).max()
    return meshes[0].moved(0, matrix), meshes[1].moved(0, matrix)


def survey(order: Order) -> ImportReport:
    """Raises only if a file cannot be read. Any other refusal is in the report, with meshes to look at."""
    files = [read_cad(path, name) for path, name in order.files]
    peg_file, hole_file = files[0], files[-1]
    report = ImportReport(
        peg_bodies=[body.name for body in peg_file.bodies],
        hole_bodies=[body.name for body in hole_file.bodies],
        triangles=sum(file.triangles for file in files),
        unit_stated=all(file.in_mm for file in files),
        choice=order.choice,
        holes=[],
        refusal=None,
        figures=None,
    )
    layout = None
    try:
        layout = likeliest(peg_file, hole_file, order.choice)
        report.choice, report.holes, shown = layout.choice, layout.holes(), (layout.peg, layout.hole)
        shown = layout.placed_peg, layout.hole
        pair = _lighter(layout.pair)
        report.figures, shown = _figures(pair.fit), (pair.peg, pair.hole)
        for hole in report.holes:
            hole.centre_mm = tuple((hole.centre_mm - layout.pair.fit.origin).tolist())
    except BadInput as error:
        report.refusal = f"{str(error)[0].upper()}{str(error)[1:]}."
        peg, hole_mesh = _as_drawn(peg_file, hole_file, order.choice) if layout is None else shown
        shown = _kept(peg), _kept(hole_mesh)
    for name, mesh in zip((PEG_FILE, HOLE_FILE), shown, strict=True):
        (order.folder / name).write_bytes(binary_stl(mesh))
    (order.folder / REPORT_FILE).write_text(report.model_dump_json())
    return report


if __name__ == "__main__":
    import threading

    # Standard input closes when the worker dies, and nobody would read the result.
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    try:
        survey(Order.model_validate_json(sys.argv[1]))
    except BadInput as refusal:
        print(f"{refusal}.", end="")
        sys.exit(_BAD_INPUT)
