"""A worker's process from start to end, whether the server started it or `pegwise worker` did."""

import logging
import os
import signal
import sys

from sqlalchemy.exc import DBAPIError

from pegwise.core.database import unusable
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
    try:
        listen(settings, worker.perform)
    except DBAPIError as error:
        logging.getLogger(__name__).error("%s", unusable(settings.queue_url, error))
        worker.close(at_once=True)
        os._exit(1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return worker
