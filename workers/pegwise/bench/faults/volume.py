"""A disk that can be filled: a tmpfs, mounted where only the benchmark's own processes see it."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SIZE_BYTES = 4_000_000_000
"""Above the free space that Pegwise asks for. Only what is stored takes memory."""
_MARGIN_BYTES = 32_000_000
_INSIDE = "PEGWISE_BENCH_APART"


def set_apart() -> bool:
    """Start this command again with mounts and process ids of its own, and say whether it has them.

    It can then signal no process but those that it starts, and they and its volumes end with it.
    """
    if _INSIDE in os.environ:
        return True
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = ["unshare", *as_user, "--mount", "--pid", "--mount-proc", "--kill-child"]
    if shutil.which("unshare") and subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
        os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: "1"})
    return False


class Volume:
    def __init__(self, path: Path) -> None:
        self._path, self._filler = path, path / "filler"
        self._mount(f"size={SIZE_BYTES},mode=700")

    def fill(self) -> None:
        self._mount(f"remount,size={shutil.disk_usage(self._path).used + _MARGIN_BYTES}")
        with suppress(OSError), self._filler.open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))

    def free(self) -> None:
        self._filler.unlink(missing_ok=True)
        self._mount(f"remount,size={SIZE_BYTES}")

    def close(self) -> None:
        subprocess.run(["umount", "--lazy", self._path], check=True)

    def _mount(self, options: str) -> None:
        subprocess.run(["mount", "--no-mtab", "-t", "tmpfs", "-o", options, "tmpfs", self._path], check=True)
