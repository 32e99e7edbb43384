"""Cells, and the workers that serve them."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, true
from sqlalchemy.orm import Mapped, mapped_column

from pegwise.core.tables.base import Base


class CellRow(Base):
    __tablename__ = "cells"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    simulated: Mapped[bool]
    setup: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # a real cell's
    preflight: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # its newest
    gels_changed_at: Mapped[datetime | None]


class WorkerRow(Base):
    __tablename__ = "workers"
    name: Mapped[str] = mapped_column(primary_key=True)
    cell_id: Mapped[str | None] = mapped_column(ForeignKey("cells.id"), unique=True)
    local: Mapped[bool] = mapped_column(default=True, server_default=true())  # the server runs it itself
