"""The server's side of the job queue, and the names that it shares with workers.

DBOS carries job ids and nothing else. What a job is, and whether it may start, is in its own row.
"""

from uuid import UUID

from dbos import DBOS, DBOSClient, WorkflowSerializationFormat
from sqlalchemy.orm import Session

APPLICATION = "pegwise"
VERSION = "jobs-1"
"""A constant, not the release: DBOS strands waiting work when the version changes."""
MOTION, COMPUTE = "motion", "compute"


def queue_name(cell_id: str | None) -> str:
    return COMPUTE if cell_id is None else f"cell-{cell_id}"


def create_queue_tables(url: str) -> None:
    DBOS.migrate(url)


class JobQueue:
    def __init__(self, url: str) -> None:
        self._client = DBOSClient(system_database_url=url, application_name=APPLICATION)

    def put(self, session: Session, job_id: UUID, cell_id: str | None) -> None:
        """Queue a job in the transaction that stores its row."""
        self._client.enqueue_in_transaction(
            session,
            {
                "workflow_name": COMPUTE if cell_id is None else MOTION,
                "queue_name": queue_name(cell_id),
                "workflow_id": str(job_id),
                "app_version": VERSION,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            },
            str(job_id),
        )

    def close(self) -> None:
        self._client.destroy()
