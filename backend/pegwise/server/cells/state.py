"""A cell's state and the actions that it allows. Routes enforce the same answers that screens show."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import SkillName
from pegwise.core.protocol import Halt, Preflight
from pegwise.core.tables import CellRow, JobRow, RecipeRow
from pegwise.server.cells.hub import Hub
from pegwise.server.jobs.schemas import Job, show_job
from pegwise.server.jobs.store import active_jobs
from pegwise.server.recipes import recipe_in_use
from pegwise.server.setup.store import needing_proof, setup_of

CellState = Literal["offline", "idle", "starting", "running", "stopping", "halted"]
PackMlState = Literal["Stopped", "Idle", "Starting", "Execute", "Held", "Suspended", "Stopping", "Aborted"]
Mode = Literal["production", "teaching", "manual"]
OFFLINE = "The cell's worker is not connected. Wait for it, or check the server's terminal."
UNTAUGHT = {
    "seam": "This part has no recipe for this lighting. Teach it first.",
    "touch": "This part has no touch recipe for this lighting. Prove one first.",
}
UNCONFIRMED = "The force's direction is not confirmed. Do the hand push on the set-up page."
UNPROVEN = "The camera, its mount or the tool has changed since this recipe's proof. Prove it again."


class Action(BaseModel):
    allowed: bool
    reason: str | None = Field(description="Why not")


class Actions(BaseModel):
    teach: Action = Field(description="Holds for demonstrate, lineup and retract too")
    run: Action
    commission: Action
    stop: Action
    reset: Action


class Cell(BaseModel):
    id: str
    name: str
    simulated: bool
    online: bool
    state: CellState
    packml: PackMlState = Field(
        description="By its PackML name. Held waits for a person, Suspended for the line"
    )
    mode: Mode | None = Field(description="Of its job")
    recipe_version: int | None = Field(description="Of the recipe that its job runs or proves")
    halt: Halt | None
    job: Job | None = Field(description="The job that has the cell")
    preflight: Preflight | None = Field(description="A real cell's newest, until it halts or changes")
    needs_proof: bool = Field(description="Of the recipe for the part and lighting that were asked about")
    actions: Actions


def unless(reason: str | None) -> Action:
    return Action(allowed=reason is None, reason=reason)


def _packml(state: CellState, halt: Halt | None, asking: bool, waiting: bool) -> PackMlState:
    names: dict[CellState, PackMlState] = {
        "offline": "Aborted",
        "idle": "Idle",
        "starting": "Starting",
        "running": "Held" if asking else "Suspended" if waiting else "Execute",
        "stopping": "Stopping",
        "halted": "Stopped" if halt and halt.cause == "stop" else "Aborted",
    }
    return names[state]


def _mode(job: JobRow) -> Mode:
    if job.kind in ("commission", "retract") or job.request.get("by") == "person":
        return "manual"
    return "production" if job.kind == "run" else "teaching"


def describe_cell(
    session: Session,
    hub: Hub,
    cell: CellRow,
    part_id: int | None = None,
    lighting_id: int | None = None,
    skill: SkillName = "seam",
) -> Cell:
    link = hub.cells[cell.id]
    online, halt = link.socket is not None, link.halt
    job = next(iter(active_jobs(session, cell.id)), None)
    state: CellState
    no_motion: str | None
    no_reset: str | None = "The cell is not halted."
    if not online:
        state, no_motion, no_reset = "offline", OFFLINE, OFFLINE
    elif halt is not None:
        no_motion = "The cell is halted. Check it, then press Reset."
        stopping = job is not None or link.owed_stop is not None
        state, no_reset = ("stopping", "The cell is still stopping.") if stopping else ("halted", None)
    elif job is not None:
        state = "starting" if job.state == "queued" else "running"
        no_motion = f"The cell is busy with job {job.number}. Wait for it, or cancel it."
    else:
        state, no_motion = "idle", None
    setup = setup_of(cell)
    unfit = UNCONFIRMED if setup and not setup.force_confirmed else None
    no_recipe = None
    if part_id and lighting_id:
        unfit = (setup.unfit_for(skill) if setup else None) or unfit
        if (recipe_id := recipe_in_use(session, cell.id, part_id, lighting_id, skill)) is None:
            no_recipe = UNTAUGHT[skill]
        elif setup and recipe_id in needing_proof(session, cell.id, setup):
            no_recipe = UNPROVEN
    preflight = None if cell.preflight is None else Preflight.model_validate(cell.preflight)
    if preflight and (job is None or job.id != preflight.job_id or job.cancel_requested):
        preflight.asking = False
    return Cell(
        id=cell.id,
        name=cell.name,
        simulated=cell.simulated,
        online=online,
        state=state,
        packml=_packml(state, halt, preflight is not None and preflight.asking, link.waiting_job is not None),
        mode=None if job is None else _mode(job),
        recipe_version=None
        if job is None
        else session.scalar(select(RecipeRow.version).filter_by(id=job.recipe_id)),
        halt=halt,
        job=None if job is None else show_job(job),
        preflight=preflight,
        needs_proof=no_recipe == UNPROVEN,
        actions=Actions(
            teach=unless(no_motion or unfit),
            run=unless(no_motion or unfit or no_recipe),
            commission=unless("A simulated cell has no set-up." if setup is None else no_motion),
            stop=unless(None),
            reset=unless(no_reset),
        ),
    )
