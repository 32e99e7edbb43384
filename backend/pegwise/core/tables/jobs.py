"""Jobs, with their files, logs and curves."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, BigInteger, ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.jobs import JobKind, JobState, SkillName
from pegwise.core.tables.accounts import UserRow
from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.cells import CellRow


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
    fingerprint: Mapped[str | None]  # of a real cell's set-up, which cannot change during a job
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
