"""Which part a cell is changed over to, and which recipes are released for it."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from pegwise.core.orders import Mode, Production
from pegwise.core.part_setup import PartSetup
from pegwise.core.setup import Setup
from pegwise.core.tables import CellRow, JobRow, PartSetupRow, RecipeInUseRow, RecipeRow
from pegwise.server.setup.store import needing_proof, setup_of

NO_SETUP = "This part has no set-up on this cell. An engineer teaches its poses first."


def production_of(job: JobRow) -> Production | None:
    """None for any job but production."""
    asked = job.request.get("production")
    return None if asked is None else Production(**asked)


def mode_of(job: JobRow) -> Mode | None:
    production = production_of(job)
    return None if production is None else production.mode


def with_tool(cell: Setup, part: PartSetup) -> Setup:
    return cell.model_copy(update={"tool": part.tool or cell.tool, "gripper": part.grip or cell.gripper})


def note_job(session: Session, job: JobRow) -> None:
    """A job for another part has had its fixture in the cell. A changeover holds only once it has passed."""
    if job.cell_id is not None and job.part_id is not None:
        voided = update(PartSetupRow).filter_by(cell_id=job.cell_id).values(loaded=False)
        others = voided.where(PartSetupRow.part_id != job.part_id)
        session.execute(voided if mode_of(job) == "first_piece" else others)


def note_end(session: Session, job: JobRow) -> None:
    if job.state == "succeeded" and mode_of(job) == "first_piece":
        session.get_one(PartSetupRow, (job.cell_id, job.part_id)).loaded = True


def not_changed_over(cell: CellRow, row: PartSetupRow | None) -> str | None:
    if row is None:
        return NO_SETUP
    if not row.loaded:
        return "The cell is not changed over to this part. Do the changeover, with its slow first piece."
    if (setup := setup_of(cell)) and with_tool(setup, PartSetup(**row.setup)) != setup:
        return "The cell's tool or grip has changed since the changeover. Do the changeover again."
    return None


def released_recipes(session: Session, cell: CellRow, part_id: int) -> Sequence[RecipeRow]:
    """For each lighting the one in use, if it is released and still holds for the cell's camera and tool."""
    setup = setup_of(cell)
    query = (
        select(RecipeRow)
        .join(RecipeInUseRow, RecipeInUseRow.recipe_id == RecipeRow.id)
        .where(RecipeRow.cell_id == cell.id, RecipeRow.part_id == part_id, RecipeRow.release.is_not(None))
        .where(RecipeRow.id.not_in(needing_proof(session, cell.id, setup) if setup else []))
    )
    return session.scalars(query.order_by(RecipeRow.lighting_id)).all()


def not_producible(session: Session, cell: CellRow, part_id: int) -> str | None:
    unreleased = (
        "No recipe of this part is released. Try one on fresh pieces, and have an engineer release it."
    )
    reason = not_changed_over(cell, session.get(PartSetupRow, (cell.id, part_id)))
    return reason or (None if released_recipes(session, cell, part_id) else unreleased)
