"""The worker's side of the job queue. All that it knows of DBOS is here."""

from collections.abc import Callable
from uuid import UUID

from dbos import DBOS, DBOSPortableJSONSerializer

from pegwise.core import queue
from pegwise.core.settings import WorkerSettings

POLL_S = 0.1
COMPUTE_RECOVERIES = 1000  # the server gives up on a job long before this


def listen(settings: WorkerSettings, perform: Callable[[UUID], None]) -> None:
    """Call `perform` on another thread for each queued job, one at a time, from now on."""
    DBOS(
        config={
            "name": queue.APPLICATION,
            "system_database_url": settings.queue_url,
            "application_version": queue.VERSION,
            "executor_id": settings.name,
            "enable_otlp": False,
            "run_migrations": False,
            "serializer": DBOSPortableJSONSerializer(),  # the default unpickles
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
    DBOS.register_queue(
        name, worker_concurrency=1, global_concurrency=1 if moves else None, polling_interval_sec=POLL_S
    )
