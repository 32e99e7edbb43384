"""What maintenance asks of a cell: how much it has worked, and how old its zero and calibrations are."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from pegwise.core.tables import CellRow, DemonstrationRow, JobRow, RecipeInUseRow, RecipeRow, now
from pegwise.server.auth.roles import needs
from pegwise.server.context import Server
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal, find
from pegwise.server.setup.store import basis_of, setup_of

router = APIRouter()


class Gels(BaseModel):
    contacts: int = Field(description="Insertions and demonstrations since they were changed")
    changed_at: datetime | None
    calibrated_at: datetime | None = Field(description="Null if no calibration fits the present set-up")


class Upkeep(BaseModel):
    insertions: int = Field(description="Ever made on this cell, proofs included")
    force_confirmed_at: datetime | None = Field(description="A real cell's hand push, if it still holds")
    oldest_recipe_at: datetime | None = Field(description="Of those in use. Each holds a camera calibration")
    gels: Gels | None = Field(description="Of a real cell with tactile fingers")


def _insertions(session: Session, cell_id: str, *only: ColumnElement[bool]) -> int:
    return int(session.scalar(select(func.sum(JobRow.trials)).where(JobRow.cell_id == cell_id, *only)) or 0)


def _last_step(session: Session, cell_id: str, step: str) -> datetime | None:
    done = select(func.max(JobRow.ended_at)).filter_by(cell_id=cell_id, kind="commission", state="succeeded")
    return session.scalar(done.where(JobRow.request["step"].as_string() == step))


def _upkeep(session: Session, cell: CellRow) -> Upkeep:
    setup, gels = setup_of(cell), None
    if setup and setup.fingers:
        since = [] if cell.gels_changed_at is None else [JobRow.created_at > cell.gels_changed_at]
        shown = (
            select(func.count()).select_from(DemonstrationRow).join(JobRow).where(JobRow.cell_id == cell.id)
        )
        gels = Gels(
            contacts=_insertions(session, cell.id, *since)
            + session.execute(shown.where(*since)).scalar_one(),
            changed_at=cell.gels_changed_at,
            calibrated_at=_last_step(session, cell.id, "calibrate")
            if basis_of(session, cell.id, setup)
            else None,
        )
    in_use = select(func.min(RecipeRow.created_at)).join(
        RecipeInUseRow, RecipeInUseRow.recipe_id == RecipeRow.id
    )
    return Upkeep(
        insertions=_insertions(session, cell.id),
        force_confirmed_at=_last_step(session, cell.id, "push") if setup and setup.force_confirmed else None,
        oldest_recipe_at=session.scalar(in_use.where(RecipeInUseRow.cell_id == cell.id)),
        gels=gels,
    )


@router.get("/cells/{cell_id}/upkeep")
def get_upkeep(server: Server, cell_id: str) -> Upkeep:
    with server.database.read() as session:
        return _upkeep(session, find(session, CellRow, cell_id, "cell"))


@router.post("/cells/{cell_id}/new-gels", openapi_extra=needs("operator"))
def note_new_gels(server: Server, cell_id: str) -> Upkeep:
    """Say that the tactile gels have been changed, which restarts their count."""
    with server.database.write() as session:
        cell = find(session, CellRow, cell_id, "cell")
        if _upkeep(session, cell).gels is None:
            raise Refusal(409, "This cell has no tactile gels to change.")
        if active_jobs(session, cell_id):
            raise Refusal(409, "Finish or cancel the cell's job first.")
        cell.gels_changed_at = now()
        shown = _upkeep(session, cell)
    server.hub.announce_change()
    return shown
