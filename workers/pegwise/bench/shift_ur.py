"""`pegwise bench shift --virtual-ur`: the same shift through ur_rtde and the gripper's port, in real time."""

from pathlib import Path
from typing import Any

from pegwise.bench.shift import Shift, qualify, row
from pegwise.bench.trials import one_thread
from pegwise.bench.ur_rig import JudgedCell, Rig
from pegwise.core.part_setup import PartSetup
from pegwise.core.results import Progress, Report
from pegwise.core.scene import Scene
from pegwise.hardware.robotiq import Gripper
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.teach import teach

_SPEED_MM_S = 25


class VirtualLine(Gripper):
    """The virtual cell changes its piece by itself, and has no bad ones."""

    flaw = None

    def present(self, hole: int) -> None:
        pass


def bench_virtual_shift(scene: Scene, path: Path | None, pieces: int, report: Report) -> dict[str, Any]:
    one_thread()
    with Rig("cb3", path) as rig:
        limits = rig.setup.limits.model_copy(update={"speed_mm_s": _SPEED_MM_S})
        setup, part = rig.setup.model_copy(update={"limits": limits}), PartSetup(**rig.ask("part-setup"))
        with JudgedCell(rig, setup, watched=False) as cell, VirtualLine(setup) as line:
            report(Progress(stage="Teaching, and qualifying on fresh pieces", fraction=0))
            choice = qualify(cell, line, part, teach(cell, METHODS["default"])[0]).choice()
            shift, began_s = Shift(cell, line, pieces, report), cell.time_s
            shift.run(part, [choice])
            return row(shift, scene, "virtual cb3", cell.time_s - began_s)
