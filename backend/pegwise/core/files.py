"""Files that survive a crash or a power cut whole, or not at all."""

import hashlib
import os
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from pydantic import StringConstraints

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def move_durably(source: Path, target: Path) -> None:
    """Rename within one file system, and return once both the bytes and the new name are on disk."""
    with source.open("r+b") as file:
        os.fsync(file.fileno())
    source.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_durably(target: Path, content: bytes, *, private: bool = False) -> None:
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch(0o600 if private else 0o666)
        draft.write_bytes(content)
        move_durably(draft, target)
    finally:
        draft.unlink(missing_ok=True)
