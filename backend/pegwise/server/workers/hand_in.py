"""Progress, files and results from workers. Any of these may arrive twice, and then changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from sqlalchemy import bindparam, func, select
from sqlalchemy import update as change
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.protocol import (
    HandPush,
    JobEnd,
    JobUpdate,
    NewDemonstration,
    NewFile,
    NewRecipe,
    NewTrial,
    Preflight,
    Sha256,
)
from pegwise.core.tables import (
    DemonstrationRow,
    JobFileRow,
    JobLogRow,
    JobPointRow,
    JobRow,
    RecipeRow,
    TrialRow,
    WorkerRow,
)
from pegwise.core.workers import SUPERSEDED
from pegwise.server.context import Server, Services, Worker
from pegwise.server.jobs.store import end_job, find_job
from pegwise.server.problems import Refusal, find
from pegwise.server.production.store import mode_of
from pegwise.server.setup.store import setup_of

_ADVANCE = (
    change(JobRow)
    .filter_by(id=bindparam("job"), worker_name=bindparam("worker"), attempt=bindparam("at"), state="running")
    .returning(JobRow.cancel_requested)
)

router = APIRouter()


@contextmanager
def own_job(server: Services, worker: WorkerRow, job_id: UUID) -> Iterator[tuple[Session, JobRow]]:
    with server.database.write() as session:
        job = find_job(session, job_id)
        if job.worker_name != worker.name and job.cell_id is None and worker.cell_id is None:
            raise Refusal(SUPERSEDED, "This job has passed to another worker.")
        if job.worker_name != worker.name:
            raise Refusal(403, "This worker has not claimed that job.")
        yield session, job


@router.put("/artifacts/{sha256}", status_code=204)
async def upload_artifact(server: Server, request: Request, sha256: Sha256) -> None:
    async with server.artifacts.receive(request, sha256) as upload:
        await run_in_threadpool(server.artifacts.keep, upload, sha256)


@router.get("/artifacts/{sha256}")
def download_artifact(server: Server, sha256: Sha256) -> FileResponse:
    return server.artifacts.download(sha256, sha256)


def _apply(session: Session, job: JobRow, update: JobUpdate) -> bool:
    """Store an update, unless the job has ended or passed to a later attempt."""
    if job.state != "running" or update.attempt != job.attempt:
        return False
    job.stage, job.fraction, job.time_left_s = update.stage, update.fraction, update.time_left_s
    known = set(session.scalars(select(JobLogRow.id).where(JobLogRow.id.in_([e.id for e in update.log]))))
    session.add_all(JobLogRow(job_id=job.id, **e.model_dump()) for e in update.log if e.id not in known)
    for point in update.points:
        session.merge(JobPointRow(job_id=job.id, **point.model_dump()))
    return True


@router.post("/jobs/{job_id}/progress")
def report_progress(server: Server, worker: Worker, job_id: UUID, update: JobUpdate) -> bool:
    """Answers whether the job should go on."""
    if not update.log and not update.points:  # most are, and a plant sends dozens a second
        asked = {"job": job_id, "worker": worker.name, "at": update.attempt}
        figures = update.model_dump(include={"stage", "fraction", "time_left_s"})
        with server.database.write() as session:
            cancelled = session.connection().scalar(_ADVANCE, asked | figures)
        if cancelled is not None:
            return not cancelled
    try:
        with own_job(server, worker, job_id) as (session, job):
            return _apply(session, job, update) and not job.cancel_requested
    except Refusal as refusal:
        if refusal.status_code != SUPERSEDED:
            raise
        return False


@router.post("/jobs/{job_id}/files", status_code=204)
def add_file(server: Server, worker: Worker, job_id: UUID, file: NewFile) -> None:
    size = server.artifacts.existing(file.sha256).stat().st_size
    with own_job(server, worker, job_id) as (session, job):
        if job.state == "running" or session.get(JobFileRow, (job.id, file.name)) is None:
            session.merge(JobFileRow(job_id=job.id, name=file.name, sha256=file.sha256, size=size))
    server.hub.announce_change()


@router.post("/jobs/{job_id}/recipe", status_code=204)
def add_recipe(server: Server, worker: Worker, job_id: UUID, recipe: NewRecipe) -> None:
    server.artifacts.existing(recipe.sha256)
    with own_job(server, worker, job_id) as (session, job):
        if job.recipe_id == recipe.id:
            return
        if job.kind != "teach" or job.recipe_id is not None:
            raise Refusal(409, "Only a teach job makes a recipe, and only one.")
        place = {
            "cell_id": job.cell_id,
            "part_id": job.part_id,
            "lighting_id": job.lighting_id,
            "skill": job.skill,
        }
        last = session.scalar(select(func.max(RecipeRow.version)).filter_by(**place)) or 0
        status = "proving" if job.state == "running" else "unproven"
        weights = job.request["weights_job_id"]  # touch is proven as it was trained
        source = find_job(session, UUID(weights)) if weights and job.skill == "touch" else job
        made = {"job_id": job.id, "method": source.request["method"], "version": last + 1, "status": status}
        row = RecipeRow(**place, **made, **recipe.model_dump())
        if job.request.get("prove_again"):  # the same weights, so the same account of their tuning
            parent = find(session, RecipeRow, recipe.parent_id, "recipe")
            row.method, row.report = parent.method, parent.report
        session.add(row)
        job.recipe_id = recipe.id
    server.hub.announce_change()


@router.post("/jobs/{job_id}/trials", status_code=204)
def add_trial(server: Server, worker: Worker, job_id: UUID, trial: NewTrial) -> None:
    if trial.recording is not None and not server.artifacts.path(trial.recording).is_file():
        trial.recording = None  # its figures must not be lost with it
    with own_job(server, worker, job_id) as (session, job):
        if session.scalar(select(TrialRow.serial).filter_by(id=trial.id)) is not None:
            return
        recipe = find(session, RecipeRow, trial.recipe_id or job.recipe_id, "recipe")
        if (recipe.cell_id, recipe.part_id) != (job.cell_id, job.part_id):
            raise Refusal(409, "That recipe is for another cell or part than the job.")
        session.add(
            TrialRow(
                job_id=job.id,
                skill=recipe.skill,
                purpose="proof" if job.kind == "teach" or mode_of(job) == "qualify" else "production",
                cell_id=recipe.cell_id,
                simulated=recipe.cell.simulated,
                part_id=recipe.part_id,
                lighting_id=recipe.lighting_id,
                recipe_id=recipe.id,
                **trial.model_dump(exclude={"recipe_id"}),
            )
        )
        job.trials += trial.failure != "stopped"
        job.successes += trial.success
    server.hub.announce_change()


@router.post("/jobs/{job_id}/demonstrations", status_code=204)
def add_demonstration(server: Server, worker: Worker, job_id: UUID, shown: NewDemonstration) -> None:
    server.artifacts.existing(shown.recording)
    with own_job(server, worker, job_id) as (session, job):
        if job.kind != "demonstrate" or job.cell is None:
            raise Refusal(409, "Only a demonstrate job makes demonstrations.")
        if session.scalar(select(DemonstrationRow.serial).filter_by(id=shown.id)) is None:
            place = {"cell_id": job.cell_id, "part_id": job.part_id, "lighting_id": job.lighting_id}
            made = {"job_id": job.id, "simulated": job.cell.simulated, "by": job.request["by"]}
            session.add(DemonstrationRow(**place, **made, **shown.model_dump()))
    server.hub.announce_change()


@router.post("/jobs/{job_id}/preflight", status_code=204)
def report_preflight(server: Server, worker: Worker, job_id: UUID, found: Preflight) -> None:
    with own_job(server, worker, job_id) as (_, job):
        if job.state == "running" and job.cell and server.hub.cells[job.cell.id].halt is None:
            job.cell.preflight = found.model_dump(mode="json")
    server.hub.announce_change()


@router.post("/jobs/{job_id}/push", status_code=204)
def report_push(server: Server, worker: Worker, job_id: UUID, push: HandPush) -> None:
    """Only while the job runs is the set-up sure to be the one that was pushed."""
    with own_job(server, worker, job_id) as (_, job):
        if job.state == "running" and job.cell and (setup := setup_of(job.cell)):
            setup = setup.with_force_confirmed() if push.agrees else setup.with_push_record("")
            job.cell.setup, job.cell.preflight = setup.model_dump(mode="json"), None
    server.hub.announce_change()


@router.post("/jobs/{job_id}/end", status_code=204)
def report_end(server: Server, worker: Worker, job_id: UUID, end: JobEnd) -> None:
    with own_job(server, worker, job_id) as (session, job):
        if _apply(session, job, end.update):
            end_job(session, job, end.state, end.message)
    server.hub.announce_change()
