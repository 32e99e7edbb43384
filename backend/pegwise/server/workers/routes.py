"""The admin's view of workers, and their credentials."""

import re
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.settings import MIN_FREE_BYTES, OWN_TRAINER
from pegwise.core.tables import CellRow, CredentialRow, WorkerRow
from pegwise.core.workers import WorkerHealth
from pegwise.server.auth.roles import needs
from pegwise.server.cells.hub import CellLink
from pegwise.server.context import Caller, Server, Services
from pegwise.server.jobs.store import active_jobs
from pegwise.server.names import name_key
from pegwise.server.problems import Refusal, find
from pegwise.server.workers.enrolment import end_credentials, new_code
from pegwise.server.workers.logins import end_connections
from pegwise.server.workers.presence import Presence
from pegwise.server.workers.steward import release_job

MAX_WORKERS = 500
CLOCK_OFF_S = 2.0
_NAME = r"^[a-z0-9][a-z0-9-]{0,31}$"
WorkerName = Annotated[str, Path(pattern=_NAME)]

router = APIRouter(prefix="/workers", tags=["workers"])


class NewWorker(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str = Field(max_length=32, description="Small letters, digits and hyphens")
    kind: Literal["trainer", "simulated"] = Field(description="A real cell gets its worker when it is set up")


class WorkerState(BaseModel):
    name: str
    cell_id: str | None = Field(description="Null for a trainer")
    cell_name: str | None
    simulated: bool | None
    local: bool = Field(description="The server runs it itself")
    state: Literal["online", "offline", "revoked"]
    heard_at: datetime | None = Field(description="Null if not since the server started")
    health: WorkerHealth | None = Field(description="As it was then")
    warnings: list[str]


class Joining(BaseModel):
    name: str
    code: str = Field(description="For `pegwise worker`. Shown this once")


def _warnings(server: Services, row: WorkerRow, presence: Presence) -> list[str]:
    found = [presence.refusal] if presence.refusal else []
    if row.local and not server.settings.own_workers:
        found.append("This server starts no workers of its own. Give this one a join code.")
    if presence.online and (health := presence.health):
        if health.free_disk_gb * 1e9 < MIN_FREE_BYTES:
            found.append("Its disk is almost full, so it starts nothing. Free some space.")
        if health.refused:
            found.append(f"The server did not take {health.refused} of its results. See outbox/refused.")
        if abs(presence.clock_ahead_s) > CLOCK_OFF_S:
            found.append(f"Its clock is {abs(presence.clock_ahead_s):.0f} s off, and so are its times.")
    return found


@router.get("", openapi_extra=needs("admin"))
def list_workers(server: Server) -> list[WorkerState]:
    with server.database.read() as session:
        rows = session.execute(select(WorkerRow, CellRow).outerjoin(CellRow).order_by(WorkerRow.name)).all()
        admitted = set(session.scalars(select(CredentialRow.worker_name).filter_by(kind="worker")))
    shown = []
    for row, cell in rows:
        presence, revoked = server.workers[row.name], not (row.local or row.name in admitted)
        shown.append(
            WorkerState(
                name=row.name,
                cell_id=row.cell_id,
                cell_name=None if cell is None else cell.name,
                simulated=None if cell is None else cell.simulated,
                local=row.local,
                state="revoked" if revoked else "online" if presence.online else "offline",
                heard_at=presence.heard_at,
                health=presence.health,
                warnings=_warnings(server, row, presence),
            )
        )
    return shown


def _check_name(session: Session, body: NewWorker) -> None:
    name = body.name
    if not re.fullmatch(_NAME, name):
        raise Refusal(422, "Use small letters, digits and hyphens, such as gpu-1.", "name")
    if name.startswith("real-"):
        raise Refusal(422, "Names that begin with real- are kept for real cells.", "name")
    cells = session.scalars(select(CellRow)) if body.kind == "simulated" else ()
    if session.get(WorkerRow, name) or any(name in (cell.id, name_key(cell.name)) for cell in cells):
        raise Refusal(409, f"The name {name} is taken. Pick another.", "name")
    if session.scalars(select(func.count(WorkerRow.name))).one() >= MAX_WORKERS:
        raise Refusal(409, f"A server has at most {MAX_WORKERS} workers. Give a revoked one a new code.")


@router.post("", status_code=201, openapi_extra=needs("admin"))
def add_worker(server: Server, body: NewWorker) -> Joining:
    """A simulated one comes with a new cell of its name."""
    with server.database.write() as session:
        _check_name(session, body)
        row = WorkerRow(name=body.name, cell_id=body.name if body.kind == "simulated" else None)
        if row.cell_id is not None:
            session.add(CellRow(id=row.cell_id, name=body.name, simulated=True))
            session.flush()
        session.add(row)
        code = new_code(session, server.settings, row)
    if row.cell_id is not None:
        server.hub.cells.setdefault(row.cell_id, CellLink())
    server.hub.announce_change()
    return Joining(name=row.name, code=str(code))


def _find(server: Services, name: str) -> WorkerRow:
    with server.database.read() as session:
        return find(session, WorkerRow, name, "worker")


def _require_rest(server: Services, session: Session, row: WorkerRow) -> None:
    presence = server.workers[row.name]
    handing_in = presence.online and presence.health is not None and presence.health.outbox > 0
    if row.cell_id is not None and (handing_in or active_jobs(session, row.cell_id)):
        raise Refusal(409, "The cell has a job, or results to hand in. Wait for it, or cancel the job.")


async def _replace(server: Services, name: str, by: Literal["code", "server", "nobody"]) -> str:
    """End a worker's credentials, connections and jobs. Returns its new code, if it gets one."""

    def change() -> str:
        with server.database.write() as session:
            row = find(session, WorkerRow, name, "worker")
            if by != "nobody":
                _require_rest(server, session, row)
            end_credentials(session, row, local=by == "server")
            for job in active_jobs(session, row.cell_id):
                if job.worker_name == name:
                    release_job(server, session, job)
            code = str(new_code(session, server.settings, row)) if by == "code" else ""
        with server.database.read() as session:
            end_connections(session, name)
        return code

    code = await run_in_threadpool(change)
    server.workers[name].refusal = None
    server.workers[name].hang_up()
    server.hub.announce_change()
    return code


@router.post("/{worker_name}/code", openapi_extra=needs("admin"))
async def renew_worker_code(server: Server, worker_name: WorkerName) -> Joining:
    """The old credentials end. If the server ran this worker, it no longer does."""
    return Joining(name=worker_name, code=await _replace(server, worker_name, "code"))


@router.delete("/{worker_name}/code", status_code=204, openapi_extra=needs("admin"))
async def revoke_worker(server: Server, caller: Caller, worker_name: WorkerName) -> None:
    """Its cell is stopped first, and its training goes to another trainer."""
    row = await run_in_threadpool(_find, server, worker_name)
    if row.cell_id is not None:
        await server.hub.cells[row.cell_id].stop(f"{caller.name} revoked the cell's worker.")
    await _replace(server, worker_name, "nobody")


@router.post("/{worker_name}/local", status_code=204, openapi_extra=needs("admin"))
async def run_worker_on_server(server: Server, caller: Caller, worker_name: WorkerName) -> None:
    """The server runs this worker itself from now on. A cell starts halted."""
    row = await run_in_threadpool(_find, server, worker_name)
    if not server.settings.own_workers:
        raise Refusal(409, "This server was started with --no-workers.")
    if row.cell_id is None and row.name != OWN_TRAINER:
        raise Refusal(409, f"The server runs only one trainer, which is {OWN_TRAINER}.")
    if not row.local:
        await _replace(server, worker_name, "server")
        if row.cell_id is not None:
            server.hub.cells[row.cell_id].owe_stop(f"{caller.name} moved the cell to the server.")
