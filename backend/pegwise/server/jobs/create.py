"""Turning a request into a job."""

import secrets
import shutil
from typing import Any
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import (
    CellRequest,
    CommissionRequest,
    DemonstrateRequest,
    ImportRequest,
    JobRequest,
    LineupRequest,
    PartRequest,
    RehearseRequest,
    RetractRequest,
    RunRequest,
    TeachRequest,
    TrainRequest,
    TuneRequest,
)
from pegwise.core.settings import MIN_FREE_BYTES
from pegwise.core.tables import CellRow, JobRow, LightingRow, PartRow, UserRow
from pegwise.server.auth.roles import require_role
from pegwise.server.cad import prepare_import, prepare_rehearsal
from pegwise.server.cells.state import UNTAUGHT, describe_cell
from pegwise.server.context import Services
from pegwise.server.demonstrations import kept_demonstrations, unfit_for_training
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal, find
from pegwise.server.production.jobs import prepare_production, prepare_tuning
from pegwise.server.production.store import note_job
from pegwise.server.recipes import check_provable, recipe_in_use
from pegwise.server.setup.store import setup_of

MAX_WAITING_COMPUTE_JOBS = 50
_TITLES = {
    "teach": "Prove touch for {}",
    "run": "Run {} by touch",
    "demonstrate": "Demonstrate {}",
    "lineup": "Line up the camera for {}",
}
_STEPS = {
    "check": "Preflight",
    "look": "Preview",
    "push": "Hand push",
    "jog": "Jog",
    "freedrive": "Freedrive",
    "activate": "Activate the gripper",
    "grip": "Close the gripper",
    "release": "Open the gripper",
    "calibrate": "Calibrate the fingers",
}


def _asked(session: Session, request: JobRequest) -> dict[str, Any]:
    """The request as it is stored. A real cell has one arm, whatever is usual."""
    asked = request.model_dump(mode="json", exclude={"id"})
    if isinstance(request, DemonstrateRequest | LineupRequest | TeachRequest) and request.skill == "touch":
        cell = session.get(CellRow, request.cell_id)
        if cell is not None and cell.setup is not None:
            if request.arms == 2 and "arms" in request.model_fields_set:
                raise Refusal(422, "A real cell has one arm.", "arms")
            asked["arms"] = 1
    return asked


def _given(request: dict[str, Any]) -> dict[str, Any]:
    """A job stored by an older release lacks the newer optional keys."""
    return {key: value for key, value in request.items() if value is not None}


def find_repeat(session: Session, request: JobRequest, user: UserRow) -> JobRow | None:
    """The job that this request has already made: by its id, or else an unfinished twin."""
    asked = _asked(session, request)
    if request.id is None:
        unfinished = active_jobs(session, asked.get("cell_id"))
        twins = (j for j in unfinished if j.request == asked and j.user_id == user.id)
        return next((job for job in twins if not job.cancel_requested), None)
    job = session.scalar(select(JobRow).filter_by(id=request.id))
    if job is not None and _given(job.request) != _given(asked):
        raise Refusal(409, "A different job already has this id. Send a new id.", "id")
    return job


def add_job(server: Services, session: Session, request: JobRequest, user: UserRow) -> JobRow:
    if shutil.disk_usage(server.artifacts.root).free < MIN_FREE_BYTES:
        raise Refusal(409, "The data folder's disk is almost full. Free some space first.")
    asked = _asked(session, request)
    job = JobRow(
        id=request.id or uuid4(),
        kind=request.kind,
        skill=asked.get("skill"),
        request=asked,
        seed=secrets.randbelow(2**31) if asked.get("seed") is None else asked["seed"],
        user_id=user.id,
    )
    if "cell_id" not in asked and len(active_jobs(session, None)) >= MAX_WAITING_COMPUTE_JOBS:
        raise Refusal(409, f"{MAX_WAITING_COMPUTE_JOBS} train jobs are waiting. Cancel one, or wait.")
    if isinstance(request, TrainRequest):
        _prepare_training(session, request, job)
    elif isinstance(request, TuneRequest):
        prepare_tuning(session, request, job)
    elif isinstance(request, ImportRequest):
        prepare_import(server, request, job)
    elif isinstance(request, RehearseRequest):
        prepare_rehearsal(session, request, job)
    else:
        if request.kind == "commission" and request.step in ("push", "calibrate"):  # these change the set-up
            require_role(user, "engineer")
        _prepare_motion(server, session, request, job)
    note_job(session, job)
    session.add(job)
    session.flush()
    server.queue.put(session, job.id, job.cell_id)
    return job


