"""Leaving a notice for the webhook."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.tables import JobRow, NoticeRow, WebhookRow


def notify(session: Session, job: JobRow, warning: str | None = None) -> None:
    """Of the job's warning, or without one of its end."""
    if session.scalar(select(WebhookRow.id)) is not None:
        session.add(NoticeRow(job_id=job.id, warning=warning))
