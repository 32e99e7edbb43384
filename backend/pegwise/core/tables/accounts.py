"""People, and what they and workers sign in with."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now
from pegwise.core.tables.cells import WorkerRow


class UserRow(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]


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
