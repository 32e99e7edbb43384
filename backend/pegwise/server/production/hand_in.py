"""What production and tune jobs hand in, beside trials. Any of these may arrive twice."""

from uuid import UUID

from fastapi import APIRouter
from sqlalchemy import func, select

from pegwise.core.line import Answer
from pegwise.core.orders import QUALIFYING_PIECES
from pegwise.core.plans import NewWarning, Qualified
from pegwise.core.protocol import NewRecipe
from pegwise.core.tables import AlarmRow, RecipeRow, RequestRow
from pegwise.server.alarms.store import close_warnings
from pegwise.server.context import Server, Worker
from pegwise.server.problems import Refusal
from pegwise.server.production.store import mode_of
from pegwise.server.webhook.store import notify
from pegwise.server.workers.hand_in import own_job

router = APIRouter()


@router.post("/jobs/{job_id}/qualified", status_code=204)
def report_qualified(server: Server, worker: Worker, job_id: UUID, passed: Qualified) -> None:
    with own_job(server, worker, job_id) as (session, job):
        if mode_of(job) != "qualify" or job.successes < QUALIFYING_PIECES:
            raise Refusal(
                409, f"A recipe passes on {QUALIFYING_PIECES} stored trials of a job that tries it."
            )
        if job.state == "running":
            recipe = session.get_one(RecipeRow, job.recipe_id)
            recipe.baseline, recipe.status = passed.baseline.model_dump(), "proven"
    server.hub.announce_change()


@router.post("/jobs/{job_id}/warnings", status_code=204)
def add_warning(server: Server, worker: Worker, job_id: UUID, warning: NewWarning) -> None:
    with own_job(server, worker, job_id) as (session, job):
        known = session.scalar(select(AlarmRow.id).filter_by(warning_id=warning.id))
        if known is None and job.cell_id is not None:
            close_warnings(session, job)
            session.add(AlarmRow(job_id=job.id, warning=warning.text, warning_id=warning.id))
            notify(session, job, warning.text)
    server.hub.announce_change()


@router.post("/jobs/{job_id}/candidate", status_code=204)
def add_candidate(server: Server, worker: Worker, job_id: UUID, recipe: NewRecipe) -> None:
    server.artifacts.existing(recipe.sha256)
    with own_job(server, worker, job_id) as (session, job):
        if job.kind != "tune":
            raise Refusal(409, "Only a tune job makes a candidate.")
        if job.recipe_id is not None:  # an earlier attempt's stands
            return
        parent = session.get_one(RecipeRow, UUID(job.request["recipe_id"]))
        place = {key: getattr(parent, key) for key in ("cell_id", "part_id", "lighting_id", "skill")}
        last = session.scalar(select(func.max(RecipeRow.version)).filter_by(**place)) or 0
        made = {"job_id": job.id, "method": parent.method, "version": last + 1, "status": "candidate"}
        session.add(RecipeRow(**place, **made, **recipe.model_dump()))
        job.recipe_id = recipe.id
    server.hub.announce_change()


@router.post("/jobs/{job_id}/answer", status_code=204)
def answer_request(server: Server, worker: Worker, job_id: UUID, answer: Answer) -> None:
    with server.database.write() as session:
        row = session.get(RequestRow, answer.ticket)
        if row is None or row.job_id != job_id or row.cell_id != worker.cell_id:
            raise Refusal(404, "This worker was given no such request.")
        if row.outcome is None:
            row.outcome, row.attempts = answer.failure or "seated", answer.attempts
