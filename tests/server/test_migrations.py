import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from pegwise.core.database import Database
from pegwise.core.errors import BadInput
from pegwise.core.settings import DataFolder
from pegwise.core.tables import Base
from pegwise.migrations.upgrade import is_product_table, migrate, upgrade, whole_transaction


def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path):
    data = DataFolder(tmp_path)
    upgrade(data)
    upgrade(data)
    with Database(data.database_url).engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_product_table})
        assert compare_metadata(context, Base.metadata) == []
        assert connection.exec_driver_sql("SELECT count(*) FROM lightings").scalar() == 5


def test_a_notice_that_waits_outlasts_the_upgrade(tmp_path):
    data, job_id = DataFolder(tmp_path), "ab" * 16
    with whole_transaction(data.database_url, writing=True) as connection:
        migrate(connection, "imported_parts")
        connection.exec_driver_sql(f"INSERT INTO notices VALUES ('{job_id}', 2, '2027-01-01 06:00:00')")
    upgrade(data)
    with closing(sqlite3.connect(data.database)) as database:
        kept = database.execute("SELECT id, job_id, warning, attempts, due_at FROM notices").fetchall()
    assert kept == [(job_id, job_id, None, 2, "2027-01-01 06:00:00")]


def test_a_failed_migration_changes_nothing(tmp_path):
    data = DataFolder(tmp_path)
    with closing(sqlite3.connect(data.database)) as database:
        database.execute("CREATE TABLE trials (x)")
        with pytest.raises(BadInput, match="trials already exists"):
            upgrade(data)
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("trials",)]


def test_a_newer_or_damaged_database_is_refused(tmp_path):
    data = DataFolder(tmp_path)
    with closing(sqlite3.connect(data.database)) as database:
        database.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9')"
        )
    with pytest.raises(BadInput, match="a newer Pegwise"):
        upgrade(data)
    data.database.write_bytes(b"not a database" * 100)
    with pytest.raises(BadInput, match="cannot be opened"):
        upgrade(data)
