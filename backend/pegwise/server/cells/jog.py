"""The jog socket. It passes on what one person holds down; whether anything moves is up to the worker."""

import asyncio
from contextlib import suppress

import msgpack
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from pegwise.core.protocol import Jog
from pegwise.server.cells.feed import Viewer
from pegwise.server.cells.hub import CellLink
from pegwise.server.cells.routes import BAD_MESSAGE, SIGNED_OUT, TRY_LATER
from pegwise.server.context import Credential, Server

LEAST_GAP_S = 0.005  # so that no flood of jogs can hold up a Stop

router = APIRouter()


async def _pass_on(link: CellLink, jog: Jog) -> None:
    if link.socket is not None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the worker has just left, and halts by itself
            await link.socket.send_text(jog.model_dump_json())


@router.websocket("/cells/{cell_id}/jog")
async def jog_cell(server: Server, credential: Credential, socket: WebSocket, cell_id: str) -> None:
    if cell_id not in server.hub.cells:
        return await socket.close()
    link = server.hub.cells[cell_id]
    await socket.accept()
    if link.jogger is not None:
        return await socket.close(TRY_LATER, "Another page has the jog controls.")
    jogger = link.jogger = Viewer(credential.id)
    try:
        await socket.send_bytes(msgpack.packb({"granted": True}))
        async for packed in socket.iter_bytes():
            if jogger.dismissed:
                return await socket.close(SIGNED_OUT)
            await _pass_on(link, Jog.model_validate(msgpack.unpackb(packed)))
            await asyncio.sleep(LEAST_GAP_S)
    except (ValueError, KeyError, TypeError):
        await socket.close(BAD_MESSAGE, "Send only the msgpack map {axes, ticket, done}.")
    except WebSocketDisconnect:
        pass
    finally:
        link.jogger = None
        await _pass_on(link, Jog())
