"""An early end in an operator's words, and how much of the job is left."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.tables import DemonstrationRow, JobRow, TrialRow
from pegwise.server.production.resume import seated_by
from pegwise.server.production.store import mode_of

_BY_FAILURE = {
    "blocked": ("The hole is blocked", "Retract the peg and clear the hole. If it cannot be cleared, skip."),
    "overload": (
        "The force was too high",
        "Retract the peg. Change it, or skip the piece, if either is bent.",
    ),
}
_BY_STATE = {
    "failed": ("The job failed", "Deal with the cause, and retract the peg if it is in the hole."),
    "stopped": ("The job was halted", "Find out why, and make sure that nobody is in the cell."),
    "interrupted": ("The job was cut off", "See where the arm stands, and that nobody is in the cell."),
}
_ENDS_A_RUN = (*_BY_FAILURE, "fault", "stopped")


@dataclass(frozen=True)
class Advice:
    title: str
    consequence: str
    next_step: str
    trial_id: UUID | None
    left: int | None
    """Insertions or demonstrations still to make, the unfinished one included. None for Teach."""


DRIFT = Advice(
    "The pieces are drifting",
    "Production goes on, and every seat is still checked. More pieces may be rejected.",
    "Look at the lamp, the lens and the parts. If the change is meant, tune or teach a recipe for it.",
    None,
    None,
)


def _on_production(session: Session, job: JobRow, trial: TrialRow | None) -> Advice:
    title, next_step = _BY_STATE[job.state]
    culprit = None if trial is None or trial.claimed else trial
    if job.state == "failed":
        next_step = "Deal with the cause."
    if culprit is not None and culprit.failure == "no_match":
        title = "No recipe fits the light"
    next_step += " Going on, the arm drops any peg that it holds at the reject pose."
    count, seated = job.request["count"], seated_by(session, job)
    left = count - seated if mode_of(job) == "produce" else count  # a trial of a recipe starts anew
    consequence = f"{seated} of {count} pieces are seated."
    return Advice(title, consequence, next_step, None if culprit is None else culprit.id, left)


def advise(session: Session, job: JobRow) -> Advice:
    newest = select(TrialRow).filter_by(job_id=job.id).order_by(TrialRow.serial.desc())
    trial = session.scalar(newest.limit(1))
    if mode_of(job) is not None:
        return _on_production(session, job, trial)
    culprit = trial if trial is not None and trial.failure in _ENDS_A_RUN else None
    title, next_step = _BY_STATE[job.state]
    left = None
    if job.kind == "run":
        done = 0 if trial is None else trial.number - (culprit is not None)
        left = job.request["count"] - done
        consequence = f"The run ended with {left} of {job.request['count']} insertions still to make."
        if culprit is not None and job.state == "failed":
            title, next_step = _BY_FAILURE.get(culprit.failure or "", (title, next_step))
    elif job.kind == "demonstrate":
        saved = session.scalars(select(func.count(DemonstrationRow.id)).filter_by(job_id=job.id)).one()
        left = job.request["count"] - saved
        consequence = f"{saved} of {job.request['count']} demonstrations are saved."
    else:
        consequence = "No new recipe went into use. If the part had one, that stays."
    if job.kind != "run":
        next_step += " Seat the peg in the hole before you retry."
    return Advice(title, consequence, next_step, None if culprit is None else culprit.id, left)
