"""STEP, meshed by Open CASCADE in a process of its own, so that a crash or a hang there ends nothing else."""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pegwise.cad.formats import check_count, check_numbers
from pegwise.cad.mesh import Body, Mesh
from pegwise.core.errors import BadInput

LIMIT_S = 120
_MEMORY_BYTES = 4 * 2**30
_CHORD_MM, _ANGLE_RAD = 0.002, 0.15
COMMAND = [sys.executable, "-m", __name__]


def read_step(path: Path, content: bytes) -> list[Body]:
    """In millimetres, each body where the assembly places it."""
    if b"END-ISO-10303-21" not in content[-4096:]:
        raise BadInput("it is cut short: its last line, END-ISO-10303-21, is missing. Export it again")
    with TemporaryDirectory() as folder:
        meshed = Path(folder, "meshed.glb")
        try:
            done = subprocess.run([*COMMAND, path, meshed], capture_output=True, timeout=LIMIT_S)
        except subprocess.TimeoutExpired:
            raise BadInput(f"meshing it took over {LIMIT_S} s. Export only the two mating parts") from None
        if done.returncode != 0 or not meshed.exists():
            what = "crashed on it" if done.returncode < 0 else "could not read it"
            raise BadInput(f"the STEP library {what}. It may be damaged: export it again, or as STL")
        if b"Unresolved Reference" in done.stdout or b"Incorrect Syntax" in done.stdout:
            raise BadInput("it is damaged: some of its entities are missing or unreadable. Export it again")
        return _bodies(meshed)


def _bodies(meshed: Path) -> list[Body]:
    import trimesh

    scene, bodies = trimesh.load_scene(meshed, process=False, skip_materials=True), []
    placed = [(str(node), *scene.graph[node]) for node in scene.graph.nodes_geometry]
    solids = [entry for entry in placed if isinstance(scene.geometry[entry[2]], trimesh.Trimesh)]
    check_count(sum(len(scene.geometry[name].faces) for _, _, name in solids))
    for _, pose_m, name in solids:
        solid = scene.geometry[name]
        mesh = Mesh(np.array(solid.vertices), np.array(solid.faces))
        bodies.append(Body(str(name)[:80], mesh.moved(1000 * pose_m[:3, 3], 1000 * pose_m[:3, :3])))
        check_numbers(bodies[-1].mesh.vertices)
    return bodies


if __name__ == "__main__":
    import cascadio

    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (LIMIT_S, LIMIT_S))  # in case the parent is killed
    sys.exit(cascadio.step_to_glb(sys.argv[1], sys.argv[2], _CHORD_MM, _ANGLE_RAD, use_parallel=False))
