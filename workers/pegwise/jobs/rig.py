"""A cell as a job sees it. Only this file knows that the cell is simulated."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from pegwise.cell.interface import Station
from pegwise.cell.messages import Sink
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.sim.cell import SimCell
from pegwise.training.touch.settings import START


class Rig(Protocol):
    """A station, and whatever brings it pieces."""

    @property
    def cell(self) -> Station: ...

    @property
    def simulated(self) -> bool: ...

    @property
    def time_s(self) -> float:
        """The cell's clock."""

    def present(self, seed: int | Sequence[int], *, seated: bool = False, blocked: bool = False) -> None:
        """Return once there is a piece, with the peg at a start or `seated`, whatever the last one left."""


@dataclass(frozen=True)
class _SimRig:
    cell: SimCell
    simulated: bool = True

    @property
    def time_s(self) -> float:
        return self.cell.time_s

    def present(self, seed: int | Sequence[int], *, seated: bool = False, blocked: bool = False) -> None:
        self.cell.load_piece(seed, seated=seated, blocked=blocked)


@contextmanager
def open_rig(
    scene: Scene, sensors: Sensors, sink: Sink, stop: threading.Event, *, realtime: bool
) -> Iterator[Rig]:
    """The simulated cell is fitted with the `sensors` that the job needs."""
    if sensors.camera == "fixed":
        scene = scene.model_copy(update={"start": START})
    with SimCell(scene, sensors=sensors, sink=sink, realtime=realtime, stop=stop) as cell:
        yield _SimRig(cell)
