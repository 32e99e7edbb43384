"""A worker's socket: health, status and live data come up, Stop and Reset go down."""

import asyncio
from contextlib import suppress

import msgpack
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool

from pegwise.core.logs import event
from pegwise.core.protocol import CellStatus
from pegwise.core.workers import INSTANCE_HEADER, WorkerHealth
from pegwise.server.cells.routes import drop_queued_motion
from pegwise.server.context import Server, Services, Worker

MAX_WAITING_STATUSES = 100

router = APIRouter()


@router.websocket("/link")
async def link_worker(server: Server, worker: Worker, socket: WebSocket) -> None:
    presence, instance = server.workers[worker.name], socket.headers.get(INSTANCE_HEADER)
    if presence.is_other(instance):
        return await socket.close()
    presence.hang_up()  # a socket that the worker has given up may still look open from here
    deadline = asyncio.timeout(None)
    try:
        async with deadline, asyncio.TaskGroup() as tasks:
            presence.deadline, presence.instance, presence.refusal = deadline, instance, None
            await socket.accept()
            event("worker connected", worker=worker.name)
            statuses: asyncio.Queue[CellStatus | None] = asyncio.Queue(MAX_WAITING_STATUSES)
            if worker.cell_id is None:
                server.hub.seen_workers.add(worker.name)
            else:
                tasks.create_task(_hear_statuses(server, worker.name, worker.cell_id, socket, statuses))
            async for packed in socket.iter_bytes():
                message = msgpack.unpackb(packed)
                if message["stream"] == "health":
                    presence.hear(WorkerHealth.model_validate(message))
                elif worker.cell_id is not None and message["stream"] == "status":
                    await statuses.put(CellStatus.model_validate(message))
                elif worker.cell_id is not None:
                    server.hub.cells[worker.cell_id].feed.publish(message)
            await statuses.put(None)
    except* (TimeoutError, WebSocketDisconnect):
        pass
    finally:
        event("worker left", worker=worker.name)
        if presence.deadline is deadline:
            presence.deadline = None
        if worker.cell_id is not None and (link := server.hub.cells[worker.cell_id]).socket is socket:
            link.socket = None
            await _drop_queued(server, worker.cell_id, "The cell's worker went away before the job started.")


async def _hear_statuses(
    server: Services, name: str, cell_id: str, socket: WebSocket, statuses: asyncio.Queue[CellStatus | None]
) -> None:
    """In their order, until None. A halt writes to the database, which live data must not wait for."""
    link = server.hub.cells[cell_id]
    while (status := await statuses.get()) is not None:
        link.hear(status)
        if link.socket is not socket:  # the cell counts as online only once its halt is known
            link.socket = socket
            if link.owed_stop is not None:
                with suppress(RuntimeError):  # it has just closed, and the Stop is still owed
                    await socket.send_text(link.owed_stop[0].model_dump_json())
        if link.halt is not None:
            await _drop_queued(server, cell_id, link.halt.reason)
        server.hub.seen_workers.add(name)
        server.hub.announce_change()


async def _drop_queued(server: Services, cell_id: str, reason: str) -> None:
    # The socket carries Stop, so it outlasts the database. A halted or absent cell's claim is refused anyway.
    with suppress(OperationalError):
        await run_in_threadpool(drop_queued_motion, server, cell_id, reason)
