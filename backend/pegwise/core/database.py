"""Connections and transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import create_engine, event
from sqlalchemy.orm import Session


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A worker forgets a result once it is acknowledged, so a commit must outlast a power cut: FULL.
    for setting in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {setting}")


class Database:
    def __init__(self, url: str) -> None:
        self.engine = create_engine(url, pool_size=10, max_overflow=40)
        if self.engine.dialect.name == "sqlite":
            event.listen(self.engine, "connect", _configure_sqlite)
        self._writing = threading.Lock()

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction at a time. There is one server, so what it checks holds until it commits."""
        with self._writing, Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session
