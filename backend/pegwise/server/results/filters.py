"""Which trials a request is about. One filter reads trials and tallies, so the two always agree."""

from datetime import date
from typing import Any, Self, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import ColumnElement, Select, false, func, select
from sqlalchemy.orm import Session

from pegwise.core.jobs import RowId, SkillName
from pegwise.core.orders import Label
from pegwise.core.protocol import Purpose
from pegwise.core.tables.outcomes import Outcome, TallyRow, TrialRow, first_hour
from pegwise.server.recipes import CellId

Statement = TypeVar("Statement", bound=Select[*tuple[Any, ...]])
_EQUAL = ("simulated", "cell_id", "part_id", "lighting_id", "skill", "recipe_id")


class Scope(BaseModel):
    cell_id: CellId | None = None
    part_id: RowId | None = None
    lighting_id: RowId | None = None
    skill: SkillName | None = None
    recipe_id: UUID | None = None
    since: date | None = Field(default=None, description="The first day, in the server's time zone")
    until: date | None = Field(default=None, description="The last day")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("The first day should not be after the last")
        return self

    def on(self, table: type[TrialRow] | type[TallyRow]) -> list[ColumnElement[bool]]:
        where = [
            getattr(table, name) == value for name, value in self if name in _EQUAL and value is not None
        ]
        if self.since is not None:
            where.append(table.hour >= first_hour(self.since))
        if self.until is not None:
            where.append(table.hour < first_hour(self.until) + 24)
        return where


class ResultFilter(Scope):
    simulated: bool = Field(default=True, description="Simulated cells or real ones, never both")


class SeriesFilter(ResultFilter):
    """One part under one lighting by one skill: the most that is ever summed into one figure."""

    part_id: RowId
    lighting_id: RowId
    skill: SkillName


class TrialFilter(Scope):
    simulated: bool | None = None
    job_id: UUID | None = None
    purpose: Purpose | None = None
    success: bool | None = None
    outcome: Outcome | None = None
    piece_serial: Label | None = None
    lot: Label | None = None
    work_order: Label | None = None

    def narrow(self, session: Session, query: Statement, before: int | None = None) -> Statement:
        exact = {"job_id", "purpose", "success", "piece_serial", "lot", "work_order"}
        equal = self.model_dump(include=exact, exclude_none=True)
        query = query.where(*self.on(TrialRow), *(getattr(TrialRow, key) == equal[key] for key in equal))
        tallied = self.on(TallyRow)
        if self.outcome is not None:
            tallied.append(TallyRow.outcome == self.outcome)
            query = query.where(TrialRow.success == (self.outcome == "seated"))
            query = query if self.outcome == "seated" else query.where(TrialRow.failure == self.outcome)
        if self.purpose != "production":
            return query if before is None else query.where(TrialRow.serial < before)
        # The tallies know where such trials lie, which spares a walk through all that came after them.
        span = select(func.min(TallyRow.first_serial), func.max(TallyRow.last_serial)).where(*tallied)
        first, last = session.execute(span).one()
        if first is None:
            return query.where(false())
        return query.where(TrialRow.serial.between(first, last if before is None else min(last, before - 1)))
