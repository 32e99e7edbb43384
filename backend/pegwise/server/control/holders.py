"""Who controls each cell. A first command takes a free cell, so a person who works alone never notices."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.tables import JobRow, UserRow, now
from pegwise.server.cells.hub import Hub
from pegwise.server.problems import Refusal

LAPSE = timedelta(minutes=5)


@dataclass(frozen=True)
class Holder:
    user_id: int
    name: str
    commanded_at: datetime

    @property
    def refusal(self) -> str:
        return f"{self.name} has control of this cell. Ask them to hand it over, or take it over."


class Holders:
    def __init__(self) -> None:
        self._held: dict[str, Holder] = {}
        self._lock = threading.RLock()

    def current(self, session: Session, hub: Hub, cell_id: str) -> Holder | None:
        """Control lapses once the cell has stood idle. Never in a halt: its holder may have a hand in it."""
        holder, link = self._held.get(cell_id), hub.cells.get(cell_id)
        if holder is None or link is None:
            return None
        if now() - holder.commanded_at < LAPSE or link.halt is not None or link.jogger is not None:
            return holder
        ends = select(JobRow.ended_at).filter_by(cell_id=cell_id).order_by(JobRow.number.desc())
        last = session.execute(ends.limit(1)).first()
        if last is not None and (last.ended_at is None or now() - last.ended_at < LAPSE):
            return holder
        with self._lock:
            if self._held.get(cell_id) is holder:
                del self._held[cell_id]
            return self._held.get(cell_id)

    def claim(self, hub: Hub, cell_id: str, user: UserRow) -> bool:
        """Keep control, or take a free cell, and say whether it was free. Ask `current` first."""
        with self._lock:
            holder = self._held.get(cell_id)
            if holder is not None and holder.user_id != user.id:
                raise Refusal(409, holder.refusal)
            self.take(hub, cell_id, user)
            return holder is None

    @contextmanager
    def command(self, hub: Hub, cell_id: str, user: UserRow) -> Iterator[None]:
        """A command that fails takes nothing."""
        was_free = self.claim(hub, cell_id, user)
        try:
            yield
        except Exception:
            if was_free:
                self.release(hub, cell_id, user.id)
            raise

    def take(self, hub: Hub, cell_id: str, user: UserRow) -> None:
        if cell_id not in hub.cells:
            return
        with self._lock:
            before = self._held.get(cell_id)
            self._held[cell_id] = Holder(user.id, user.name, now())
            if before is None or before.user_id != user.id:
                self._pass_on(hub, cell_id)

    def release(self, hub: Hub, cell_id: str, user_id: int) -> None:
        with self._lock:
            if cell_id in self._held and self._held[cell_id].user_id == user_id:
                del self._held[cell_id]
                self._pass_on(hub, cell_id)

    def release_all(self, hub: Hub, user_id: int) -> None:
        for cell_id in list(self._held):
            self.release(hub, cell_id, user_id)

    @staticmethod
    def _pass_on(hub: Hub, cell_id: str) -> None:
        if (link := hub.cells.get(cell_id)) is not None and link.jogger is not None:
            link.jogger.dismissed = True
        hub.announce_change()
