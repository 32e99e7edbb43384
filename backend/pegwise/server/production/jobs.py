"""What production and tune jobs need before they are queued, and what their workers are given."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import FEWEST_LESSONS, RunRequest, TuneRequest
from pegwise.core.orders import Production
from pegwise.core.part_setup import PartSetup
from pegwise.core.plans import Lesson, Plan, PlannedRecipe
from pegwise.core.tables import CellRow, JobRow, LightingRow, PartRow, PartSetupRow, RecipeRow, TrialRow
from pegwise.server.cells.hub import Hub
from pegwise.server.cells.state import UNPROVEN, UNTAUGHT, describe_cell
from pegwise.server.problems import Refusal, find
from pegwise.server.production.store import (
    NO_SETUP,
    mode_of,
    not_changed_over,
    not_producible,
    released_recipes,
    with_tool,
)
from pegwise.server.recipes import recipe_in_use
from pegwise.server.setup.store import setup_of

_TITLES = {"produce": "Produce {}", "qualify": "Try {} on fresh pieces", "first_piece": "Change over to {}"}


def _require(reason: str | None) -> None:
    if reason is not None:
        raise Refusal(409, reason)


def untriable(session: Session, cell: CellRow, recipe: RecipeRow) -> str | None:
    """Why a recipe cannot go through the production cycle."""
    if recipe.skill != "seam" or not recipe.card.get("calibration"):
        return "Production needs a seam recipe of the default method."
    if recipe.status not in ("proven", "candidate"):
        return "Only a recipe that passed its proof, or was tuned from one, can make pieces."
    setup = setup_of(cell)
    proven_with = session.scalar(select(JobRow.fingerprint).filter_by(id=recipe.job_id))
    return UNPROVEN if setup and proven_with != setup.fingerprint() else None


def _load(cell: CellRow, part: PartSetup, production: Production) -> None:
    if not cell.simulated and production.bad_share:
        raise Refusal(422, "Only a simulated cell can be given bad pieces.", "production.bad_share")
    if cell.simulated and production.source == "robot":
        raise Refusal(422, "A simulated cell has no program of its own.", "production.source")
    if production.first_hole > len(part.holes):
        raise Refusal(422, f"The set-up has no hole {production.first_hole}.", "production.first_hole")
    if production.first_slot > (part.slots or 1):
        raise Refusal(422, f"The set-up has no tray slot {production.first_slot}.", "production.first_slot")
    if (setup := setup_of(cell)) is None:
        return
    loaded = with_tool(setup, part)
    _require(part.outside(setup.workspace))
    _require(None if loaded.gripper else "Production needs a gripper. Add one to the cell's set-up.")
    if production.mode == "first_piece" and loaded != setup:
        cell.setup, cell.preflight = loaded.model_dump(mode="json"), None


def prepare_production(session: Session, hub: Hub, request: RunRequest, cell: CellRow, job: JobRow) -> None:
    """A refusal undoes the transaction, and with it the tool that a changeover has loaded."""
    production = request.production
    assert production is not None
    part = find(session, PartRow, request.part_id, "part")
    lighting = find(session, LightingRow, request.lighting_id, "lighting")
    if (row := session.get(PartSetupRow, (cell.id, part.id))) is None:
        raise Refusal(409, NO_SETUP)
    _load(cell, PartSetup(**row.setup), production)
    _require(describe_cell(session, hub, cell, part.id, lighting.id).actions.teach.reason)
    if production.mode == "produce":
        _require(not_producible(session, cell, part.id))
    else:
        _require(not_changed_over(cell, row) if production.mode == "qualify" else None)
        job.recipe_id = production.recipe_id or recipe_in_use(session, cell.id, part.id, lighting.id, "seam")
        _require(None if job.recipe_id else UNTAUGHT["seam"])
        recipe = find(session, RecipeRow, job.recipe_id, "recipe")
        if (recipe.cell_id, recipe.part_id, recipe.lighting_id) != (cell.id, part.id, lighting.id):
            raise Refusal(422, "That recipe is for another cell, part or lighting.", "production.recipe_id")
        _require(untriable(session, cell, recipe))
    if (setup := setup_of(cell)) is not None:
        job.fingerprint = setup.fingerprint()
    job.part_id, job.lighting_id = part.id, lighting.id
    job.title = _TITLES[production.mode].format(part.name)


def plan_of(session: Session, job: JobRow) -> Plan | None:
    if (mode := mode_of(job)) is None or job.cell is None or job.part_id is None:
        return None
    rows = (
        released_recipes(session, job.cell, job.part_id)
        if mode == "produce"
        else [session.get_one(RecipeRow, job.recipe_id)]
    )
    recipes = [
        PlannedRecipe(
            id=row.id,
            sha256=row.sha256,
            title=f"recipe {row.version} for {session.get_one(LightingRow, row.lighting_id).name}",
            baseline=row.release["baseline"] if row.release and mode == "produce" else None,
        )
        for row in sorted(rows, key=lambda row: row.lighting_id != job.lighting_id)
    ]
    setup = session.get_one(PartSetupRow, (job.cell_id, job.part_id)).setup
    return Plan(setup=PartSetup(**setup), recipes=recipes)


def lessons_of(session: Session, recipe: RecipeRow, most: int) -> Sequence[Lesson]:
    """The newest pieces that it seated, whose centre was felt and whose recording is still kept."""
    query = (
        select(TrialRow.recording, TrialRow.evidence)
        .where(TrialRow.recipe_id == recipe.id, TrialRow.success, TrialRow.claimed)
        .where(TrialRow.recording.is_not(None), TrialRow.evidence["centred"].as_boolean())
        .where(TrialRow.evidence["error_mm"].as_float().is_not(None))
    )
    rows = session.execute(query.order_by(TrialRow.serial.desc()).limit(most)).all()
    return [Lesson(recording=row.recording, labels=row.evidence["labels"]) for row in reversed(rows)]


def untunable(session: Session, recipe: RecipeRow) -> str | None:
    if (count := len(lessons_of(session, recipe, FEWEST_LESSONS))) < FEWEST_LESSONS:
        return (
            f"Tuning needs {FEWEST_LESSONS} recorded production pieces whose centre was felt, "
            f"and this recipe has {count}."
        )
    return None


def prepare_tuning(session: Session, request: TuneRequest, job: JobRow) -> None:
    recipe = find(session, RecipeRow, request.recipe_id, "recipe")
    _require(untunable(session, recipe))
    part, lighting = (
        session.get_one(PartRow, recipe.part_id),
        session.get_one(LightingRow, recipe.lighting_id),
    )
    job.skill, job.part_id, job.lighting_id = "seam", part.id, lighting.id
    # What it makes holds for the same camera and tool as what it starts from.
    job.fingerprint = session.scalar(select(JobRow.fingerprint).filter_by(id=recipe.job_id))
    job.title = f"Tune recipe {recipe.version} of {part.name} under {lighting.name}, for {recipe.cell.name}"
