"""Bringing a data folder's database up to this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine
from sqlalchemy.exc import DatabaseError

from pegwise.core.errors import BadInput
from pegwise.core.queue import create_queue_tables
from pegwise.core.settings import DataFolder
from pegwise.core.tables import Base


def is_product_table(name: str | None, kind: str, _: object) -> bool:
    """The job queue keeps its tables in the same database, and migrates them itself."""
    return kind != "table" or name in Base.metadata.tables


def upgrade(data: DataFolder) -> None:
    """All migrations are one transaction: a failure or a crash leaves the database as it was."""
    config = Config()
    config.set_main_option("script_location", "pegwise.migrations:")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    engine = create_engine(data.database_url)
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # Python's sqlite3 begins none for DDL
            if not known.issuperset(MigrationContext.configure(connection).get_current_heads()):
                raise BadInput(f"{data.database}: a newer Pegwise wrote this. Upgrade Pegwise to open it.")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except DatabaseError as error:
        raise BadInput(f"{data.database}: this database cannot be opened ({error.orig}).") from error
    finally:
        engine.dispose()
    create_queue_tables(data.database_url)
