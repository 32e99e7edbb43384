"""Parts and lightings."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from pegwise.core.tables.base import NEVER_REUSE_IDS, Base, now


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
    cad: Mapped[dict[str, Any] | None]  # `PartCad`, if it was imported
    created_at: Mapped[datetime] = mapped_column(default=now)


class LightingRow(Base):
    __tablename__ = "lightings"
    __table_args__ = NEVER_REUSE_IDS
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    spec: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)
