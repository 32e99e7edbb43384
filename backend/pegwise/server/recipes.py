"""Recipes with their history and lineage, and the pointer to the one in use."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import RowId, SkillName, TeachRequest
from pegwise.core.results import TeachReport
from pegwise.core.tables import JobRow, RecipeInUseRow, RecipeRow, now
from pegwise.core.tables.outcomes import RecipeMoveRow
from pegwise.server.context import Caller, Server
from pegwise.server.names import Name
from pegwise.server.problems import Refusal, find

MAX_LISTED = 200
"""Of a recipe's ancestors, and of a pointer's moves."""
CellId = Annotated[str, Field(max_length=64, pattern=r"^[a-z0-9-]+$")]

router = APIRouter(tags=["recipes"])


class Origin(BaseModel):
    """What the recipe was where it was exported."""

    recipe_id: UUID
    version: int = Field(ge=1, lt=2**31)
    cell: Name
    simulated: bool
    proven: bool
    taught_at: datetime


class Release(BaseModel):
    by: str
    at: datetime


class Recipe(BaseModel):
    id: UUID
    job_id: UUID | None = Field(description="The teach or tune job that made it; null if it was imported")
    cell_id: str
    simulated: bool
    part_id: int
    lighting_id: int
    skill: SkillName
    method: str
    version: int = Field(description="Counts from 1 for each cell, part, lighting and skill")
    status: Literal["proving", "proven", "unproven", "imported", "candidate"] = Field(
        description="`imported` awaits a proof on this cell, and a tuned `candidate` awaits fresh pieces"
    )
    release: Release | None = Field(description="For production")
    in_use: bool
    parent_id: UUID | None = Field(description="The recipe that Teach started from")
    origin: Origin | None = Field(description="Where an imported recipe came from")
    no_use: str | None = Field(description="Why it cannot be put into use")
    created_at: datetime


class RecipeMove(BaseModel):
    recipe_id: UUID
    version: int
    time: datetime
    by: str | None = Field(description="Who chose it; null where it went into use by passing its proof")


class RecipeDetail(Recipe):
    ancestors: list[Recipe] = Field(description="Its parent first")
    children: list[Recipe]
    weights_job_id: UUID | None = Field(description="The train job that the first of its line started from")
    moves: list[RecipeMove] = Field(description="For its cell, part, lighting and skill; newest first")
    card: dict[str, Any]
    report: TeachReport | None = Field(description="What Teach measured; only seam has one")


def _no_use(recipe: RecipeRow) -> str | None:
    if recipe.status == "imported":
        return "An imported recipe goes into use only by passing a proof on this cell."
    if recipe.status == "candidate":
        return "A tuned recipe goes into use only after it has passed on fresh pieces."
    return None if recipe.status == "proven" else "Only a recipe that passed its proof can go into use."


def put_in_use(session: Session, recipe: RecipeRow, by: str | None = None) -> None:
    """The one function that moves the pointer."""
    if (reason := _no_use(recipe)) is not None:
        raise Refusal(409, reason)
    session.add(RecipeMoveRow(recipe_id=recipe.id, time=now(), by=by))
    session.merge(
        RecipeInUseRow(
            cell_id=recipe.cell_id,
            part_id=recipe.part_id,
            lighting_id=recipe.lighting_id,
            skill=recipe.skill,
            recipe_id=recipe.id,
            since=now(),
        )
    )


def recipe_in_use(
    session: Session, cell_id: str, part_id: int, lighting_id: int, skill: SkillName
) -> UUID | None:
    pointer = session.get(RecipeInUseRow, (cell_id, part_id, lighting_id, skill))
    return None if pointer is None else pointer.recipe_id


def check_provable(session: Session, request: TeachRequest, arms: int | None) -> None:
    recipe = find(session, RecipeRow, request.recipe_id, "recipe")
    if any(
        getattr(recipe, key) != getattr(request, key)
        for key in ("cell_id", "part_id", "lighting_id", "skill")
    ):
        raise Refusal(422, "That recipe is for another cell, part, lighting or skill.", "recipe_id")
    if arms is not None and arms != recipe.card["sensors"]["arms"]:
        raise Refusal(422, "That recipe is for another number of arms.", "recipe_id")


def starting_point(
    session: Session, cell_id: str, part_id: int, lighting_id: int, method: str
) -> UUID | None:
    """The seam recipe of this method that Teach tunes on from.

    One that was imported since the pointer last moved and awaits a proof, or else the part's recipe in use:
    under this lighting if there is one, else the newest.
    """
    place = {"cell_id": cell_id, "part_id": part_id, "lighting_id": lighting_id, "skill": "seam"}
    imported = select(RecipeRow.id).filter_by(**place, method=method, status="imported")
    if (since := session.scalar(select(RecipeInUseRow.since).filter_by(**place))) is not None:
        imported = imported.where(RecipeRow.created_at > since)
    return session.scalar(imported.order_by(RecipeRow.version.desc()).limit(1)) or session.scalar(
        select(RecipeRow.id)
        .join(RecipeInUseRow, RecipeInUseRow.recipe_id == RecipeRow.id)
        .where(RecipeRow.cell_id == cell_id, RecipeRow.part_id == part_id)
        .where(RecipeRow.skill == "seam", RecipeRow.method == method)
        .order_by((RecipeRow.lighting_id == lighting_id).desc(), RecipeInUseRow.since.desc())
        .limit(1)
    )


def _fields(row: RecipeRow, in_use: bool) -> dict[str, Any]:
    derived = {"simulated": row.cell.simulated, "in_use": in_use, "no_use": _no_use(row)}
    return {name: getattr(row, name) for name in Recipe.model_fields.keys() - derived} | derived


def show_recipe(session: Session, row: RecipeRow) -> Recipe:
    in_use = recipe_in_use(session, row.cell_id, row.part_id, row.lighting_id, row.skill) == row.id
    return Recipe(**_fields(row, in_use))


@router.get("/recipes")
def list_recipes(
    server: Server,
    cell_id: CellId | None = None,
    part_id: RowId | None = None,
    lighting_id: RowId | None = None,
    skill: SkillName | None = None,
    in_use: bool | None = None,
) -> list[Recipe]:
    """Newest first."""
    filters = {"cell_id": cell_id, "part_id": part_id, "lighting_id": lighting_id, "skill": skill}
    used = RecipeRow.id.in_(select(RecipeInUseRow.recipe_id))
    query = select(RecipeRow, used).filter_by(**{k: v for k, v in filters.items() if v is not None})
    if in_use is not None:
        query = query.where(used if in_use else ~used)
    with server.database.read() as session:
        return [
            Recipe(**_fields(*row)) for row in session.execute(query.order_by(RecipeRow.created_at.desc()))
        ]


@router.get("/recipes/{recipe_id}")
def get_recipe(server: Server, recipe_id: UUID) -> RecipeDetail:
    with server.database.read() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
        line = [row]
        while line[-1].parent_id is not None and len(line) <= MAX_LISTED:
            line.append(session.get_one(RecipeRow, line[-1].parent_id))
        children = session.scalars(
            select(RecipeRow).filter_by(parent_id=row.id).order_by(RecipeRow.created_at)
        )
        request = session.scalar(select(JobRow.request).filter_by(id=line[-1].job_id)) or {}
        moves = (
            select(RecipeMoveRow.recipe_id, RecipeRow.version, RecipeMoveRow.time, RecipeMoveRow.by)
            .join(RecipeRow)
            .filter_by(cell_id=row.cell_id, part_id=row.part_id, lighting_id=row.lighting_id, skill=row.skill)
        )
        moved = session.execute(moves.order_by(RecipeMoveRow.id.desc()).limit(MAX_LISTED)).mappings().all()
        related = {
            "ancestors": [show_recipe(session, ancestor) for ancestor in line[1:]],
            "children": [show_recipe(session, child) for child in children],
            "weights_job_id": request.get("weights_job_id"),
            "moves": moved,
        }
        return RecipeDetail.model_validate(
            dict(show_recipe(session, row), card=row.card, report=row.report) | related
        )


@router.post("/recipes/{recipe_id}/use")
def use_recipe(server: Server, user: Caller, recipe_id: UUID) -> Recipe:
    """Roll back, or forward, to a proven recipe. Nothing moves, and a run under way keeps the one it has."""
    with server.database.write() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
        if not show_recipe(session, row).in_use:
            put_in_use(session, row, user.name)
        shown = show_recipe(session, row)
    server.hub.announce_change()
    return shown


@router.get("/recipes/{recipe_id}/file", response_class=FileResponse)
def download_recipe(server: Server, recipe_id: UUID) -> FileResponse:
    """A safetensors file with the recipe's card inside."""
    with server.database.read() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
    return server.artifacts.download(row.sha256, f"recipe-{row.id}.safetensors")
