"""Routes for real cells. `pegwise serve` starts a worker for each one that it finds stored."""

from uuid import UUID, uuid4

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.protocol import Command
from pegwise.core.setup import Setup
from pegwise.core.tables import CellRow
from pegwise.server.cells.hub import CellLink
from pegwise.server.cells.state import Cell, describe_cell
from pegwise.server.context import Server
from pegwise.server.jobs.store import active_jobs
from pegwise.server.names import Name, name_key
from pegwise.server.problems import Refusal, find
from pegwise.server.setup.store import basis_of, needing_proof, setup_of

MAX_REAL_CELLS = 32

router = APIRouter()


class NamedSetup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    setup: Setup


class CellSetup(NamedSetup):
    id: str
    force_confirmed: bool = Field(description="The hand push holds for this sensor, robot and tool")
    fingers_calibrated: bool
    needing_proof: list[UUID] = Field(description="Recipes in use, proven with another camera, mount or tool")


class GoAhead(BaseModel):
    job_id: UUID


def _real(session: Session, cell_id: str) -> tuple[CellRow, Setup]:
    row = find(session, CellRow, cell_id, "cell")
    if (setup := setup_of(row)) is None:
        raise Refusal(404, "A simulated cell has no set-up.")
    return row, setup


def _show(session: Session, row: CellRow, setup: Setup) -> CellSetup:
    stale = needing_proof(session, row.id, setup)
    return CellSetup(
        id=row.id,
        name=row.name,
        setup=setup,
        force_confirmed=setup.force_confirmed,
        needing_proof=stale,
        fingers_calibrated=basis_of(session, row.id, setup) is not None,
    )


def _store(session: Session, row: CellRow, name: str, setup: Setup) -> CellSetup:
    for other in session.scalars(select(CellRow).where(CellRow.id != row.id)):
        if name_key(other.name) == name_key(name):
            raise Refusal(409, f'There is already a cell named "{other.name}". Pick another name.', "name")
        if (theirs := setup_of(other)) and theirs.robot.host.lower() == setup.robot.host.lower():
            raise Refusal(409, f'"{other.name}" already has the robot at that address.', "setup.robot.host")
    if setup != setup_of(row):
        row.preflight = None
    row.name, row.setup = name, setup.model_dump(mode="json")
    session.add(row)
    return _show(session, row, setup)


@router.post("/cells", status_code=201)
def add_cell(server: Server, body: NamedSetup) -> CellSetup:
    """Add a real cell. Nothing connects to its devices until it is given a job."""
    with server.database.write() as session:
        real = len(session.scalars(select(CellRow.id).filter_by(simulated=False)).all())
        if real >= MAX_REAL_CELLS:
            raise Refusal(409, f"A server has at most {MAX_REAL_CELLS} real cells.")
        shown = _store(session, CellRow(id=f"real-{real + 1}", simulated=False), body.name, body.setup)
        server.hub.cells.setdefault(shown.id, CellLink())
    server.hub.announce_change()
    return shown


# A camera's address may hold its password.
@router.get("/cells/{cell_id}/setup", openapi_extra={"x-role": "engineer"})
def get_setup(server: Server, cell_id: str) -> CellSetup:
    with server.database.read() as session:
        return _show(session, *_real(session, cell_id))


@router.put("/cells/{cell_id}/setup")
def replace_setup(server: Server, cell_id: str, body: NamedSetup) -> CellSetup:
    """With `force.confirmed` empty, the last hand push holds for as long as it fits."""
    with server.database.write() as session:
        row, before = _real(session, cell_id)
        if active_jobs(session, cell_id):
            raise Refusal(409, "The set-up cannot change during a job. Finish or cancel it first.")
        setup = body.setup.with_push_record(body.setup.force.confirmed or before.force.confirmed)
        shown = _store(session, row, body.name, setup)
    server.hub.announce_change()
    return shown


@router.post("/cells/{cell_id}/go-ahead", status_code=204, openapi_extra={"x-role": "operator"})
async def go_ahead(server: Server, cell_id: str, body: GoAhead) -> None:
    """Let a teach job sweep the space in the cell's `preflight`. **This moves the robot.**"""

    def describe() -> Cell:
        with server.database.read() as session:
            return describe_cell(session, server.hub, find(session, CellRow, cell_id, "cell"))

    found = (await run_in_threadpool(describe)).preflight
    if found is None or not found.asking or found.job_id != body.job_id:
        raise Refusal(409, "That job is not waiting for a go-ahead.")
    command = Command(id=uuid4().hex, action="go_ahead", job_id=body.job_id)
    if not await server.hub.cells[cell_id].ask(command):
        raise Refusal(
            409, "The cell's worker did not answer. The job may still start: press Stop to be sure."
        )
