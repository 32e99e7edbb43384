"""The server's side of the job queue, and the names that it shares with workers.

DBOS carries job ids and nothing else. What a job is, and whether it may start, is in its own row. So a job
may have several entries, and an entry that is stale or repeated starts nothing.
"""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID, uuid4

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowSerializationFormat
from sqlalchemy.orm import Session

APPLICATION = "pegwise"
VERSION = "jobs-1"
"""A constant, not the release: DBOS strands waiting work when the version changes."""
MOTION, COMPUTE = "motion", "compute"
SCHEMA = "dbos"
PRUNED_AT_ONCE = 1000


def queue_name(cell_id: str | None) -> str:
    return COMPUTE if cell_id is None else f"cell-{cell_id}"


def create_queue_tables(url: str) -> None:
    DBOS.migrate(url, schema=SCHEMA)


def _job_of(entry_id: str) -> str:
    return entry_id.partition(".")[0]


class JobQueue:
    def __init__(self, url: str) -> None:
        self._client = DBOSClient(
            system_database_url=url,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )

    def put(self, session: Session, job_id: UUID, cell_id: str | None) -> None:
        """Queue a job in the transaction that stores its row."""
        self._client.enqueue_in_transaction(
            session,
            {
                "workflow_name": COMPUTE if cell_id is None else MOTION,
                "queue_name": queue_name(cell_id),
                "workflow_id": f"{job_id}.{uuid4().hex[:8]}",
                "app_version": VERSION,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            },
            str(job_id),
        )

    def waiting(self) -> set[str]:
        """The ids of the compute jobs with an entry that no worker has taken."""
        entries = self._client.list_workflows(
            status="ENQUEUED", queue_name=COMPUTE, load_input=False, load_output=False
        )
        return {_job_of(entry.workflow_id) for entry in entries}

    def prune(self, before: datetime, unfinished: Collection[str]) -> None:
        """Delete old entries, but for those of the jobs with these ids."""
        old = self._client.list_workflows(
            end_time=before.isoformat(), limit=PRUNED_AT_ONCE, load_input=False, load_output=False
        )
        if spent := [entry.workflow_id for entry in old if _job_of(entry.workflow_id) not in unfinished]:
            self._client.delete_workflows(spent)

    def close(self) -> None:
        self._client.destroy()
