"""Finding and ending jobs. Every way in which a job ends goes through `end_job`."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import ACTIVE, PROOF_TRIALS, JobState
from pegwise.core.logs import event
from pegwise.core.tables import JobRow, RecipeRow, now
from pegwise.core.tables.accounts import AuditRow
from pegwise.server.alarms.store import raise_alarm
from pegwise.server.problems import Refusal
from pegwise.server.production.store import note_end
from pegwise.server.recipes import put_in_use
from pegwise.server.webhook.store import notify

NOTABLE = ("teach", "run", "demonstrate", "train", "tune")
"""The jobs that people walk away from, and want to hear the end of."""


def find_job(session: Session, job_id: UUID) -> JobRow:
    row = session.scalar(select(JobRow).filter_by(id=job_id))
    if row is None:
        raise Refusal(404, f"There is no job {job_id}.")
    return row


def active_jobs(session: Session, cell_id: str | None) -> Sequence[JobRow]:
    """A cell's unfinished jobs, or with None the compute jobs; oldest first."""
    query = select(JobRow).where(JobRow.state.in_(ACTIVE)).filter_by(cell_id=cell_id)
    return session.scalars(query.order_by(JobRow.number)).all()


def end_job(session: Session, job: JobRow, state: JobState, message: str) -> None:
    """The first end stands. A teach job's recipe goes into use here, on the strength of its stored trials."""
    if job.state not in ACTIVE:
        return
    if job.kind == "teach":
        if state == "succeeded" and not job.successes == job.trials >= PROOF_TRIALS:
            state, message = "failed", "Not all proof insertions reached the server. Teach again."
        if job.recipe_id is not None:
            recipe = session.get_one(RecipeRow, job.recipe_id)
            recipe.status = "proven" if state == "succeeded" else "unproven"
            if state == "succeeded":
                put_in_use(session, recipe)
                released = {"action": "Release recipe", "subject": f"Recipe {recipe.version} of: {job.title}"}
                session.add(AuditRow(user=job.user.name, via=f"job {job.number}", **released))
    if state == "succeeded":
        job.stage, job.fraction = "Done", 1.0
    job.state, job.message, job.ended_at, job.time_left_s = state, message, now(), None
    note_end(session, job)
    event("job ended", job_id=job.id, kind=job.kind, cell_id=job.cell_id, state=state, reason=message)
    raise_alarm(session, job)
    if job.kind in NOTABLE and state != "cancelled":
        notify(session, job)


def cancel_queued_motion(session: Session, cell_id: str, message: str) -> None:
    """So that nothing moves later, when nobody expects it."""
    for job in active_jobs(session, cell_id):
        if job.state == "queued":
            end_job(session, job, "cancelled", message)
