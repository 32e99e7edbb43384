"""How a cell handles one part in production. Millimetres and degrees, in the robot's base frame."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pegwise.core.orders import MAX_HOLES, MAX_TRAY_SIDE, Label
from pegwise.core.setup import GripperSetup, Place, Tool, Workspace


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Spot(_Section):
    tip_mm: Place = Field(description="The TCP")
    turn_deg: float | None = Field(
        default=None, ge=-180, le=180, description="Of the tool about z. Empty keeps the recipe's"
    )

    def raised(self, by_mm: float) -> Self:
        x, y, z = self.tip_mm
        return self.model_copy(update={"tip_mm": (x, y, z + by_mm)})


class Tray(_Section):
    """A grid of pegs, given by three of its corners. The pick pose is the first."""

    columns: int = Field(ge=1, le=MAX_TRAY_SIDE)
    rows: int = Field(ge=1, le=MAX_TRAY_SIDE)
    row_end_mm: Place = Field(description="The last peg of the first row")
    column_end_mm: Place = Field(description="The first peg of the last row")


class JamRule(_Section):
    retries: int = Field(default=2, ge=0, le=5, description="Further attempts before a piece is rejected")
    halt_after: int = Field(default=3, ge=1, le=20, description="Rejected pieces in a row")


class PartSetup(_Section):
    tool_name: Label | None = Field(default=None, description="The fingers or tool, for the checklist")
    tool: Tool | None = Field(default=None, description="With its payload. A changeover loads it")
    grip: GripperSetup | None = Field(default=None, description="A changeover loads it")
    pick: Spot = Field(description="Where the fingers close on a peg")
    tray: Tray | None = Field(default=None, description="Without one, a feeder refills the pick pose")
    reject: Spot = Field(description="Where a peg that failed is dropped")
    via: tuple[Spot, ...] = Field(default=(), max_length=16, description="From the pick to the holes")
    holes: tuple[Spot, ...] = Field(
        min_length=1, max_length=MAX_HOLES, description="With the peg's tip at each mouth. Filled in turn"
    )
    clear_mm: float = Field(
        default=40, ge=10, le=300, description="The tool travels this far above the pick and the holes"
    )
    grasp_mm: float = Field(
        default=1.5, ge=0.3, le=2.5, description="How much higher or lower a tip may meet the surface"
    )
    rule: JamRule = JamRule()
    feel_centre: bool = Field(
        default=True, description="Touch the walls of each filled hole, for exact labels. Tuning needs it"
    )
    checklist: tuple[Label, ...] = Field(default=(), max_length=20, description="Further changeover steps")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len({hole.tip_mm for hole in self.holes}) < len(self.holes):
            raise ValueError("two holes have the same place")
        if (tray := self.tray) is not None and (
            (tray.columns > 1 and tray.row_end_mm == self.pick.tip_mm)
            or (tray.rows > 1 and tray.column_end_mm == self.pick.tip_mm)
        ):
            raise ValueError("a far corner of the tray lies on its first peg")
        return self

    @property
    def slots(self) -> int | None:
        return None if self.tray is None else self.tray.columns * self.tray.rows

    def slot(self, index: int) -> Spot:
        """Counted from 0, row by row."""
        if (tray := self.tray) is None:
            return self.pick
        row, column = divmod(index, tray.columns)
        across, down = column / max(tray.columns - 1, 1), row / max(tray.rows - 1, 1)
        corners = zip(self.pick.tip_mm, tray.row_end_mm, tray.column_end_mm, strict=True)
        place = tuple(first + across * (a - first) + down * (b - first) for first, a, b in corners)
        return self.pick.model_copy(update={"tip_mm": place})

    @property
    def corners(self) -> list[Spot]:
        """Of the tray, in order around it."""
        columns, slots = (self.tray.columns, self.slots or 1) if self.tray else (1, 1)
        return [self.slot(index) for index in (0, columns - 1, slots - 1, slots - columns)]

    def outside(self, workspace: Workspace) -> str | None:
        """The first place that the arm could not reach."""
        low = [("The pick pose" if self.tray is None else "The tray", spot) for spot in self.corners]
        low += [(f"Hole {number}", spot) for number, spot in enumerate(self.holes, 1)]
        named = [*low, ("The reject pose", self.reject)]
        named += [(f"The way above {name.lower()}", spot.raised(self.clear_mm)) for name, spot in low]
        named += [(f"Via point {number}", spot) for number, spot in enumerate(self.via, 1)]
        wrong = (name for name, spot in named if not workspace.holds(spot.tip_mm))
        return next((f"{name} lies outside the cell's workspace." for name in wrong), None)


SIMULATED_WORKSPACE = Workspace(low_mm=(390, -60, 10), high_mm=(580, 60, 180))
SIMULATED_SETUP = PartSetup(
    pick=Spot(tip_mm=(500, 0, 60)), reject=Spot(tip_mm=(500, -40, 80)), holes=(Spot(tip_mm=(450, 0, 60)),)
)
"""What suits the simulated cell as it stands."""
