"""An early end in an operator's words, and how much of the job is left."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.tables import DemonstrationRow, JobRow, TrialRow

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


def advise(session: Session, job: JobRow) -> Advice:
    newest = select(TrialRow).filter_by(job_id=job.id).order_by(TrialRow.serial.desc())
    trial = session.scalar(newest.limit(1))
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
