"""What `pegwise doctor` looks at."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pegwise.core.settings import MIN_FREE_BYTES

LOW_DISK_BYTES = 10 * MIN_FREE_BYTES
_NETWORK_FILE_SYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "fuse.sshfs", "9p")


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def _file_system(folder: Path) -> str:
    device = folder.stat().st_dev
    mounts = (line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines())
    mine = (fields for fields in mounts if fields[2] == f"{os.major(device)}:{os.minor(device)}")
    return next((fields[fields.index("-") + 1] for fields in mine), "")


def check_folder(folder: Path) -> Iterator[Finding]:
    if not os.access(folder, os.W_OK):
        yield Finding("folder", "failed", f"This user cannot write {folder}.")
    elif (kind := _file_system(folder)) in _NETWORK_FILE_SYSTEMS:
        yield Finding("folder", "failed", f"{folder} is on {kind}. Move it to a local disk.")
    elif folder.stat().st_mode & 0o077:
        yield Finding("folder", "warning", f"Other users can open {folder}. Run chmod 700 on it.")
    else:
        yield Finding("folder", "ok", str(folder))
    free = shutil.disk_usage(folder).free
    if free < LOW_DISK_BYTES:
        advice = f"{free / 1e9:.1f} GB is free, and below {MIN_FREE_BYTES / 1e9} GB no job starts."
        yield Finding("disk", "failed" if free < MIN_FREE_BYTES else "warning", advice)
    else:
        yield Finding("disk", "ok", f"{free / 1e9:.0f} GB free")


def check_outbox(worker: Path) -> Finding:
    name, outbox = f"outbox of {worker.name}", worker / "outbox"
    if refused := len(list(outbox.glob("refused/*"))):
        return Finding(name, "warning", f"The server did not take {refused} results: {outbox / 'refused'}")
    waiting = len(list(outbox.glob("*.json")))
    return Finding(name, "ok", f"{waiting} waiting to be handed in")
