"""The gripper of a production job's cell, and whatever brings it pieces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pegwise.cell.interface import Hand
from pegwise.core.part_setup import PartSetup
from pegwise.hardware.robotiq import Gripper
from pegwise.jobs.motion import Motion
from pegwise.sim.cell import SimCell
from pegwise.sim.line import SimLine


@contextmanager
def open_line(
    motion: Motion, setup: PartSetup, bad_share: float
) -> Iterator[tuple[Hand, Callable[[int], None]]]:
    """The hand, and what is told which hole comes next. A real line changes its pieces by itself."""
    assignment = motion.task.assignment
    if isinstance(motion.cell, SimCell):
        line = SimLine(motion.cell, setup, [assignment.seed], bad_share).at_rest()
        yield line, line.present
    else:
        assert assignment.setup is not None
        with Gripper(assignment.setup, motion.latch.stop) as gripper:
            gripper.check()
            yield gripper, lambda _: None
