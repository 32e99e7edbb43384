"""Taking a data folder for one process, and tying it to its database."""

from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.settings import DataFolder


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
