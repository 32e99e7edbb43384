"""A PostgreSQL server of a benchmark's or a test's own, on loopback, set up as the deployment page says."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg

from pegwise.core.errors import PegwiseError

START_LIMIT_S = 120
_DEBIAN = Path("/usr/lib/postgresql")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(_DEBIAN.glob("*/bin/initdb"), default=None)
    return None if found is None else Path(found).resolve().parent


class Postgres:
    def __init__(self, folder: Path) -> None:
        """`folder` is new, and any user may pass through those above it."""
        if (programs := postgres_programs()) is None:
            raise PegwiseError("PostgreSQL is not installed. On Debian, install the package postgresql.")
        self._programs, self._folder, self.port = programs, folder, free_port()
        self._secret, self._owner_secret = secrets.token_hex(), secrets.token_hex()
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "secret").write_text(self._secret)
        self._as: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # as which PostgreSQL refuses to run
            self._as |= {"user": "nobody", "extra_groups": []}
            for path in (folder, folder / "secret"):
                shutil.chown(path, "nobody")
        options = "-D data -U postgres --pwfile secret -A scram-sha-256 -E UTF8 --locale C --no-sync"
        subprocess.run([programs / "initdb", *options.split()], check=True, **self._as)
        self.start()
        self._execute(f"CREATE ROLE pegwise LOGIN CREATEROLE PASSWORD '{self._owner_secret}'")

    def new_database(self) -> str:
        """Returns its URL."""
        name = f"plant_{secrets.token_hex(4)}"
        self._execute(f"CREATE DATABASE {name} OWNER pegwise")
        return f"postgresql://pegwise:{self._owner_secret}@127.0.0.1:{self.port}/{name}"

    def start(self) -> None:
        """Returns once it answers. After a kill, it first waits for its old processes to go."""
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c shared_buffers=32MB"
        deadline_s = time.monotonic() + START_LIMIT_S
        while time.monotonic() < deadline_s:
            self.process = subprocess.Popen(
                [self._programs / "postgres", *options.split()],
                stderr=subprocess.DEVNULL,
                process_group=0,
                **self._as,
            )
            while self.process.poll() is None and time.monotonic() < deadline_s:
                with suppress(psycopg.OperationalError):
                    return self._execute("SELECT")
                time.sleep(0.05)
        raise PegwiseError(f"PostgreSQL did not start in {self._folder}.")

    def kill(self) -> None:
        """kill -9 of the server and of each process that it started."""
        pid = self.process.pid
        with suppress(FileNotFoundError):  # it has ended by itself
            self.process.send_signal(signal.SIGSTOP)  # so that it starts no more, and reaps none
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                os.kill(int(child), signal.SIGKILL)
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def _execute(self, statement: str) -> None:
        login = f"host=127.0.0.1 port={self.port} user=postgres password={self._secret} connect_timeout=10"
        with psycopg.connect(login, autocommit=True) as connection:
            connection.execute(statement)
