"""A worker's process from start to end, whether the server started it or `pegwise worker` did."""

import os
import signal
import sys

from pegwise.core.logs import start_logging
from pegwise.core.settings import WorkerSettings
from pegwise.jobs.engine import listen
from pegwise.jobs.worker import Worker

SWITCH_INTERVAL_S = 0.001  # the longest that another thread may keep control or Stop waiting


def start_worker(settings: WorkerSettings) -> Worker:
    """The caller holds the folder's lock to the last: two processes of one name would do one job twice.

    SIGTERM raises `KeyboardInterrupt` from here on. The queue's threads end only with `os._exit`.
    """
    start_logging(settings.name)
    if settings.cell_id is None:
        os.nice(settings.niceness)
    else:
        sys.setswitchinterval(SWITCH_INTERVAL_S)
    (settings.folder / "pid").write_text(str(os.getpid()))
    worker = Worker(settings)
    worker.link.start()
    listen(settings, worker.perform)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return worker
