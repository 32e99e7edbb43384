"""How each cell handles each part in production."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from pegwise.core.tables.base import Base, now


class PartSetupRow(Base):
    __tablename__ = "part_setups"
    cell_id: Mapped[str] = mapped_column(ForeignKey("cells.id"), primary_key=True)
    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id", ondelete="CASCADE"), primary_key=True)
    setup: Mapped[dict[str, Any]]
    changed_at: Mapped[datetime] = mapped_column(default=now)
    loaded: Mapped[bool] = mapped_column(
        default=False
    )  # its first piece passed, and no other part came since
