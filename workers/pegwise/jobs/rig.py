"""A cell as a job sees it. Only the rigs know whether it is simulated."""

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
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.training.touch.settings import START

Seed = int | Sequence[int]


class Rig(Protocol):
    """A station, and whatever brings it pieces."""

    @property
    def cell(self) -> Station: ...

    @property
    def simulated(self) -> bool: ...

    @property
    def time_s(self) -> float:
        """The cell's clock."""

    def seat(self, seed: Seed, fault: str | None = None) -> None:
        """Return once there is a piece with its peg seated, whatever the last one left, or refuse."""

    def present(self, seed: Seed, recipe: Recipe | TouchRecipe, fault: str | None = None) -> None:
        """The same, with the peg at a drawn start."""

    def rest(self) -> None:
        """After a job's last insertion: leave the cell fit for the next job."""


@dataclass(frozen=True)
class _SimRig:
    cell: SimCell
    simulated: bool = True

    @property
    def time_s(self) -> float:
        return self.cell.time_s

    def seat(self, seed: Seed, fault: str | None = None) -> None:
        self.cell.load_piece(seed, seated=fault != "unseated", blocked=fault == "blocked")

    def present(self, seed: Seed, recipe: Recipe | TouchRecipe, fault: str | None = None) -> None:
        self.cell.load_piece(seed, blocked=fault == "blocked")

    def rest(self) -> None:
        """The next job gets a new cell."""


@contextmanager
def simulated_rig(
    scene: Scene, sensors: Sensors, sink: Sink, stop: threading.Event, *, realtime: bool
) -> Iterator[Rig]:
    """The simulated cell is fitted with the `sensors` that the job needs."""
    if sensors.camera == "fixed":
        scene = scene.model_copy(update={"start": START})
    with SimCell(scene, sensors=sensors, sink=sink, realtime=realtime, stop=stop) as cell:
        yield _SimRig(cell)