def _prepare_training(session: Session, request: TrainRequest, job: JobRow) -> None:
    if request.skill == "seam":
        job.title = f"Train seam with {request.algorithm.upper()}, seed {request.seed}"
    elif request.part_id is None:
        arms = "one arm" if request.arms == 1 else "two arms"
        job.title = f"Train touch for {arms}, method {request.method}, seed {request.seed}"
    else:
        part = find(session, PartRow, request.part_id, "part")
        lighting = find(session, LightingRow, request.lighting_id, "lighting")
        kept = kept_demonstrations(session, part.id, lighting.id)
        if (reason := unfit_for_training(kept, request.arms)) is not None:
            raise Refusal(409, reason)
        job.part_id, job.lighting_id = part.id, lighting.id
        job.demonstrations = [row.recording for row in kept]
        job.title = f"Train touch for {part.name} under {lighting.name}"


def _prepare_motion(server: Services, session: Session, request: CellRequest, job: JobRow) -> None:
    cell = find(session, CellRow, request.cell_id, "cell")
    if not cell.simulated and (getattr(request, "fault", None) is not None or not request.realtime):
        raise Refusal(422, "Only a simulated cell can rehearse a fault or skip real time.")
    setup = setup_of(cell)
    job.cell_id, job.fingerprint = cell.id, None if setup is None else setup.fingerprint()
    if isinstance(request, RunRequest) and request.production is not None:
        return prepare_production(session, server.hub, request, cell, job)
    if not isinstance(request, RetractRequest | CommissionRequest):
        return _prepare_for_part(server, session, request, cell, job)
    actions = describe_cell(session, server.hub, cell).actions
    if (reason := (actions.teach if request.kind == "retract" else actions.commission).reason) is not None:
        raise Refusal(409, reason)
    if request.kind == "commission" and setup is not None:
        if request.step in ("jog", "freedrive", "calibrate") and actions.teach.reason is not None:
            raise Refusal(409, actions.teach.reason)
        if request.step == "calibrate" and (reason := setup.unfit_for("touch")) is not None:
            raise Refusal(409, reason)
        if request.step in ("activate", "grip", "release") and setup.gripper is None:
            raise Refusal(409, "This cell's set-up has no gripper.")
    job.title = "Retract the peg" if request.kind == "retract" else _STEPS[request.step]
    job.skill = "seam" if setup is None else setup.skill
    # The part in the cell is still that of its last job.
    if last := session.scalar(
        select(JobRow).filter_by(cell_id=cell.id).order_by(JobRow.number.desc()).limit(1)
    ):
        job.part_id, job.lighting_id = last.part_id, last.lighting_id


def _prepare_for_part(
    server: Services, session: Session, request: PartRequest, cell: CellRow, job: JobRow
) -> None:
    part = find(session, PartRow, request.part_id, "part")
    lighting = find(session, LightingRow, request.lighting_id, "lighting")
    actions = describe_cell(session, server.hub, cell, part.id, lighting.id, request.skill).actions
    if (reason := (actions.run if request.kind == "run" else actions.teach).reason) is not None:
        raise Refusal(409, reason)
    title = _TITLES[request.kind] if request.skill == "touch" else f"{request.kind.capitalize()} {{}}"
    in_use = recipe_in_use(session, cell.id, part.id, lighting.id, request.skill)
    if isinstance(request, RunRequest):
        job.recipe_id = in_use
    elif isinstance(request, TeachRequest) and request.prove_again:
        if request.recipe_id is not None:
            check_provable(session, request, job.request["arms"])
        elif in_use is None:
            raise Refusal(409, UNTAUGHT[request.skill])
        title = "Prove {} again"
    elif isinstance(request, TeachRequest) and request.weights_job_id is not None:
        _check_weights(session, request, job.request["arms"])
    job.part_id, job.lighting_id = part.id, lighting.id
    job.title = title.format(f"{part.name} under {lighting.name}")


def _check_weights(session: Session, request: TeachRequest, arms: int | None) -> None:
    wanted = {"id": request.weights_job_id, "kind": "train", "skill": request.skill, "state": "succeeded"}
    trained = session.scalar(select(JobRow).filter_by(**wanted))
    if trained is None:
        reason = f"Weights must come from a train job of the {request.skill} skill that succeeded."
        raise Refusal(422, reason, "weights_job_id")
    if arms not in (None, trained.request["arms"]):
        raise Refusal(422, f"Job {trained.number} trained for another number of arms.", "arms")
