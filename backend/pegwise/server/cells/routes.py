"""Routes for cells, and the viewers' socket."""

import asyncio
from contextlib import suppress

import msgpack
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool

from pegwise.core.jobs import RowId, SkillName
from pegwise.core.tables import CellRow
from pegwise.server.cells import upkeep
from pegwise.server.cells.feed import Feed, Viewer
from pegwise.server.cells.hub import CellLink
from pegwise.server.cells.state import Cell, describe_cell
from pegwise.server.context import Caller, Credential, Server, Services
from pegwise.server.jobs.store import cancel_queued_motion
from pegwise.server.problems import Refusal, find, outage
from pegwise.server.setup import routes as setup

MAX_VIEWERS = 200
BAD_MESSAGE, SIGNED_OUT, TRY_LATER = 1003, 1008, 1013

router = APIRouter(tags=["cells"])
router.include_router(setup.router)
router.include_router(upkeep.router)


def link_of(server: Services, cell_id: str) -> CellLink:
    if cell_id not in server.hub.cells:
        raise Refusal(404, f"There is no cell {cell_id}.")
    return server.hub.cells[cell_id]


def drop_queued_motion(server: Services, cell_id: str, message: str) -> None:
    with server.database.write() as session:
        cancel_queued_motion(session, cell_id, message)
        session.get_one(CellRow, cell_id).preflight = None  # whatever halted the cell may block it now
    server.hub.announce_change()


async def halt_cell(server: Services, cell_id: str, reason: str) -> None:
    confirmed = await link_of(server, cell_id).stop(reason)  # before any write, which might have to wait
    try:
        await run_in_threadpool(drop_queued_motion, server, cell_id, reason)
    except OperationalError as error:
        outcome = "The cell has stopped." if confirmed else "The cell has not confirmed the Stop."
        raise Refusal(503, f"{outcome} {outage(error).detail}") from error


@router.get("/cells")
def list_cells(server: Server) -> list[Cell]:
    with server.database.read() as session:
        rows = session.scalars(select(CellRow).order_by(CellRow.id)).all()
        return [describe_cell(session, server.hub, row) for row in rows]


@router.get("/cells/{cell_id}")
def get_cell(
    server: Server,
    cell_id: str,
    part_id: RowId | None = None,
    lighting_id: RowId | None = None,
    skill: SkillName = "seam",
) -> Cell:
    """With a part and a lighting, `actions.run` also says whether they have a recipe for the skill."""
    with server.database.read() as session:
        return describe_cell(
            session, server.hub, find(session, CellRow, cell_id, "cell"), part_id, lighting_id, skill
        )


@router.post("/cells/{cell_id}/stop")
async def stop_cell(server: Server, caller: Caller, cell_id: str) -> Cell:
    """Bring the cell to rest and keep it halted. This is an operating stop, and is not safety-rated."""
    await halt_cell(server, cell_id, f"Stopped by {caller.name}.")
    return await run_in_threadpool(get_cell, server, cell_id)


@router.post("/cells/{cell_id}/reset")
async def reset_cell(server: Server, cell_id: str) -> Cell:
    """Clear the halt. Nothing moves, and no job goes on. A cell that is not halted stays as it is."""
    cell = await run_in_threadpool(get_cell, server, cell_id)
    if cell.online and cell.halt is None:
        return cell
    if cell.actions.reset.reason is not None:
        raise Refusal(409, cell.actions.reset.reason)
    link = link_of(server, cell_id)
    if link.owed_stop is not None:  # a Stop overtook this Reset, and wins
        raise Refusal(409, "The cell has just been stopped again.")
    if not await link.reset():
        raise Refusal(409, "The cell's worker did not answer. Try again.")
    return await run_in_threadpool(get_cell, server, cell_id)


async def _send(socket: WebSocket, feed: Feed, viewer: Viewer) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # the viewer has left
        while not viewer.dismissed:
            viewer.wake.clear()
            for message in feed.take(viewer):
                await socket.send_bytes(msgpack.packb(message))
            await viewer.wake.wait()
        await socket.close(SIGNED_OUT)


@router.websocket("/cells/{cell_id}/live")
async def watch_cell(server: Server, credential: Credential, socket: WebSocket, cell_id: str) -> None:
    if cell_id not in server.hub.cells:
        return await socket.close()
    feed = server.hub.cells[cell_id].feed
    await socket.accept()
    if len(feed.viewers) >= MAX_VIEWERS:
        return await socket.close(TRY_LATER, f"A cell has at most {MAX_VIEWERS} viewers.")
    viewer = Viewer(credential.id)
    feed.viewers.add(viewer)
    sending = asyncio.create_task(_send(socket, feed, viewer))
    try:
        async for packed in socket.iter_bytes():
            viewer.acknowledge(msgpack.unpackb(packed)["ack"])
    except (ValueError, KeyError, TypeError):
        await socket.close(BAD_MESSAGE, "Send only the msgpack map {ack: stream}.")
    finally:
        feed.viewers.discard(viewer)
        sending.cancel()
