"""Seeing who controls a cell, taking it over and handing it over."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.tables import CellRow, UserRow
from pegwise.server.auth.roles import needs, role_refusal
from pegwise.server.cells.state import Action, unless
from pegwise.server.context import Caller, Server, Services
from pegwise.server.jobs.store import active_jobs
from pegwise.server.problems import Refusal, find

router = APIRouter(tags=["control"])


class Control(BaseModel):
    cell_id: str
    holder: str | None = Field(description="Null while the cell is free")
    mine: bool
    command: Action = Field(description="Whether the caller may start jobs, jog and Reset")
    take: Action


def describe_control(server: Services, session: Session, cell_id: str, user: UserRow) -> Control:
    holder = server.holders.current(session, server.hub, cell_id)
    no_command = no_take = role_refusal(user, "operator")
    if no_command is None and holder is not None and holder.user_id != user.id:
        no_command = holder.refusal
        if active_jobs(session, cell_id):
            if server.hub.cells[cell_id].jogger is not None:
                no_take = f"{holder.name} is jogging the arm. Wait for them, or press Stop."
            elif role_refusal(user, "engineer") is not None:
                no_take = f"{holder.name} has a job under way. Only an engineer can take over before it ends."
    return Control(
        cell_id=cell_id,
        holder=None if holder is None else holder.name,
        mine=holder is not None and holder.user_id == user.id,
        command=unless(no_command),
        take=unless(no_take),
    )


@router.get("/control")
def list_control(server: Server, caller: Caller) -> list[Control]:
    with server.database.read() as session:
        cell_ids = session.scalars(select(CellRow.id).order_by(CellRow.id)).all()
        return [describe_control(server, session, cell_id, caller) for cell_id in cell_ids]


@router.post("/cells/{cell_id}/control", openapi_extra=needs("operator"))
def take_control(server: Server, caller: Caller, cell_id: str) -> Control:
    """Take the cell over from whoever has it. Nothing moves or stops. A free cell needs no such call."""
    with server.database.write() as session:  # so that no job starts between the check and the taking
        find(session, CellRow, cell_id, "cell")
        if (reason := describe_control(server, session, cell_id, caller).take.reason) is not None:
            raise Refusal(409, reason)
        server.holders.take(server.hub, cell_id, caller)
        return describe_control(server, session, cell_id, caller)


@router.delete("/cells/{cell_id}/control", openapi_extra=needs("operator"))
def release_control(server: Server, caller: Caller, cell_id: str) -> Control:
    """Hand the cell over to whoever commands it next. A job under way goes on."""
    with server.database.read() as session:
        find(session, CellRow, cell_id, "cell")
        server.holders.release(server.hub, cell_id, caller.id)
        return describe_control(server, session, cell_id, caller)
