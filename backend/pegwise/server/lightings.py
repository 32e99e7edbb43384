"""Named light conditions."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.scene import LightingSpec
from pegwise.core.tables import LightingRow
from pegwise.server.context import PathId, Server
from pegwise.server.names import Name, locked_ids, require_unlocked, set_name
from pegwise.server.problems import find

router = APIRouter(tags=["lightings"])


class NewLighting(LightingSpec):
    """A scene's `[lighting]` table, with the name required."""

    name: Name


class Lighting(NewLighting):
    id: int
    locked: bool = Field(description="It has results or a job under way, and cannot be changed or deleted")
    created_at: datetime


def _show(row: LightingRow, locked: bool) -> Lighting:
    return Lighting(id=row.id, name=row.name, locked=locked, created_at=row.created_at, **row.spec)


def _save(session: Session, row: LightingRow, body: NewLighting) -> Lighting:
    set_name(session, row, body.name)
    row.spec = body.model_dump(exclude={"name"})
    session.add(row)
    session.flush()
    return _show(row, locked=False)


@router.get("/lightings")
def list_lightings(server: Server) -> list[Lighting]:
    with server.database.read() as session:
        locked = locked_ids(session, "lighting_id")
        rows = session.scalars(select(LightingRow).order_by(LightingRow.id))
        return [_show(row, row.id in locked) for row in rows]


@router.post("/lightings", status_code=201)
def create_lighting(server: Server, body: NewLighting) -> Lighting:
    with server.database.write() as session:
        return _save(session, LightingRow(), body)


@router.put("/lightings/{lighting_id}")
def replace_lighting(server: Server, lighting_id: PathId, body: NewLighting) -> Lighting:
    with server.database.write() as session:
        row = find(session, LightingRow, lighting_id, "lighting")
        require_unlocked(session, row)
        return _save(session, row, body)


@router.delete("/lightings/{lighting_id}", status_code=204)
def delete_lighting(server: Server, lighting_id: PathId) -> None:
    with server.database.write() as session:
        row = find(session, LightingRow, lighting_id, "lighting")
        require_unlocked(session, row)
        session.delete(row)
