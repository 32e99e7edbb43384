"""Parts, and the photos of their surfaces."""

import asyncio
import io
from datetime import datetime
from pathlib import Path
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.cad import PartCad
from pegwise.core.photos import read_photo
from pegwise.core.protocol import Sha256
from pegwise.core.scene import Colour, PlainPart
from pegwise.core.tables import PartRow, PhotoRow
from pegwise.server.artifacts import FILE_BODY
from pegwise.server.cad import cad_of, imported_by
from pegwise.server.context import PathId, Server, Services
from pegwise.server.names import Name, locked_ids, require_unlocked, set_name
from pegwise.server.problems import Refusal, find

THUMBNAIL_PX = 384

router = APIRouter(tags=["parts"])
_decoding = asyncio.Lock()  # a decoded phone photo takes hundreds of megabytes


class PartFields(PlainPart):
    """A scene's `[part]` table, except that `surface` cannot name a file."""

    surface: Colour = Field(default="#ebebeb", description="The surface's colour, where there is no photo")


class NewPart(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: Name
    spec: PartFields = PartFields.model_validate({})
    photo_id: Sha256 | None = Field(default=None, description="From `POST /api/photos`")
    import_job_id: UUID | None = Field(
        default=None,
        description="Its meshes replace the shape, size and clearance. Left out, a part keeps those it has",
    )


class Part(BaseModel):
    id: int
    name: str
    spec: PartFields
    photo_id: str | None
    cad: PartCad | None
    locked: bool = Field(description="It has results or a job under way, and cannot be changed or deleted")
    created_at: datetime


class Photo(BaseModel):
    id: str
    width: int
    height: int


def _show(row: PartRow, locked: bool) -> Part:
    spec = PartFields.model_validate(row.spec)
    return Part(
        id=row.id,
        name=row.name,
        spec=spec,
        photo_id=row.photo_id,
        cad=cad_of(row),
        locked=locked,
        created_at=row.created_at,
    )


def _as_measured(spec: PartFields, cad: PartCad) -> PartFields:
    """The simulator uses the meshes. These figures are for whatever else asks for a part's size."""
    figures = cad.figures
    depth_mm = spec.depth_mm if "depth_mm" in spec.model_fields_set else figures.depth_mm
    if depth_mm > (deepest_mm := round(figures.floor_mm - 0.1, 2)):
        reason = (
            f"The peg stops at {figures.floor_mm:g} mm, so at most {deepest_mm:g} mm can count as seated."
        )
        raise Refusal(422, reason, "spec.depth_mm")
    sizes = {
        "size_mm": min(max(figures.size_mm, 2), 30),
        "clearance_mm": min(max(figures.clearance_mm, 0.02), 4),
    }
    return spec.model_copy(update={"shape": "round", "depth_mm": depth_mm, **sizes})


def _save(server: Services, session: Session, row: PartRow, body: NewPart) -> Part:
    if body.photo_id is not None and session.get(PhotoRow, body.photo_id) is None:
        raise Refusal(422, "That photo is not on the server. Upload it first.", "photo_id")
    set_name(session, row, body.name)
    cad = cad_of(row) if body.import_job_id is None else imported_by(server, session, body.import_job_id)
    row.spec = (body.spec if cad is None else _as_measured(body.spec, cad)).model_dump()
    row.photo_id, row.cad = body.photo_id, None if cad is None else cad.model_dump(mode="json")
    session.add(row)
    session.flush()
    return _show(row, locked=False)


@router.get("/parts")
def list_parts(server: Server) -> list[Part]:
    with server.database.read() as session:
        locked = locked_ids(session, "part_id")
        return [_show(row, row.id in locked) for row in session.scalars(select(PartRow).order_by(PartRow.id))]


@router.post("/parts", status_code=201)
def create_part(server: Server, body: NewPart) -> Part:
    with server.database.write() as session:
        return _save(server, session, PartRow(), body)


@router.get("/parts/{part_id}")
def get_part(server: Server, part_id: PathId) -> Part:
    with server.database.read() as session:
        return _show(find(session, PartRow, part_id, "part"), part_id in locked_ids(session, "part_id"))


@router.put("/parts/{part_id}")
def replace_part(server: Server, part_id: PathId, body: NewPart) -> Part:
    with server.database.write() as session:
        row = find(session, PartRow, part_id, "part")
        require_unlocked(session, row)
        return _save(server, session, row, body)


@router.delete("/parts/{part_id}", status_code=204)
def delete_part(server: Server, part_id: PathId) -> None:
    with server.database.write() as session:
        row = find(session, PartRow, part_id, "part")
        require_unlocked(session, row)
        session.delete(row)


def store_photo(server: Services, upload: Path) -> Photo:
    image = read_photo(upload, "The photo")
    image.info.clear()  # neither the place where it was taken nor a colour profile is kept
    width, height = image.size
    whole, small = io.BytesIO(), io.BytesIO()
    image.save(whole, "PNG", compress_level=1)
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(small, "JPEG", quality=85)
    photo_id, thumbnail = server.artifacts.add(whole.getvalue()), server.artifacts.add(small.getvalue())
    with server.database.write() as session:
        session.merge(PhotoRow(id=photo_id, thumbnail=thumbnail, width=width, height=height))
    return Photo(id=photo_id, width=width, height=height)


@router.post("/photos", status_code=201, openapi_extra=FILE_BODY)
async def upload_photo(server: Server, request: Request) -> Photo:
    """The body is the image file itself, as a phone or camera made it."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Refusal(415, "Send the image file itself as the body, not a form (curl: --data-binary @FILE).")
    async with server.artifacts.receive(request) as upload, _decoding:
        return await run_in_threadpool(store_photo, server, upload)


@router.get("/photos/{photo_id}/thumbnail", response_class=FileResponse)
def get_thumbnail(server: Server, photo_id: Sha256) -> FileResponse:
    with server.database.read() as session:
        path = server.artifacts.existing(find(session, PhotoRow, photo_id, "photo").thumbnail)
    return FileResponse(path, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=31536000"})
