"""Claiming a job: the one step from queued to running, without which nothing moves."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from pegwise.core.jobs import USUAL_ARMS, JobRequest, RehearseRequest, RunRequest, TeachRequest, TuneRequest
from pegwise.core.protocol import Assignment
from pegwise.core.scene import LightingSpec, PartSpec, Scene
from pegwise.core.sensors import Sensors
from pegwise.core.tables import JobRow, LightingRow, PartRow, RecipeRow, now
from pegwise.server.cad import assign_rehearsal, cad_of
from pegwise.server.context import Server, Services, Worker
from pegwise.server.jobs.store import active_jobs, end_job, find_job
from pegwise.server.problems import Refusal
from pegwise.server.production.jobs import lessons_of, plan_of
from pegwise.server.recipes import recipe_in_use, starting_point
from pegwise.server.setup.store import basis_of, setup_of
from pegwise.server.workers.steward import TOO_LATE

MAX_ATTEMPTS = 20
_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)

router = APIRouter()


@router.post("/jobs/{job_id}/claim")
def claim_job(server: Server, worker: Worker, job_id: UUID) -> Assignment | None:
    """Null means that the job must not run. Only a compute job can be claimed a second time."""
    with server.database.write() as session:
        job = find_job(session, job_id)
        if job.cell_id != worker.cell_id:
            raise Refusal(403, "This job is for another worker.")
        _end_if_unfit(server, session, job)
        assignment = None
        if job.state == "queued" or _may_resume(server, worker.name, job):
            job.state, job.stage, job.worker_name = "running", "Starting", worker.name
            job.started_at = job.started_at or now()
            job.attempt += 1
            assignment = _assign(session, job)
    server.hub.announce_change()
    return assignment


def _may_resume(server: Services, name: str, job: JobRow) -> bool:
    """A restarted worker's entry goes back to the queue, where another may be first to take it."""
    if job.state != "running" or job.cell_id is not None or job.worker_name is None:
        return False
    holder = server.workers[job.worker_name]
    return job.worker_name == name or (holder.online and not holder.holds(job.id))


def _end_if_unfit(server: Services, session: Session, job: JobRow) -> None:
    if job.cell_id is not None:
        link = server.hub.cells[job.cell_id]
        if job.state == "queued" and (link.socket is None or link.halt is not None):
            end_job(session, job, "cancelled", "The cell was halted or offline when the job was to start.")
        elif (
            job.state == "queued" and (now() - job.created_at).total_seconds() > server.settings.lost_after_s
        ):
            end_job(session, job, "cancelled", TOO_LATE)
    elif job.cancel_requested:
        end_job(session, job, "cancelled", "Cancelled.")
    elif job.attempt >= MAX_ATTEMPTS:
        end_job(session, job, "failed", f"Its worker ended {MAX_ATTEMPTS} times. Check the machine's memory.")


def _assign(session: Session, job: JobRow) -> Assignment:
    request = _REQUEST.validate_python(job.request)
    assignment = Assignment(job_id=job.id, attempt=job.attempt, request=request, seed=job.seed)
    if job.cell is not None and (setup := setup_of(job.cell)):
        assignment.setup, assignment.basis = setup, basis_of(session, job.cell.id, setup)
    if isinstance(request, RehearseRequest):
        return assign_rehearsal(session, request, assignment)
    if job.part_id is None or job.lighting_id is None:
        return assignment
    part = session.get_one(PartRow, job.part_id)
    lighting = session.get_one(LightingRow, job.lighting_id)
    assignment.photo, assignment.demonstrations = part.photo_id, job.demonstrations
    assignment.cad = cad_of(part)
    assignment.scene = Scene(
        name=part.name, part=PartSpec(**part.spec), lighting=LightingSpec(name=lighting.name, **lighting.spec)
    )
    arms = job.request.get("arms") or USUAL_ARMS
    if isinstance(request, RunRequest):
        assignment.recipe_id, assignment.plan = job.recipe_id, plan_of(session, job)
    elif isinstance(request, TuneRequest):
        assignment.recipe_id = request.recipe_id
        assignment.lessons = list(
            lessons_of(session, session.get_one(RecipeRow, request.recipe_id), request.pieces)
        )
    elif isinstance(request, TeachRequest) and request.prove_again:
        in_use = recipe_in_use(session, request.cell_id, part.id, lighting.id, request.skill)
        assignment.recipe_id = request.recipe_id or in_use
    elif isinstance(request, TeachRequest) and request.weights_job_id is not None:
        trained = find_job(session, request.weights_job_id)
        assignment.weights = {
            file.name: file.sha256 for file in trained.files if not file.name.endswith(".mcap")
        }
        arms = trained.request["arms"]
    elif isinstance(request, TeachRequest) and request.skill == "seam":
        assignment.recipe_id = starting_point(session, request.cell_id, part.id, lighting.id, request.method)
    recipe = None if assignment.recipe_id is None else session.get_one(RecipeRow, assignment.recipe_id)
    assignment.recipe = None if recipe is None else recipe.sha256
    if job.skill == "touch":
        assignment.sensors = Sensors.for_touch(arms) if recipe is None else Sensors(**recipe.card["sensors"])
    return assignment


@router.post("/idle", status_code=204)
def report_idle(server: Server, worker: Worker) -> None:
    """A cell's worker has no job and has handed in all that it had, so whatever still runs was cut short."""
    if worker.cell_id is None:
        raise Refusal(403, "Only a cell's worker reports this.")
    with server.database.write() as session:
        for job in active_jobs(session, worker.cell_id):
            if job.state == "running":
                message = "The cell's worker ended during this job. Check the cell, then start a new job."
                end_job(session, job, "interrupted", message)
    server.hub.announce_change()
