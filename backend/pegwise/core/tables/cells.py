"""Cells, and the workers that serve them."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from pegwise.core.tables.base import Base


class CellRow(Base):
    __tablename__ = "cells"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    simulated: Mapped[bool]


class WorkerRow(Base):
    __tablename__ = "workers"
    name: Mapped[str] = mapped_column(primary_key=True)
    cell_id: Mapped[str | None] = mapped_column(ForeignKey("cells.id"), unique=True)
