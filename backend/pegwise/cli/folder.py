"""Taking a data folder for one process, and tying it to its database."""

from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.settings import DataFolder

SERVER_LOCK = 0x706567  # any number that DBOS does not use


def own_folder(stack: ExitStack, root: Path, taken: str) -> None:
    """`taken` says what it means that another process has it."""
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(FileLock(root / "lock", blocking=False))
    except Timeout as error:
        raise BadInput(f"{root}: {taken}") from error
    except OSError as error:
        raise BadInput(f"{root}: this cannot be the data folder ({error.strerror}).") from error


def use_postgres(data: DataFolder, url: str) -> None:
    """Rows name files in the folder, so neither may be paired with a stranger."""
    from pegwise.core.database import shown
    from pegwise.migrations.upgrade import revision_of, whole_transaction

    if data.database.exists():
        raise BadInput(
            f"{data.root}: this installation is on SQLite. To move it, run `pegwise backup`, "
            "then `pegwise restore` with --database and a new --data."
        )
    with whole_transaction(url, writing=False) as connection:
        used = revision_of(connection) is not None
    if used and not data.database_address.exists():
        raise BadInput(f"{shown(url)}: this database belongs to another data folder. Give that as --data.")
    if not used and data.address.exists():
        raise BadInput(f"{shown(url)}: this database is empty, so it is not that of {data.root}.")
    write_durably(data.database_address, url.encode(), private=True)


def own_database(stack: ExitStack, data: DataFolder) -> None:
    """The folder's lock cannot keep a copy of the folder from serving the same PostgreSQL database."""
    from sqlalchemy import NullPool, create_engine, func
    from sqlalchemy.exc import DBAPIError

    from pegwise.core.database import NETWORK_LIMITS, is_sqlite, shown, unusable

    if is_sqlite(url := data.database_url):
        return
    try:
        engine = create_engine(
            url, poolclass=NullPool, isolation_level="AUTOCOMMIT", connect_args=NETWORK_LIMITS
        )
        holder = engine.connect()
        stack.callback(holder.invalidate)
        for setting in ("idle = 10", "interval = 5", "count = 3"):  # so that a dead machine soon lets go
            holder.exec_driver_sql(f"SET tcp_keepalives_{setting}")
        if not holder.scalar(func.pg_try_advisory_lock(SERVER_LOCK).select()):
            raise BadInput(f"{shown(url)}: another Pegwise is serving this database.")
    except DBAPIError as error:
        raise unusable(url, error) from error
