"""What jobs leave behind: recipes, trials with their tallies and notes, and demonstrations."""

from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, String, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.jobs import DemonstratedBy, SkillName
from pegwise.core.protocol import Purpose, TrialFailure
from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.cells import CellRow

Outcome = Literal["seated", TrialFailure]
_RECORDED = text("recording IS NOT NULL")
_SERIES = ("part_id", "lighting_id", "skill", "simulated", "purpose")


def _where_given(column: str) -> Index:
    given = text(f"{column} IS NOT NULL")
    return Index(f"ix_trials_{column}", column, sqlite_where=given, postgresql_where=given)


def first_hour(day: date) -> int:
    return 24 * day.toordinal()


def local_hour(time: datetime) -> int:
    """Hours since the year 1 on the server's wall clock, so that a day of results is the plant's day."""
    local = time.astimezone()
    return first_hour(local.date()) + local.hour


class RecipeRow(Base):
    __tablename__ = "recipes"
    id: Mapped[UUID] = mapped_column(primary_key=True)
    job_id: Mapped[UUID | None] = mapped_column(ForeignKey("jobs.id"))  # None if it was imported
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"))
    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id"), index=True)
    lighting_id: Mapped[int] = mapped_column(ForeignKey("lightings.id"), index=True)
    skill: Mapped[SkillName] = mapped_column(String)
    method: Mapped[str]
    version: Mapped[int]
    status: Mapped[str]
    parent_id: Mapped[UUID | None] = mapped_column(ForeignKey("recipes.id"))
    sha256: Mapped[str]
    card: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    report: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    origin: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # of an imported one
    baseline: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # from fresh pieces
    release: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # by, at, baseline
    created_at: Mapped[datetime] = mapped_column(default=now)

    cell: Mapped[CellRow] = relationship(lazy="joined")


class RecipeInUseRow(Base):
    __tablename__ = "recipes_in_use"
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"), primary_key=True)
    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id"), primary_key=True)
    lighting_id: Mapped[int] = mapped_column(ForeignKey("lightings.id"), primary_key=True)
    skill: Mapped[str] = mapped_column(primary_key=True)
    recipe_id: Mapped[UUID] = mapped_column(ForeignKey("recipes.id"), unique=True)
    since: Mapped[datetime]


class RecipeMoveRow(Base):
    """Each time that a pointer moved."""

    __tablename__ = "recipe_moves"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    recipe_id: Mapped[UUID] = mapped_column(ForeignKey("recipes.id"), index=True)
    time: Mapped[datetime]
    by: Mapped[str | None]  # None where a proof moved it


class TrialRow(Base):
    """`success` and `failure` are the verdict that stands. A correction puts the first in `first_outcome`."""

    __tablename__ = "trials"
    __table_args__ = (
        Index("ix_trials_place", "part_id", "lighting_id", "serial"),
        Index("ix_trials_series", *_SERIES, "serial"),
        Index("ix_trials_verdict", *_SERIES, "success", "serial"),
        Index("ix_trials_recipe", "recipe_id", "purpose", "serial"),
        Index("ix_trials_recorded", "recording", sqlite_where=_RECORDED, postgresql_where=_RECORDED),
        *map(_where_given, ("piece_serial", "lot", "work_order")),
        NEVER_REUSE_IDS,
    )
    serial: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[UUID] = mapped_column(unique=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), index=True)
    number: Mapped[int]
    skill: Mapped[SkillName] = mapped_column(String)
    purpose: Mapped[Purpose] = mapped_column(String)
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"))
    simulated: Mapped[bool]
    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id"))
    lighting_id: Mapped[int] = mapped_column(ForeignKey("lightings.id"))
    recipe_id: Mapped[UUID] = mapped_column(ForeignKey("recipes.id"))
    started_at: Mapped[datetime]
    hour: Mapped[int] = mapped_column(
        default=lambda row: local_hour(row.get_current_parameters()["started_at"])
    )
    success: Mapped[bool]
    claimed: Mapped[bool]
    failure: Mapped[TrialFailure | None] = mapped_column(String)
    cycle_s: Mapped[float]
    peak_force_n: Mapped[float]
    depth_mm: Mapped[float | None]
    start_offset_mm: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    recording: Mapped[str | None]
    recording_bytes: Mapped[int | None] = mapped_column(BigInteger)  # stays when retention drops the file
    first_outcome: Mapped[Outcome | None] = mapped_column(String)
    piece_serial: Mapped[str | None]
    lot: Mapped[str | None]
    work_order: Mapped[str | None]
    attempt: Mapped[int | None]
    evidence: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))

    @property
    def outcome(self) -> Outcome:
        return self.failure or "seated"


class TallyRow(Base):
    """The production trials of one recipe in one hour with one outcome. `core.tallies` keeps it in step."""

    __tablename__ = "tallies"
    __table_args__ = (
        # Covers the sums, in the order in which they are grouped.
        Index(
            "ix_tallies_sums",
            *("simulated", "part_id", "lighting_id", "skill", "outcome", "hour", "recipe_id", "cell_id"),
            *("trials", "claimed", "cycle_s", "force_n", "peak_force_n", "first_serial", "last_serial"),
        ),
    )
    recipe_id: Mapped[UUID] = mapped_column(ForeignKey("recipes.id"), primary_key=True)
    hour: Mapped[int] = mapped_column(primary_key=True)
    outcome: Mapped[Outcome] = mapped_column(String, primary_key=True)
    simulated: Mapped[bool]
    cell_id: Mapped[str]
    part_id: Mapped[int]
    lighting_id: Mapped[int]
    skill: Mapped[SkillName] = mapped_column(String)
    trials: Mapped[int]
    claimed: Mapped[int]
    cycle_s: Mapped[float]  # the sum
    force_n: Mapped[float]  # the sum of the trials' peaks
    peak_force_n: Mapped[float]
    first_serial: Mapped[int]
    last_serial: Mapped[int]


class TrialNoteRow(Base):
    """Never changed or deleted. One with an outcome corrected the verdict."""

    __tablename__ = "trial_notes"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    trial_serial: Mapped[int] = mapped_column(ForeignKey("trials.serial"), index=True)
    time: Mapped[datetime] = mapped_column(default=now)
    by: Mapped[str]
    text: Mapped[str]
    outcome: Mapped[Outcome | None] = mapped_column(String)


class RetentionRow(Base):
    """At most one row. Without it the default holds."""

    __tablename__ = "retention"
    id: Mapped[int] = mapped_column(primary_key=True)
    limit_gb: Mapped[float]


class DemonstrationRow(Base):
    __tablename__ = "demonstrations"
    __table_args__ = (Index("ix_demonstrations_place", "part_id", "lighting_id", "serial"), NEVER_REUSE_IDS)
    serial: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[UUID] = mapped_column(unique=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), index=True)
    number: Mapped[int]
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"))
    simulated: Mapped[bool]
    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id"))
    lighting_id: Mapped[int] = mapped_column(ForeignKey("lightings.id"))
    by: Mapped[DemonstratedBy] = mapped_column(String)
    sensors: Mapped[dict[str, Any]]
    started_at: Mapped[datetime]
    duration_s: Mapped[float]
    sideways_mm: Mapped[float | None]
    start_offset_mm: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    recording: Mapped[str]
    kept: Mapped[bool] = mapped_column(default=True)
