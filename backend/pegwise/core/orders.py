"""What production is asked for, and the labels that follow a piece into its trials."""

import re
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]
Mode = Literal["produce", "qualify", "first_piece"]

QUALIFYING_PIECES = 10
MAX_HOLES, MAX_TRAY_SIDE = 64, 50
_COUNTER = re.compile(r"([0-9]+)[^0-9]*$")


class Order(BaseModel):
    """One piece to make."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    piece_serial: Label | None = None
    lot: Label | None = None
    work_order: Label | None = None


class Production(BaseModel):
    """Turns a run into the production cycle, with a fresh peg for each piece."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    mode: Mode = Field(
        default="produce",
        description="`first_piece` is a changeover. `qualify` tries one recipe on fresh pieces",
    )
    checklist_done: bool = Field(default=False, description="A person has been through the changeover's list")
    source: Literal["count", "line", "robot"] = Field(
        default="count",
        description="Each piece follows the last, or waits for the line or the robot's own program",
    )
    recipe_id: UUID | None = Field(default=None, description="To qualify: another than the one in use")
    first_serial: Label | None = Field(default=None, description="Its last number counts up with each piece")
    lot: Label | None = None
    work_order: Label | None = None
    first_slot: int = Field(default=1, ge=1, le=MAX_TRAY_SIDE**2, description="The tray's first full slot")
    first_hole: int = Field(default=1, ge=1, le=MAX_HOLES, description="The first hole that is still empty")
    bad_share: float = Field(default=0, ge=0, le=1, description="Of a simulated cell's pieces")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.recipe_id is not None and self.mode != "qualify":
            raise ValueError("Leave out recipe_id, except to qualify")
        if self.checklist_done != (self.mode == "first_piece"):
            raise ValueError("A changeover, and nothing else, needs checklist_done")
        if self.source != "count" and self.mode != "produce":
            raise ValueError("Leave out source, except to produce")
        if self.source == "line" and self.first_serial is not None:
            raise ValueError("Leave out first_serial, since each request brings its own")
        if self.first_serial is not None:
            if not _COUNTER.search(self.first_serial):
                raise ValueError("The first serial needs a number that can count up, as in A-0001")
            if len(self.serial(100_000) or "") > 64:
                raise ValueError("The first serial leaves its number no room to grow within 64 characters")
        return self

    def serial(self, done: int) -> str | None:
        """Of the piece that follows `done` others. Leading zeros stay."""
        if (first := self.first_serial) is None or (found := _COUNTER.search(first)) is None:
            return None
        return f"{first[: found.start(1)]}{int(found[1]) + done:0{len(found[1])}}{first[found.end(1) :]}"

    def order(self, done: int) -> Order:
        return Order(piece_serial=self.serial(done), lot=self.lot, work_order=self.work_order)
