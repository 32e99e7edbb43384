"""`pegwise virtual-ur`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer


def virtual_ur(
    host: Annotated[
        str, typer.Option(help="The address to serve on. Each 127.x.y.z can hold one.")
    ] = "127.0.0.1",
    scene: Annotated[Path | None, typer.Option(help="A scene file. Without one, a plain round peg.")] = None,
    model: Annotated[Literal["cb3", "e-series"], typer.Option(help="A CB3 has an FT 300-S.")] = "cb3",
    skill: Annotated[Literal["seam", "touch"], typer.Option(help="Whose sensors the cell has.")] = "seam",
    with_parent: Annotated[
        bool, typer.Option(hidden=True, help="End when the starting process does.")
    ] = False,
) -> None:
    """A UR controller on the wire, backed by the simulator. Prints a set-up for it as one line of JSON."""
    parent = os.getppid()
    from pegwise.core.scene import Scene, load_scene
    from pegwise.core.sensors import SEAM_SENSORS, Sensors

    loaded = load_scene(scene) if scene else Scene(name="Round peg")
    from pegwise.sim.virtual.server import VirtualUr
    from pegwise.sim.virtual.switches import PANEL_PORT

    robot = VirtualUr(loaded, SEAM_SENSORS if skill == "seam" else Sensors.for_touch(1), host, model)

    def announce() -> None:
        print(robot.setup.model_dump_json(), flush=True)
        print(
            f"A virtual {model} is on {host}. Its switches: http://{host}:{PANEL_PORT}/switches",
            file=sys.stderr,
        )

    with suppress(KeyboardInterrupt):
        robot.run(announce, lambda: not with_parent or os.getppid() == parent)
    os._exit(0)  # the cameras' thread may be inside OpenGL, which does not survive the interpreter's exit
