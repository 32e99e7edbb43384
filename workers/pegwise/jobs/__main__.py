"""A worker process. Its settings are the first line of standard input, and it ends when that pipe closes."""

import os
import signal
import sys

from filelock import FileLock

from pegwise.core.logs import start_logging
from pegwise.core.settings import WorkerSettings
from pegwise.jobs.engine import listen
from pegwise.jobs.worker import Worker

COMPUTE_NICENESS = 15
SWITCH_INTERVAL_S = 0.001  # the longest that another thread may keep control or Stop waiting


def main() -> None:
    line = sys.stdin.readline()
    if not line:
        return
    settings = WorkerSettings.model_validate_json(line)
    start_logging(settings.name)
    if settings.cell_id is None:
        os.nice(COMPUTE_NICENESS)
    else:
        sys.setswitchinterval(SWITCH_INTERVAL_S)
    settings.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.folder / "lock"):  # two processes of one name would do one job twice
        (settings.folder / "pid").write_text(str(os.getpid()))
        worker = Worker(settings)
        listen(settings, worker.perform)
        worker.connect()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            sys.stdin.read()
        finally:
            try:
                worker.close()
            finally:
                # The lock is held to the last, and the processes that training started end with this one.
                if os.getpgrp() == os.getpid():
                    os.killpg(0, signal.SIGKILL)
                os._exit(0)


if __name__ == "__main__":
    main()
