"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from pegwise.core.errors import BadInput

NETWORK_LIMITS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 5000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}
"""So that a PostgreSQL that has gone silent is an error within seconds, and holds no thread for minutes."""


def postgres_url(text: str) -> str:
    """A user's address of a PostgreSQL database, with its driver named."""
    advice = "Write the database as postgresql://USER:PASSWORD@HOST:PORT/NAME."
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise BadInput(advice) from None  # the text may hold a password
    if url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise BadInput(advice)
    if "@" in (url.host or ""):
        raise BadInput(f"{advice} An @ in the password is written %40.")
    return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)


def is_sqlite(url: str) -> bool:
    return url.startswith("sqlite")


def shown(url: str) -> str:
    """The database as messages name it, without its password."""
    parts = make_url(url)
    if is_sqlite(url):
        return str(parts.database)
    return parts.set(drivername="postgresql", query={}).render_as_string()


def cause_of(error: DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def unusable(url: str, error: DBAPIError) -> BadInput:
    return BadInput(f"{shown(url)}: this database cannot be opened ({cause_of(error)}).")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A worker forgets a result once it is acknowledged, so a commit must outlast a power cut: FULL.
    for setting in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {setting}")


class Database:
    def __init__(self, url: str) -> None:
        if is_sqlite(url):
            self.engine = create_engine(url, pool_size=10, max_overflow=40)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                url, pool_size=10, max_overflow=30, pool_pre_ping=True, connect_args=NETWORK_LIMITS
            )
        self.lost = threading.Event()
        """Set while the server finds that it fails."""
        self._writing = threading.Lock()

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction at a time. There is one server, so what it checks holds until it commits."""
        with self._writing, Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session
