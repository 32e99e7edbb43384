"""Bringing a data folder's database up to this release."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DatabaseError

from pegwise.core.database import NETWORK_LIMITS, is_sqlite, shown, unusable
from pegwise.core.errors import BadInput
from pegwise.core.queue import create_queue_tables
from pegwise.core.settings import DataFolder
from pegwise.core.tables import Base


def is_product_table(name: str | None, kind: str, _: object) -> bool:
    """The job queue keeps its tables in the same database, and migrates them itself."""
    return kind != "table" or name in Base.metadata.tables


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "pegwise.migrations:")
    return config


def known_revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def revision_of(connection: Connection) -> str | None:
    """None for a database that Pegwise has never used."""
    return MigrationContext.configure(connection).get_current_revision()


@contextmanager
def whole_transaction(url: str, *, writing: bool) -> Iterator[Connection]:
    """It covers changes of tables too, and reads one moment. SQLite checks no foreign key in it."""
    options = {"isolation_level": "REPEATABLE READ", "connect_args": NETWORK_LIMITS}
    engine = create_engine(url, **{} if is_sqlite(url) else options)
    try:
        with engine.begin() as connection:
            if is_sqlite(url):
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                # Python's sqlite3 begins none for DDL or for reading.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection
    except DatabaseError as error:
        raise unusable(url, error) from error
    finally:
        engine.dispose()


def migrate(connection: Connection, revision: str = "head") -> None:
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def upgrade(data: DataFolder) -> None:
    """All migrations are one transaction: a failure or a crash leaves the database as it was."""
    url = data.database_url
    with whole_transaction(url, writing=True) as connection:
        if revision_of(connection) not in (None, *known_revisions()):
            raise BadInput(f"{shown(url)}: a newer Pegwise wrote this. Upgrade Pegwise to open it.")
        migrate(connection)
    create_queue_tables(url)
