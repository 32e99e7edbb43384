"""Routes for a part's set-up on a cell, its way to production, and the release of its recipes."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.orders import QUALIFYING_PIECES
from pegwise.core.part_setup import SIMULATED_SETUP, SIMULATED_WORKSPACE, PartSetup
from pegwise.core.tables import CellRow, PartRow, PartSetupRow, RecipeRow, now
from pegwise.server.cells.state import Action, describe_cell, unless
from pegwise.server.context import Caller, PathId, Server, Services
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal, find
from pegwise.server.production.jobs import untriable, untunable
from pegwise.server.production.store import NO_SETUP, mode_of, not_changed_over, not_producible
from pegwise.server.recipes import Recipe, put_in_use, show_recipe
from pegwise.server.setup.store import setup_of

MAX_LISTED = 50
_HARMLESS = {"rule", "checklist", "feel_centre", "tool_name", "grasp_mm"}  # these move nothing elsewhere

router = APIRouter(tags=["production"])


class Standing(BaseModel):
    """A recipe on its way to production."""

    recipe: Recipe
    error_mm: float | None = Field(description="The encoder's, on the fresh pieces that it passed")
    qualify: Action
    release: Action
    tune: Action


class Readiness(BaseModel):
    setup: PartSetup | None
    changed_at: datetime | None
    suggestion: PartSetup | None = Field(description="For a simulated cell")
    checklist: list[str] = Field(description="To go through before a changeover's first piece")
    changed_over: bool
    recipes: list[Standing] = Field(description="Newest first")
    change_over: Action
    produce: Action


def _checklist(part: PartRow, setup: PartSetup) -> list[str]:
    tool = [f"The tool on the arm is: {setup.tool_name}."] if setup.tool_name else []
    tcp = (
        ["The pendant's active TCP is at {:g}, {:g}, {:g} mm.".format(*setup.tool.tcp_mm)]
        if setup.tool
        else []
    )
    return [
        *tool,
        *tcp,
        f"The fixture holds an empty {part.name}.",
        f"The {'tray is full of' if setup.tray else 'feeder holds'} pegs for it.",
        "The reject bin is in place.",
        *setup.checklist,
        "The arm's way is free, and nobody is in the cell.",
    ]


def _no_release(row: RecipeRow) -> str | None:
    if row.baseline is None:
        return f"It must first pass on {QUALIFYING_PIECES} fresh pieces."
    return "It is released." if row.release and row.release["baseline"] == row.baseline else None


def _readiness(server: Services, session: Session, cell: CellRow, part: PartRow) -> Readiness:
    row = session.get(PartSetupRow, (cell.id, part.id))
    setup = None if row is None else PartSetup(**row.setup)
    no_motion = describe_cell(session, server.hub, cell).actions.teach.reason
    no_changeover = not_changed_over(cell, row)
    place = {"cell_id": cell.id, "part_id": part.id, "skill": "seam"}
    usable = select(RecipeRow).filter_by(**place).where(RecipeRow.status.in_(("proven", "candidate")))
    recipes = session.scalars(usable.order_by(RecipeRow.created_at.desc()).limit(MAX_LISTED)).all()
    untaught = None if recipes else "This part has no recipe. Teach it first."
    return Readiness(
        setup=setup,
        changed_at=None if row is None else row.changed_at,
        suggestion=SIMULATED_SETUP if cell.simulated else None,
        checklist=[] if setup is None else _checklist(part, setup),
        changed_over=no_changeover is None,
        recipes=[
            Standing(
                recipe=show_recipe(session, recipe),
                error_mm=recipe.baseline["error_mm"] if recipe.baseline else None,
                qualify=unless(untriable(session, cell, recipe) or no_changeover or no_motion),
                release=unless(_no_release(recipe)),
                tune=unless(untunable(session, recipe)),
            )
            for recipe in recipes
        ],
        change_over=unless(NO_SETUP if setup is None else untaught or no_motion),
        produce=unless(not_producible(session, cell, part.id) or no_motion),
    )


@router.get("/cells/{cell_id}/parts/{part_id}")
def get_readiness(server: Server, cell_id: str, part_id: PathId) -> Readiness:
    """A part's set-up on a cell, and what still stands between it and production."""
    with server.database.read() as session:
        cell, part = find(session, CellRow, cell_id, "cell"), find(session, PartRow, part_id, "part")
        return _readiness(server, session, cell, part)


@router.put("/cells/{cell_id}/parts/{part_id}/setup")
def replace_part_setup(server: Server, cell_id: str, part_id: PathId, setup: PartSetup) -> Readiness:
    """A change to a pose, the tool or the grip calls for a new changeover."""
    with server.database.write() as session:
        cell, part = find(session, CellRow, cell_id, "cell"), find(session, PartRow, part_id, "part")
        if any(mode_of(job) and job.part_id == part.id for job in active_jobs(session, cell.id)):
            raise Refusal(409, "A set-up cannot change while its part is being made. End that job first.")
        real = setup_of(cell)
        if real is None and (setup.tool or setup.grip):
            raise Refusal(422, "A simulated cell has no tool or grip to load. Leave them out.")
        if (reason := setup.outside(real.workspace if real else SIMULATED_WORKSPACE)) is not None:
            raise Refusal(422, reason)
        row = session.get(PartSetupRow, (cell.id, part.id))
        moves = setup.model_dump(exclude=_HARMLESS)
        loaded = (
            row is not None and row.loaded and PartSetup(**row.setup).model_dump(exclude=_HARMLESS) == moves
        )
        stored = {"setup": setup.model_dump(mode="json"), "changed_at": now(), "loaded": loaded}
        session.merge(PartSetupRow(cell_id=cell.id, part_id=part.id, **stored))
        shown = _readiness(server, session, cell, part)
    server.hub.announce_change()
    return shown


@router.post("/recipes/{recipe_id}/release")
def release_for_production(server: Server, user: Caller, recipe_id: UUID) -> Recipe:
    """Also puts it into use. A job under way keeps its recipes. To roll back, `use` an earlier one."""
    with server.database.write() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
        if (reason := _no_release(row)) is None:
            row.release = {"by": user.name, "at": now().isoformat(), "baseline": row.baseline}
        elif row.release is None:
            raise Refusal(409, reason)
        if not show_recipe(session, row).in_use:
            put_in_use(session, row, user.name)
        shown = show_recipe(session, row)
    server.hub.announce_change()
    return shown
