"""What jobs leave behind: recipes, trials and demonstrations."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.jobs import DemonstratedBy, SkillName
from pegwise.core.protocol import Purpose, TrialFailure
from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.cells import CellRow


class RecipeRow(Base):
    __tablename__ = "recipes"
    id: Mapped[UUID] = mapped_column(primary_key=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"))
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


class TrialRow(Base):
    __tablename__ = "trials"
    __table_args__ = (
        # Covers the results matrix, which then reads no table row.
        Index(
            "ix_trials_results",
            *("simulated", "purpose", "part_id", "lighting_id", "skill", "success", "failure", "claimed"),
            *("cycle_s", "peak_force_n"),
        ),
        Index("ix_trials_place", "part_id", "lighting_id", "serial"),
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
    recipe_id: Mapped[UUID] = mapped_column(ForeignKey("recipes.id"), index=True)
    started_at: Mapped[datetime]
    success: Mapped[bool]
    claimed: Mapped[bool]
    failure: Mapped[TrialFailure | None] = mapped_column(String)
    cycle_s: Mapped[float]
    peak_force_n: Mapped[float]
    depth_mm: Mapped[float | None]
    start_offset_mm: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    recording: Mapped[str | None]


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
    recording: Mapped[str]
    kept: Mapped[bool] = mapped_column(default=True)
