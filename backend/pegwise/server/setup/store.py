"""A real cell's stored set-up, and the recipes that were proven under another."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.protocol import BASIS_FILE
from pegwise.core.setup import Setup
from pegwise.core.tables import CellRow, JobFileRow, JobRow, RecipeInUseRow, RecipeRow


def setup_of(cell: CellRow) -> Setup | None:
    return None if cell.setup is None else Setup.model_validate(cell.setup)


def basis_of(session: Session, cell_id: str, setup: Setup) -> str | None:
    """The hash of the newest calibration of the fingers that was made with this camera, fingers and tool."""
    return session.scalar(
        select(JobFileRow.sha256)
        .join(JobRow, JobRow.id == JobFileRow.job_id)
        .where(JobFileRow.name == BASIS_FILE, JobRow.cell_id == cell_id, JobRow.state == "succeeded")
        .where(JobRow.fingerprint == setup.fingerprint())
        .order_by(JobRow.number.desc())
        .limit(1)
    )


def needing_proof(session: Session, cell_id: str, setup: Setup) -> list[UUID]:
    """The recipes in use whose proof was made with another camera, mount or tool."""
    query = (
        select(RecipeRow.id)
        .join(RecipeInUseRow, RecipeInUseRow.recipe_id == RecipeRow.id)
        .outerjoin(JobRow, JobRow.id == RecipeRow.job_id)
        .where(RecipeInUseRow.cell_id == cell_id, JobRow.fingerprint.is_distinct_from(setup.fingerprint()))
    )
    return list(session.scalars(query.order_by(RecipeRow.created_at)))
