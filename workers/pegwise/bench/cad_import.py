"""`pegwise bench import`: the time and memory that an import job's own process takes."""

import resource
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import trimesh

from pegwise.cad.survey import Order, survey_apart
from pegwise.core.cad import MeshChoice

CLEARANCE_MM = 0.1
_ARC = np.linspace(0, np.pi / 2, 12)
_PEG = [(0, -10), *zip(3 + np.sin(_ARC), -9 - np.cos(_ARC), strict=True), (4, 0), (7, 0), (7, 12), (0, 12)]
_BORE = 4 + CLEARANCE_MM / 2
_HOLE = [
    (0, -16),
    (20, -16),
    (20, -6),
    (12, -3),
    (12, 0),
    (_BORE + 1, 0),
    (_BORE, -1),
    (_BORE, -11),
    (0, -13),
]


def turned(profile: Sequence[tuple[float, float]], triangles: int) -> trimesh.Trimesh:
    """A solid of revolution from (radius, z) in mm, meshed evenly with at least about so many triangles."""
    rings, corners = int((triangles / 8) ** 0.5), np.array(profile)
    step = np.hypot(*np.diff(corners, axis=0).T).sum() / rings
    lines = [np.linspace(a, b, int(np.hypot(*(b - a)) / step) + 1, False) for a, b in pairwise(corners)]
    points = np.vstack([*lines, corners[-1]])
    return trimesh.creation.revolve(points, sections=triangles // (2 * len(points) - 4) + 1, process=False)


def bench_import(counts: Sequence[int], suffix: str) -> Iterator[dict[str, Any]]:
    """A headed pin with a rounded tip in a countersunk boss. The pin has a tenth of the count."""
    for count in sorted(counts):  # the peak of memory is that of all children so far
        with TemporaryDirectory() as folder:
            files = [(Path(folder, f"{name}.{suffix}"), name) for name in ("pin", "boss")]
            for (path, _), profile, share in zip(files, (_PEG, _HOLE), (0.1, 0.9), strict=True):
                turned(profile, int(share * count)).export(path)
            before, began_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            report = survey_apart(Order(files=files, choice=MeshChoice(), folder=Path(folder)))
            wall_s, after = time.perf_counter() - began_s, resource.getrusage(resource.RUSAGE_CHILDREN)
        yield {
            "triangles": report.triangles,
            "format": suffix,
            "import_s": round(wall_s, 1),
            "cpu_s": round(sum(after[:2]) - sum(before[:2]), 1),
            "peak_mb": after.ru_maxrss // 1024,
            "clearance_mm": report.figures and report.figures.clearance_mm,
            "true_clearance_mm": CLEARANCE_MM,
            "refused": report.refusal,
        }
