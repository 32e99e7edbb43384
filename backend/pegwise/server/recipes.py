"""Recipes, and the pointer to the one in use."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import RowId, SkillName
from pegwise.core.results import TeachReport
from pegwise.core.tables import RecipeInUseRow, RecipeRow, now
from pegwise.server.context import Server
from pegwise.server.problems import Refusal, find

router = APIRouter(tags=["recipes"])


class Recipe(BaseModel):
    id: UUID
    job_id: UUID = Field(description="The teach job that made it")
    cell_id: str
    simulated: bool
    part_id: int
    lighting_id: int
    skill: SkillName
    method: str
    version: int = Field(description="Counts from 1 for each cell, part, lighting and skill")
    status: Literal["proving", "proven", "unproven"]
    in_use: bool
    parent_id: UUID | None = Field(description="The recipe that Teach started from")
    created_at: datetime


class RecipeDetail(Recipe):
    card: dict[str, Any]
    report: TeachReport | None = Field(description="What Teach measured; only seam has one")


def put_in_use(session: Session, recipe: RecipeRow) -> None:
    """The one function that moves the pointer."""
    if recipe.status != "proven":
        raise Refusal(409, "Only a recipe that passed its proof can go into use.")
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


def starting_point(
    session: Session, cell_id: str, part_id: int, lighting_id: int, method: str
) -> UUID | None:
    """The part's seam recipe in use by this method: under this lighting if there is one, else the newest."""
    return session.scalar(
        select(RecipeRow.id)
        .join(RecipeInUseRow, RecipeInUseRow.recipe_id == RecipeRow.id)
        .where(RecipeRow.cell_id == cell_id, RecipeRow.part_id == part_id)
        .where(RecipeRow.skill == "seam", RecipeRow.method == method)
        .order_by((RecipeRow.lighting_id == lighting_id).desc(), RecipeInUseRow.since.desc())
        .limit(1)
    )


def _fields(row: RecipeRow, in_use: bool) -> dict[str, Any]:
    derived = {"simulated": row.cell.simulated, "in_use": in_use}
    return {name: getattr(row, name) for name in Recipe.model_fields.keys() - derived} | derived


@router.get("/recipes")
def list_recipes(
    server: Server,
    cell_id: str | None = None,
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
        in_use = recipe_in_use(session, row.cell_id, row.part_id, row.lighting_id, row.skill) == row.id
        return RecipeDetail.model_validate(_fields(row, in_use) | {"card": row.card, "report": row.report})


@router.get("/recipes/{recipe_id}/file", response_class=FileResponse)
def download_recipe(server: Server, recipe_id: UUID) -> FileResponse:
    """A safetensors file with the recipe's card inside."""
    with server.database.read() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
    return server.artifacts.download(row.sha256, f"recipe-{row.id}.safetensors")
