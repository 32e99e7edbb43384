"""Raising and closing alarms. A cell has at most one open, so there is never a flood."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import JobState
from pegwise.core.tables import AlarmRow, JobRow, now

WORK = ("teach", "run", "demonstrate")
"""The jobs that raise an alarm. Others, such as a retract, are means of dealing with one."""
EARLY_ENDS: tuple[JobState, ...] = ("failed", "stopped", "interrupted")


def raise_alarm(session: Session, ended: JobRow) -> None:
    if ended.kind in WORK and ended.state in EARLY_ENDS:
        close_warnings(session, ended)
        session.add(AlarmRow(job_id=ended.id))


def close_warnings(session: Session, job: JobRow) -> None:
    for alarm in session.scalars(select(AlarmRow).filter_by(job_id=job.id, closed_at=None)).all():
        alarm.closed_at, alarm.resolution = now(), "A newer alarm took its place."


def close_alarm(alarm: AlarmRow, by: str, resolution: str) -> None:
    alarm.acknowledged_by = alarm.acknowledged_by or by
    alarm.closed_at, alarm.resolution = now(), resolution


def supersede_alarms(session: Session, started: JobRow, by: str) -> None:
    if started.kind in WORK:
        for alarm in session.scalars(select(AlarmRow).filter_by(closed_at=None)).all():
            if alarm.job.cell_id == started.cell_id:
                close_alarm(alarm, by, f"{by} started job {started.number}.")
