"""One ZIP file with an installation as it was at one moment, made while it runs or not."""

import hashlib
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel, Field, StringConstraints

from pegwise.core.errors import BadInput
from pegwise.core.files import move_durably
from pegwise.core.protocol import Sha256
from pegwise.core.settings import DataFolder
from pegwise.core.tables import now
from pegwise.migrations.rows import Tally, column_names, last_id, product_tables, read_lines
from pegwise.migrations.upgrade import known_revisions, revision_of, whole_transaction

MANIFEST, FORMAT = "manifest.json", 1
_KEYS = ("cert.pem", "key.pem", "opcua.der", "opcua.key.pem")  # which browsers, workers and PLCs trust
_PATH = (
    rf"^(artifacts/[0-9a-f]{{2}}/[0-9a-f]{{64}}|tls/({'|'.join(map(re.escape, _KEYS))})"
    r"|workers/[\w-]+/outbox/\d+\.(json|file))$"
)


class TableEntry(BaseModel):
    columns: list[str]
    rows: int
    digest: Sha256
    last_id: int


class Manifest(BaseModel):
    format: int = FORMAT
    version: str
    revision: str
    made_at: datetime
    tables: dict[str, TableEntry] = {}
    files: dict[Annotated[str, StringConstraints(pattern=_PATH)], Sha256] = {}
    damaged: list[str] = Field(default=[], description="Files that no longer matched their names: left out")

    def figures(self) -> dict[str, object]:
        rows = {name: entry.rows for name, entry in self.tables.items()}
        counts = {"tables": len(rows), "rows": sum(rows.values()), "files": len(self.files)}
        return {"made_at": self.made_at.isoformat(timespec="seconds"), **counts, "rows_by_table": rows}


def copy_hashing(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(1 << 20):
        digest.update(chunk)
        target.write(chunk)
    return digest.hexdigest()


def _add_file(archive: zipfile.ZipFile, data: DataFolder, path: Path) -> tuple[str, str]:
    name = path.relative_to(data.root).as_posix()
    with path.open("rb") as source, archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        return name, copy_hashing(source, member)  # stored as it is: most are compressed already


def _add_outboxes(archive: zipfile.ZipFile, data: DataFolder) -> Iterator[tuple[str, str]]:
    """Before the tables are read, so that a result which is handed in meanwhile is in one or the other."""
    for letter in sorted(data.root.glob("workers/*/outbox/[0-9]*.json")):
        for path in (letter.with_suffix(".file"), letter):
            with suppress(FileNotFoundError):
                yield _add_file(archive, data, path)


def _write(archive: zipfile.ZipFile, data: DataFolder) -> Manifest:
    waiting = dict(_add_outboxes(archive, data))
    with whole_transaction(data.database_url, writing=False) as connection:
        if (revision := revision_of(connection)) is None or revision not in known_revisions():
            raise BadInput(f"{data.root}: its database is empty, or a newer Pegwise wrote it.")
        manifest = Manifest(version=version("pegwise"), revision=revision, made_at=now(), files=waiting)
        for name, table in product_tables(connection).items():
            tally = Tally()
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                member.writelines(tally.count(read_lines(connection, table)))
            manifest.tables[name] = TableEntry(
                columns=column_names(table),
                rows=tally.rows,
                digest=tally.digest,
                last_id=last_id(connection, table),
            )
    # A file is stored before any row names it, so these are all that the rows need.
    for path in (*filter(Path.exists, (data.tls / name for name in _KEYS)), *data.stored_files()):
        name, sha256 = _add_file(archive, data, path)
        if path.suffix or sha256 == path.name:
            manifest.files[name] = sha256
        else:
            manifest.damaged.append(name)
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def back_up(data: DataFolder, target: Path) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    if target.exists():
        raise BadInput(f"{target}: this exists, and a backup replaces nothing. Give a new name.")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch(0o600)
        with (
            FileLock(data.keeping_lock),
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            manifest = _write(archive, data)
        move_durably(draft, target)
    except OSError as error:
        about = error.filename if error.filename not in (None, str(draft)) else target
        raise BadInput(f"{about}: the backup could not be made ({error.strerror}).") from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return manifest
