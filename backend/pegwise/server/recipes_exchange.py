"""Exporting a recipe, and importing one from another installation or cell."""

import asyncio
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.jobs import SIMULATED_CELL
from pegwise.core.scene import LightingSpec
from pegwise.core.tables import CellRow, LightingRow, PartRow, RecipeRow
from pegwise.server.artifacts import FILE_BODY
from pegwise.server.context import Server, Services
from pegwise.server.names import Name, attachment, name_key, set_name
from pegwise.server.parts import PartFields, store_photo
from pegwise.server.problems import Refusal, find
from pegwise.server.recipes import CellId, Origin, Recipe, show_recipe
from pegwise.server.recipes_file import Manifest, RecipeFile, pack, unpack

router = APIRouter(tags=["recipes"])
_importing = asyncio.Lock()  # a file is held in memory while it is checked


class Archive(Response):
    media_type = "application/zip"


class Destination(BaseModel):
    cell_id: CellId = SIMULATED_CELL
    part_name: Name | None = Field(default=None, description="Replaces the file's")
    lighting_name: Name | None = Field(default=None, description="Replaces the file's")


@router.get("/recipes/{recipe_id}/export", response_class=Archive)
def export_recipe(server: Server, recipe_id: UUID) -> Archive:
    """One file with the recipe, its part and its lighting."""
    with server.database.read() as session:
        row = find(session, RecipeRow, recipe_id, "recipe")
        if row.status not in ("proven", "imported"):
            raise Refusal(409, "Only a recipe that passed its proof can be exported.")
        part, lighting = session.get_one(PartRow, row.part_id), session.get_one(LightingRow, row.lighting_id)
        origin = Origin(
            recipe_id=row.id,
            version=row.version,
            cell=row.cell.name,
            simulated=row.cell.simulated,
            proven=row.status == "proven",
            taught_at=row.created_at if row.origin is None else row.origin["taught_at"],
        )
        place = {
            "part_name": part.name,
            "part": part.spec,
            "cad": part.cad,
            "lighting": {"name": lighting.name, **lighting.spec},
        }
        made = {"skill": row.skill, "method": row.method, "origin": origin, "report": row.report}
    photo = None if part.photo_id is None else server.artifacts.existing(part.photo_id).read_bytes()
    weights = server.artifacts.existing(row.sha256).read_bytes()
    meshes = (
        [server.artifacts.existing(part.cad[k]).read_bytes() for k in ("peg", "hole")] if part.cad else []
    )
    content = pack(RecipeFile(Manifest.model_validate(place | made), weights, photo, meshes))
    stem = f"{row.skill} recipe {row.version} for {part.name} under {lighting.name}"
    return Archive(content, headers=attachment(stem, "pegwise"))


def _match(session: Session, new: PartRow | LightingRow, name: str, model: type[BaseModel], noun: str) -> int:
    """The id of the part or lighting of that name, which is added if there is none."""
    table: Any = type(new)
    known = session.scalar(select(table).filter_by(name_key=name_key(name)))
    if known is None:
        set_name(session, new, name)
        session.add(new)
        session.flush()
        return new.id
    same_meshes = getattr(known, "cad", None) == getattr(new, "cad", None)
    if model.model_validate(known.spec) != model.model_validate(new.spec) or not same_meshes:
        reason = f'The {noun} "{name}" here differs from the one in the file. Import it under another name.'
        raise Refusal(409, reason, f"{noun}_name")
    return int(known.id)


def _import(server: Services, upload: Path, to: Destination) -> Recipe:
    file = unpack(upload)
    manifest, photo_id = file.manifest, None
    if file.photo is not None:
        upload.write_bytes(file.photo)
        photo_id = store_photo(server, upload).id
    part = PartRow(spec=manifest.part.model_dump(), photo_id=photo_id)
    part.cad = None if manifest.cad is None else manifest.cad.model_dump(mode="json")
    for mesh in file.meshes:
        server.artifacts.add(mesh)
    lighting = LightingRow(spec=manifest.lighting.model_dump(exclude={"name"}))
    with server.database.write() as session:
        cell = find(session, CellRow, to.cell_id, "cell")
        lighting_name = to.lighting_name or manifest.lighting.name
        place = {
            "cell_id": cell.id,
            "part_id": _match(session, part, to.part_name or manifest.part_name, PartFields, "part"),
            "lighting_id": _match(session, lighting, lighting_name, LightingSpec, "lighting"),
            "skill": manifest.skill,
        }
        sha256 = server.artifacts.add(file.weights)
        row = session.scalar(select(RecipeRow).filter_by(**place, sha256=sha256).limit(1))
        if row is None:
            # Simulated cells are all alike, so a proof on one holds on another. No other proof travels.
            holds = manifest.origin.proven and manifest.origin.simulated and cell.simulated
            row = RecipeRow(
                **place,
                id=uuid4(),
                method=manifest.method,
                version=1 + (session.scalar(select(func.max(RecipeRow.version)).filter_by(**place)) or 0),
                status="proven" if holds else "imported",
                sha256=sha256,
                card=file.card(),
                report=manifest.report and manifest.report.model_dump(),
                origin=manifest.origin.model_dump(mode="json"),
            )
            session.add(row)
            session.flush()
        return show_recipe(session, row)


@router.post("/recipe-imports", status_code=201, openapi_extra=FILE_BODY)
async def import_recipe(server: Server, request: Request, to: Annotated[Destination, Query()]) -> Recipe:
    """The body is an exported file. The recipe does not go into use, and a repeat returns the first."""
    async with server.artifacts.receive(request) as upload, _importing:
        recipe = await run_in_threadpool(_import, server, upload, to)
    server.hub.announce_change()
    return recipe
