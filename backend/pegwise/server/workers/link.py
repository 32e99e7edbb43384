"""A worker's socket: status and live data come up, Stop and Reset go down."""

import msgpack
from fastapi import APIRouter, WebSocket
from starlette.concurrency import run_in_threadpool

from pegwise.core.protocol import CellStatus
from pegwise.server.cells.routes import drop_queued_motion
from pegwise.server.context import Server, Worker

router = APIRouter()


@router.websocket("/link")
async def link_worker(server: Server, worker: Worker, socket: WebSocket) -> None:
    await socket.accept()
    if worker.cell_id is None:
        server.hub.seen_workers.add(worker.name)
        async for _ in socket.iter_bytes():
            pass
        return
    link = server.hub.cells[worker.cell_id]
    try:
        async for packed in socket.iter_bytes():
            message = msgpack.unpackb(packed)
            if message["stream"] != "status":
                link.feed.publish(message)
                continue
            link.hear(CellStatus.model_validate(message))
            if link.socket is not socket:  # the cell counts as online only once its halt is known
                link.socket = socket
                server.hub.seen_workers.add(worker.name)
                if link.owed_stop is not None:
                    await socket.send_text(link.owed_stop[0].model_dump_json())
            if link.halt is not None:
                await run_in_threadpool(drop_queued_motion, server, worker.cell_id, link.halt.reason)
            server.hub.announce_change()
    finally:
        if link.socket is socket:
            link.socket = None
            reason = "The cell's worker went away before the job started."
            await run_in_threadpool(drop_queued_motion, server, worker.cell_id, reason)
