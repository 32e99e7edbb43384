"""The worker's side of the job queue. All that it knows of DBOS is here."""

import logging
from collections.abc import Callable
from uuid import UUID

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos._serialization import DBOSDefaultSerializer

from pegwise.core import queue
from pegwise.core.settings import WorkerSettings

POLL_S = 0.05
CONNECTIONS = 4
COMPUTE_RECOVERIES = 1000  # the server gives up on a job long before this


def _refuse_pickle(serialized_data: str) -> None:
    raise TypeError("A queue entry holds a pickle, which Pegwise never reads.")


def listen(settings: WorkerSettings, perform: Callable[[UUID], None]) -> None:
    """Call `perform` on another thread for each queued job, one at a time, from now on."""
    # DBOS unpickles an entry that says it is a pickle, whatever its serializer. Every worker can write one.
    DBOSDefaultSerializer.deserialize = _refuse_pickle  # type: ignore[method-assign]
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it adds one with a format of its own
    DBOS(
        config={
            "name": queue.APPLICATION,
            "system_database_url": settings.queue_url,
            "application_version": queue.VERSION,
            "executor_id": settings.name,
            "enable_otlp": False,
            "run_migrations": False,
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": CONNECTIONS,
            "log_level": "ERROR",
        }
    )
    moves = settings.cell_id is not None

    @DBOS.step(name="perform")
    def step(job_id: str) -> None:
        perform(UUID(job_id))

    @DBOS.workflow(
        name=queue.MOTION if moves else queue.COMPUTE,
        max_recovery_attempts=0 if moves else COMPUTE_RECOVERIES,
    )
    def workflow(job_id: str) -> None:
        step(job_id)

    name = queue.queue_name(settings.cell_id)
    DBOS.listen_queues([name])
    DBOS.launch()
    # No global limit: an entry that a dead worker held would fill it for good. Claims keep jobs apart.
    DBOS.register_queue(name, worker_concurrency=1, polling_interval_sec=POLL_S, on_conflict="always_update")
