"""Whether this machine can run Pegwise at all."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files
from importlib.util import find_spec

from pegwise.cli.checks import Finding
from pegwise.core.workers import release

_DRAW = """
from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
with SimCell(Scene(name="Check")) as cell:
    cell.load_piece(0)
    cell.step([None], 0.1)
"""


def _simulator() -> Finding:
    """In a process of its own, since a broken OpenGL driver ends the one that calls it."""
    ended = subprocess.run([sys.executable, "-P", "-c", _DRAW], capture_output=True, text=True)
    if ended.returncode == 0:
        return Finding("simulator", "ok", "It moves a cell and draws its camera")
    last = ended.stderr.strip().rpartition("\n")[2].partition(": ")[2]
    return Finding("simulator", "failed", last or f"It ended with status {ended.returncode}.")


def check() -> Iterator[Finding]:
    from pegwise.jobs.health import cell_devices, gpu_devices, machine_devices

    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    yield Finding("pegwise", "ok", f"{release()} on {system}")
    yield Finding("devices", "ok", ", ".join([*machine_devices(), *cell_devices()]))
    yield Finding("training", "ok", ", ".join(gpu_devices()) or "On the CPU: torch finds no CUDA device")
    yield _simulator()
    if find_spec("rtde_control") is None:
        yield Finding("robot", "warning", "A real arm needs ur_rtde: Linux x86-64, and Python 3.11 or 3.12.")
    else:
        yield Finding("robot", "ok", "ur_rtde is installed")
    if not (files("pegwise.server") / "static" / "index.html").is_file():
        yield Finding("console", "failed", "It is not built. Install a wheel, or run `python3 run.py`.")
