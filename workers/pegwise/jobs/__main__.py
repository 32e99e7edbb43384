"""One of the server's own workers. Its settings are the first line of standard input.

An empty line ends it. If the pipe closes without one, the server has died.
"""

import os
import signal
import sys

from filelock import FileLock

from pegwise.core.settings import WorkerSettings
from pegwise.jobs.process import start_worker


def main() -> None:
    line = sys.stdin.readline().strip()
    if not line:
        return
    settings = WorkerSettings.model_validate_json(line)
    settings.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.folder / "lock"):
        worker, asked = start_worker(settings), True
        try:
            asked = bool(sys.stdin.readline())
        finally:
            try:
                worker.close(at_once=asked)
            finally:
                # The processes that training started end with this one.
                if os.getpgrp() == os.getpid():
                    os.killpg(0, signal.SIGKILL)
                os._exit(0)


if __name__ == "__main__":
    main()
