"""People, what they and workers sign in with, and what they did."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.cells import WorkerRow

Role = Literal["viewer", "operator", "engineer", "admin"]
"""Each may do all that the ones before it may."""


class UserRow(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role] = mapped_column(String)
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False, server_default=false())


class CredentialRow(Base):
    """A link, an invitation, a session, an API token or a worker's token. The secret is not stored."""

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


class AuditRow(Base):
    """Holds names as they were, and no keys, so that it outlasts whatever it speaks of."""

    __tablename__ = "audit"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    time: Mapped[datetime] = mapped_column(default=now)
    user: Mapped[str] = mapped_column(index=True)
    via: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str] = mapped_column(default="")
    details: Mapped[str] = mapped_column(default="")
    refusal: Mapped[str | None]
