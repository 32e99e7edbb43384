"""Keeps the server's own workers running."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from pegwise.core.settings import WorkerSettings

STOP_TIMEOUT_S = 8.0
STEADY_S = 30.0
MAX_PAUSE_S = 30.0

log = logging.getLogger(__name__)


class Supervisor:
    """One worker process, started again whenever it ends. It ends with this process, however that ends."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._process = self._spawn()  # now, so that it imports while the server does

    def start(self, settings: WorkerSettings) -> None:
        self._thread = threading.Thread(target=self._keep_running, args=(settings,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            self._send(b"")
            self._close_pipe()
        try:
            self._process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
        if self._thread is not None:
            self._thread.join()

    @staticmethod
    def _spawn() -> subprocess.Popen[bytes]:
        # A process group of its own keeps Ctrl+C away, and lets its children be ended with it.
        # -P keeps files in the user's working folder from being imported.
        command = [sys.executable, "-P", "-m", "pegwise.jobs"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, bufsize=0, process_group=0)

    def _send(self, line: bytes) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError, ValueError):  # it has ended, or been told to
            self._process.stdin.write(line + b"\n")

    def _close_pipe(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def _keep_running(self, settings: WorkerSettings) -> None:
        pause_s = 0.0
        while True:
            began_s = time.monotonic()
            self._send(settings.model_dump_json().encode())
            status = self._process.wait()
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            if self._stopping.is_set():
                return
            log.warning("The worker %s ended with status %d. Starting it again.", settings.name, status)
            pause_s = 0.0 if time.monotonic() - began_s > STEADY_S else min(2 * pause_s + 0.1, MAX_PAUSE_S)
            self._stopping.wait(pause_s)
            with self._lock:
                if self._stopping.is_set():
                    return
                self._close_pipe()
                self._process = self._spawn()
