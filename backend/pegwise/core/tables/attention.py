"""What calls for a person: alarms, and the webhook that tells of warnings and ended jobs."""

from datetime import datetime
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.jobs import JobRow


class AlarmRow(Base):
    """A cell's job ended early, or has a warning. The alarm is open until someone decides how to go on."""

    __tablename__ = "alarms"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"))
    raised_at: Mapped[datetime] = mapped_column(default=now)
    acknowledged_by: Mapped[str | None]
    closed_at: Mapped[datetime | None] = mapped_column(index=True)
    resolution: Mapped[str | None]
    warning: Mapped[str | None]  # of a job that went on
    warning_id: Mapped[UUID | None]

    job: Mapped[JobRow] = relationship(lazy="joined")


class WebhookRow(Base):
    """There is one row, or none while the webhook is off."""

    __tablename__ = "webhooks"
    id: Mapped[int] = mapped_column(primary_key=True)
    url: Mapped[str]
    secret: Mapped[str]
    last_tried_at: Mapped[datetime | None]
    last_error: Mapped[str | None]


class NoticeRow(Base):
    """A job's warning, or without one its end, that the webhook has yet to be told of."""

    __tablename__ = "notices"
    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"))
    warning: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime] = mapped_column(default=now)

    job: Mapped[JobRow] = relationship(lazy="joined")
