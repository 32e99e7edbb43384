"""Making a new installation from a backup. Nothing is kept until all of it has been checked."""

import json
import os
import re
import shutil
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy import Connection, Table, inspect, select
from sqlalchemy.exc import DataError, IntegrityError

from pegwise.core.database import cause_of, shown
from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.protocol import Halt
from pegwise.core.settings import MIN_FREE_BYTES, DataFolder
from pegwise.core.tables import WorkerRow, now
from pegwise.migrations import rows
from pegwise.migrations.backup import FORMAT, MANIFEST, Manifest, TableEntry, copy_hashing
from pegwise.migrations.upgrade import known_revisions, migrate, whole_transaction

MAX_MANIFEST_BYTES, MAX_ROW_BYTES = 1_000_000_000, 100_000_000
_STAGING = ".restoring"
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    NotImplementedError,
    RuntimeError,
)


class _Damaged(Exception):
    pass


def restore(source: Path, data: DataFolder, postgres: str | None) -> Manifest:
    """The caller has the folder's lock."""
    if used := sorted({path.name for path in data.root.iterdir()} - {"lock", "lost+found", _STAGING}):
        raise BadInput(
            f"{data.root}: this holds {used[0]}, and a restore replaces nothing. Give a new --data."
        )
    staging = DataFolder(data.root / _STAGING)
    shutil.rmtree(staging.root, ignore_errors=True)  # of a restore that was killed
    staging.root.mkdir()
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _read_manifest(archive, source)
            if postgres is not None:
                write_durably(staging.database_address, postgres.encode(), private=True)
            _unpack(archive, manifest, staging)
        # Whatever names the database goes last: until then, the folder is no installation.
        last = (staging.database, staging.database_address)
        for path in sorted(staging.root.iterdir(), key=lambda path: path in last):
            path.rename(data.root / path.name)
    except (*_UNREADABLE, _Damaged) as error:
        cause = "its list of contents cannot be read" if isinstance(error, ValidationError) else error
        raise BadInput(
            f"{source}: this backup is damaged, or is none ({cause}). Nothing was restored."
        ) from error
    except OSError as error:
        raise BadInput(f"{error.filename or source}: {error.strerror}. Nothing was restored.") from error
    finally:
        shutil.rmtree(staging.root, ignore_errors=True)
    return manifest


def _read_manifest(archive: zipfile.ZipFile, source: Path) -> Manifest:
    with archive.open(MANIFEST) as member:
        found = json.loads(member.read(MAX_MANIFEST_BYTES))
    if isinstance(found, dict) and (found["format"] != FORMAT or found["revision"] not in known_revisions()):
        raise BadInput(f"{source}: a newer Pegwise made this backup. Upgrade Pegwise to restore it.")
    return Manifest.model_validate(found)


def _unpack(archive: zipfile.ZipFile, manifest: Manifest, into: DataFolder) -> None:
    needed = sum(member.file_size for member in archive.infolist()) + MIN_FREE_BYTES
    if needed > shutil.disk_usage(into.root).free:
        raise BadInput(f"{into.root.parent}: this backup needs {needed / 1e9:.1f} GB of free disk here.")
    with whole_transaction(into.database_url, writing=True) as connection:
        if inspect(connection).get_table_names():
            raise BadInput(f"{shown(into.database_url)}: this has tables, and a restore replaces nothing.")
        for name, sha256 in manifest.files.items():
            (path := into.root / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            with archive.open(name) as member, path.open("wb") as file:
                if copy_hashing(member, file) != sha256:
                    raise _Damaged(f"{name} does not match its hash")
                file.flush()
                os.fsync(file.fileno())
        migrate(connection, manifest.revision)
        tables = rows.product_tables(connection)
        if {name: rows.column_names(table) for name, table in tables.items()} != {
            name: entry.columns for name, entry in manifest.tables.items()
        }:
            raise _Damaged("its tables are not those of its revision")
        try:
            with rows.keys_checked_last(connection, tables.values()):
                for name, table in tables.items():
                    _load(connection, table, _lines(archive, name), manifest.tables[name])
        except (DataError, IntegrityError) as error:
            raise _Damaged(cause_of(error)) from error
        migrate(connection)
        _halt_cells(connection, into)


def _lines(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(f"tables/{name}.jsonl") as member:
        yield from iter(partial(member.readline, MAX_ROW_BYTES), b"")


def _load(connection: Connection, table: Table, lines: Iterator[bytes], entry: TableEntry) -> None:
    given, written, stored = rows.Tally(), rows.Tally(), rows.Tally()
    rows.write_lines(connection, table, written.count(rows.storable(connection, given.count(lines))))
    if (given.rows, given.digest) != (entry.rows, entry.digest):
        raise _Damaged(f"the rows of {table.name} do not match their count and hash")
    deque(stored.count(rows.read_lines(connection, table)), maxlen=0)
    if stored.digest != written.digest:
        raise _Damaged(f"the rows of {table.name} read back differently")
    if entry.last_id:
        rows.set_last_id(connection, table, entry.last_id)


def _halt_cells(connection: Connection, data: DataFolder) -> None:
    """Nobody knows what has happened in a cell since. A worker on another machine keeps its own halt."""
    halt = Halt(cause="stop", reason="Restored from a backup.", since=now())
    for name in connection.scalars(select(WorkerRow.name).where(WorkerRow.cell_id.is_not(None))):
        if not re.fullmatch(r"[\w-]+", name):
            raise _Damaged("a worker's name is no folder's")
        data.worker(name).mkdir(parents=True, exist_ok=True)
        write_durably(data.worker(name) / "halt.json", halt.model_dump_json().encode())
