"""A worker's socket: health, status and live data come up, Stop and Reset go down."""

import asyncio
from contextlib import suppress
from typing import Any

import msgpack
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool

from pegwise.core.logs import event
from pegwise.core.protocol import CellStatus
from pegwise.core.workers import INSTANCE_HEADER, WorkerHealth
from pegwise.server.cells.routes import drop_queued_motion
from pegwise.server.context import Server, Services, Worker

router = APIRouter()


@router.websocket("/link")
async def link_worker(server: Server, worker: Worker, socket: WebSocket) -> None:
    presence, instance = server.workers[worker.name], socket.headers.get(INSTANCE_HEADER)
    if presence.is_other(instance):
        return await socket.close()
    presence.hang_up()  # a socket that the worker has given up may still look open from here
    deadline = asyncio.timeout(None)
    try:
        async with deadline:
            presence.deadline, presence.instance, presence.refusal = deadline, instance, None
            await socket.accept()
            event("worker connected", worker=worker.name)
            if worker.cell_id is None:
                server.hub.seen_workers.add(worker.name)
            async for packed in socket.iter_bytes():
                message = msgpack.unpackb(packed)
                if message["stream"] == "health":
                    presence.hear(WorkerHealth.model_validate(message))
                elif worker.cell_id is not None:
                    await _hear_cell(server, worker.cell_id, socket, message)
                    server.hub.seen_workers.add(worker.name)
    except (TimeoutError, WebSocketDisconnect):
        pass
    finally:
        event("worker left", worker=worker.name)
        if presence.deadline is deadline:
            presence.deadline = None
        if worker.cell_id is not None and (link := server.hub.cells[worker.cell_id]).socket is socket:
            link.socket = None
            await _drop_queued(server, worker.cell_id, "The cell's worker went away before the job started.")


async def _hear_cell(server: Services, cell_id: str, socket: WebSocket, message: dict[str, Any]) -> None:
    link = server.hub.cells[cell_id]
    if message["stream"] != "status":
        return link.feed.publish(message)
    link.hear(CellStatus.model_validate(message))
    if link.socket is not socket:  # the cell counts as online only once its halt is known
        link.socket = socket
        if link.owed_stop is not None:
            await socket.send_text(link.owed_stop[0].model_dump_json())
    if link.halt is not None:
        await _drop_queued(server, cell_id, link.halt.reason)
    server.hub.announce_change()


async def _drop_queued(server: Services, cell_id: str, reason: str) -> None:
    # The socket carries Stop, so it outlasts the database. A halted or absent cell's claim is refused anyway.
    with suppress(OperationalError):
        await run_in_threadpool(drop_queued_motion, server, cell_id, reason)
