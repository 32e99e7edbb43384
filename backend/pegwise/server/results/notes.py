"""What people add to a trial: notes, and corrections of its verdict."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from pegwise.core.results import Failure
from pegwise.core.tables import JobRow
from pegwise.core.tables.outcomes import Outcome, TrialNoteRow, TrialRow
from pegwise.core.tallies import retally
from pegwise.server.context import Caller, Server
from pegwise.server.problems import Refusal
from pegwise.server.results.trials import Trial, find_trial, no_correction, show_trial

MAX_NOTES = 200
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")
]

router = APIRouter(prefix="/trials/{trial_id}", tags=["results"])


class NewNote(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: Text


class Correction(NewNote):
    outcome: Literal["seated", Failure, "fault"]


class TrialNote(BaseModel):
    id: int
    time: datetime
    by: str
    text: str
    outcome: Outcome | None = Field(description="The verdict that this note gave the trial")


def _add(session: Session, trial: TrialRow, note: TrialNoteRow) -> TrialNote:
    if session.scalar(select(func.count()).where(TrialNoteRow.trial_serial == trial.serial)) == MAX_NOTES:
        raise Refusal(409, f"A trial takes at most {MAX_NOTES} notes.")
    note.trial_serial = trial.serial
    session.add(note)
    session.flush()
    return TrialNote.model_validate(note, from_attributes=True)


@router.get("/notes")
def list_notes(server: Server, trial_id: UUID) -> list[TrialNote]:
    """Oldest first, corrections included."""
    with server.database.read() as session:
        query = select(TrialNoteRow).filter_by(trial_serial=find_trial(session, trial_id).serial)
        rows = session.scalars(query.order_by(TrialNoteRow.id))
        return [TrialNote.model_validate(row, from_attributes=True) for row in rows]


@router.post("/notes", status_code=201, openapi_extra={"x-role": "operator"})
def add_note(server: Server, user: Caller, trial_id: UUID, body: NewNote) -> TrialNote:
    with server.database.write() as session:
        note = _add(session, find_trial(session, trial_id), TrialNoteRow(by=user.name, text=body.text))
    server.hub.announce_change()
    return note


@router.put("/verdict")
def correct_verdict(server: Server, user: Caller, trial_id: UUID, body: Correction) -> Trial:
    """Results follow the new verdict. The first one stays on the trial, and the reason becomes a note."""
    with server.database.write() as session:
        trial = find_trial(session, trial_id)
        if (reason := no_correction(trial)) is not None:
            raise Refusal(409, reason)
        if trial.outcome != body.outcome:
            gained = (body.outcome == "seated") - trial.success
            session.execute(
                update(JobRow).filter_by(id=trial.job_id).values(successes=JobRow.successes + gained)
            )
            trial.first_outcome = trial.first_outcome or trial.outcome
            trial.failure = None if body.outcome == "seated" else body.outcome
            trial.success = trial.failure is None
            _add(session, trial, TrialNoteRow(by=user.name, text=body.text, outcome=body.outcome))
            retally(session.connection(), trial)
    server.hub.announce_change()
    return show_trial(trial)
