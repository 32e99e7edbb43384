"""The line's requests, and the OPC UA server's settings."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.line import Outcome
from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.jobs import JobRow


class RequestRow(Base):
    """Stored before the cell hears of it, and never sent again."""

    __tablename__ = "requests"
    __table_args__ = (UniqueConstraint("cell_id", "request_id"), NEVER_REUSE_IDS)
    ticket: Mapped[int] = mapped_column(primary_key=True)
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"))
    request_id: Mapped[str]
    job_id: Mapped[UUID] = mapped_column(ForeignKey("jobs.id"), index=True)
    labels: Mapped[dict[str, Any]]
    asked_at: Mapped[datetime] = mapped_column(default=now)
    outcome: Mapped[Outcome | None] = mapped_column(String)
    attempts: Mapped[int | None]

    job: Mapped[JobRow] = relationship(lazy="joined")


class PlcRow(Base):
    """At most one row. Without it nothing listens."""

    __tablename__ = "plc"
    id: Mapped[int] = mapped_column(primary_key=True)
    host: Mapped[str]
    port: Mapped[int]
