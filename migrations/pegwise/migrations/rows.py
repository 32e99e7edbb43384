"""A database's rows as lines of JSON, the same from SQLite and from PostgreSQL.

Tables are read from the database itself, so this holds for every table and every revision.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from itertools import islice
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.schema import AddConstraint, DropConstraint

from pegwise.migrations.upgrade import is_product_table

BATCH = 2000


class Tally:
    """A count of lines, and a hash of them that does not depend on their order."""

    def __init__(self) -> None:
        self.rows, self._sum = 0, 0

    def count(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for line in lines:
            self.rows += 1
            self._sum += int.from_bytes(hashlib.sha256(line).digest())
            yield line

    @property
    def digest(self) -> str:
        return f"{self._sum % 2**256:064x}"


def product_tables(connection: sa.Connection) -> dict[str, sa.Table]:
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: is_product_table(name, "table", None))
    return dict(sorted(found.tables.items()))


def column_names(table: sa.Table) -> list[str]:
    return sorted(table.columns.keys())


def _plain(value: UUID | date) -> str:
    """As SQLite stores it, which PostgreSQL reads too."""
    if isinstance(value, datetime):
        return value.isoformat(" ", "microseconds")
    return value.hex if isinstance(value, UUID) else value.isoformat()


_ENCODE = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


def read_lines(connection: sa.Connection, table: sa.Table) -> Iterator[bytes]:
    """A JSON column stays text, so that its null is not taken for SQL's."""
    columns = (table.c[name] for name in column_names(table))
    query = sa.select(*(sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in columns))
    for row in connection.execute(query.order_by(*table.primary_key).execution_options(yield_per=BATCH)):
        yield _ENCODE(tuple(row)).encode() + b"\n"


def storable(connection: sa.Connection, lines: Iterable[bytes]) -> Iterator[bytes]:
    """SQLite takes a NUL character in a text, and PostgreSQL does not. There it becomes U+FFFD."""
    for line in lines:
        if b"\\u0000" in line and connection.dialect.name != "sqlite":
            row = [v.replace("\0", "\ufffd") if isinstance(v, str) else v for v in json.loads(line)]
            line = _ENCODE(row).encode() + b"\n"
        yield line


def write_lines(connection: sa.Connection, table: sa.Table, lines: Iterator[bytes]) -> None:
    """In place of the rows that it has."""
    names = column_names(table)
    untyped = sa.table(table.name, *map(sa.column, names))
    connection.execute(table.delete())
    while batch := [dict(zip(names, json.loads(line), strict=True)) for line in islice(lines, BATCH)]:
        connection.execute(untyped.insert(), batch)


@contextmanager
def keys_checked_last(connection: sa.Connection, tables: Iterable[sa.Table]) -> Iterator[None]:
    """So that rows can come in any order."""
    if connection.dialect.name == "sqlite":
        yield
        if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise ValueError(f"a row of {broken[0]} names one of {broken[2]} that is not there")
        return
    keys = [key for table in tables for key in table.foreign_key_constraints]
    for key in keys:
        connection.execute(DropConstraint(key))
    yield
    for key in keys:
        connection.execute(AddConstraint(key))


def _sequence(connection: sa.Connection, table: sa.Table) -> str | None:
    if (column := table.autoincrement_column) is None:
        return None
    name: str | None = connection.scalar(sa.func.pg_get_serial_sequence(table.name, column.name).select())
    return name


def last_id(connection: sa.Connection, table: sa.Table) -> int:
    """The highest that the table has given out, also to a row since deleted. 0 if it gives none."""
    if connection.dialect.name != "sqlite":
        name = _sequence(connection, table)
        return int((name and connection.scalar(sa.func.pg_sequence_last_value(name).select())) or 0)
    column = table.autoincrement_column
    kept = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = :t"), {"t": table.name})
    return int(kept or (column is not None and connection.scalar(sa.func.max(column).select())) or 0)


def set_last_id(connection: sa.Connection, table: sa.Table, value: int) -> None:
    if connection.dialect.name == "sqlite":
        counters = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
        connection.execute(counters.delete().filter_by(name=table.name))
        connection.execute(counters.insert().values(name=table.name, seq=value))
    elif (name := _sequence(connection, table)) is not None:
        connection.execute(sa.func.setval(name, value).select())
