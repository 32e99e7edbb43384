"""The product's tables. Only the server writes them; every change needs a migration."""

from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import UUID

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, ForeignKey, Index, MetaData, String, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from pegwise.core.jobs import DemonstratedBy, JobKind, JobState, SkillName
from pegwise.core.protocol import Purpose, TrialFailure


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: UtcTime, dict[str, Any]: JSON}


NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class UserRow(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]


class CellRow(Base):
    __tablename__ = "cells"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    simulated: Mapped[bool]


class WorkerRow(Base):
    __tablename__ = "workers"
    name: Mapped[str] = mapped_column(primary_key=True)
    cell_id: Mapped[str | None] = mapped_column(ForeignKey("cells.id"), unique=True)


class CredentialRow(Base):
    """A sign-in link, a browser's session, an API token or a worker's token. The secret is not stored."""

    __tablename__ = "credentials"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    name: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    worker_name: Mapped[str | None] = mapped_column(ForeignKey("workers.name"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]

    user: Mapped[UserRow | None] = relationship(lazy="joined")
    worker: Mapped[WorkerRow | None] = relationship(lazy="joined")


class PhotoRow(Base):
    __tablename__ = "photos"
    id: Mapped[str] = mapped_column(primary_key=True)  # the normalised photo's hash
    thumbnail: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]


class PartRow(Base):
    __tablename__ = "parts"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    spec: Mapped[dict[str, Any]]
    photo_id: Mapped[str | None] = mapped_column(ForeignKey("photos.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)


class LightingRow(Base):
    __tablename__ = "lightings"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    spec: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = NEVER_REUSE_IDS
    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[UUID] = mapped_column(unique=True)
    kind: Mapped[JobKind] = mapped_column(String)
    skill: Mapped[SkillName] = mapped_column(String)
    state: Mapped[JobState] = mapped_column(String, index=True, default="queued")
    title: Mapped[str]
    request: Mapped[dict[str, Any]]
    seed: Mapped[int]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    cell_id: Mapped[str | None] = mapped_column(ForeignKey("cells.id"))
    part_id: Mapped[int | None] = mapped_column(ForeignKey("parts.id", ondelete="SET NULL"), index=True)
    lighting_id: Mapped[int | None] = mapped_column(ForeignKey("lightings.id", ondelete="SET NULL"))
    recipe_id: Mapped[UUID | None]  # the one that a run uses, or that a teach job made
    demonstrations: Mapped[list[str]] = mapped_column(JSON, default=list)  # recordings that it trains on
    worker_name: Mapped[str | None] = mapped_column(ForeignKey("workers.name"))
    attempt: Mapped[int] = mapped_column(default=0)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    stage: Mapped[str] = mapped_column(default="Waiting for a worker")
    fraction: Mapped[float] = mapped_column(default=0.0)
    time_left_s: Mapped[float | None]
    message: Mapped[str | None]
    trials: Mapped[int] = mapped_column(default=0)
    successes: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]

    user: Mapped[UserRow] = relationship(lazy="joined")
    cell: Mapped[CellRow | None] = relationship(lazy="joined")
    files: Mapped[list["JobFileRow"]] = relationship(lazy="selectin", order_by="JobFileRow.name")


class JobFileRow(Base):
    __tablename__ = "job_files"
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)


class JobLogRow(Base):
    __tablename__ = "job_logs"
    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[UUID] = mapped_column(unique=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), index=True)
    time: Mapped[datetime]
    text: Mapped[str]


class JobPointRow(Base):
    __tablename__ = "job_points"
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    step: Mapped[int] = mapped_column(primary_key=True)
    value: Mapped[float]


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
