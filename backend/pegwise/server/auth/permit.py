"""What stands between the gate and every user's route: the role, control of the cell, and the audit log."""

from collections.abc import AsyncIterator
from contextlib import nullcontext

from fastapi import WebSocket, WebSocketException, status
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from pegwise.core.tables import UserRow
from pegwise.server.auth.audit import Entry
from pegwise.server.auth.gate import PUBLIC
from pegwise.server.auth.roles import READING, needed_role, require_role, role_refusal
from pegwise.server.context import Server, Services
from pegwise.server.problems import Refusal

WITHOUT_CONTROL = frozenset({"stop_cell", "take_control", "release_control", "request_piece"})
"""Any other change under `/cells/{cell_id}` is for the person who controls that cell."""
AUDITED_REFUSALS = (403, 409)


async def permit(server: Server, connection: HTTPConnection) -> AsyncIterator[None]:
    if connection.scope["path"] in PUBLIC:
        yield
        return
    route, method = connection.scope["route"], connection.scope.get("method", "SOCKET")
    role = needed_role(route.name, method, getattr(route, "openapi_extra", None) or {})
    user: UserRow = connection.state.credential.user
    cell_id = None if route.name in WITHOUT_CONTROL else connection.path_params.get("cell_id")
    if isinstance(connection, WebSocket):
        if role_refusal(user, role) is not None:
            raise WebSocketException(status.WS_1008_POLICY_VIOLATION)  # before acceptance, this is HTTP 403
        if role != "viewer":
            await _open_controls(server, connection, user, cell_id)
        yield
    elif method in READING:
        require_role(user, role)
        yield
    else:
        entry = Entry(server, connection)
        try:
            require_role(user, role)
            if method == "DELETE":
                await entry.name_subject()
            if cell_id is not None:
                await run_in_threadpool(_forget_lapsed, server, cell_id)
            with nullcontext() if cell_id is None else server.holders.command(server.hub, cell_id, user):
                yield
        except Refusal as refusal:
            if refusal.status_code in AUDITED_REFUSALS:
                await entry.write(refusal.detail)
            raise
        await entry.write()


def _forget_lapsed(server: Services, cell_id: str) -> None:
    with server.database.read() as session:
        server.holders.current(session, server.hub, cell_id)


async def _open_controls(server: Services, socket: WebSocket, user: UserRow, cell_id: str | None) -> None:
    if cell_id is not None:
        await run_in_threadpool(_forget_lapsed, server, cell_id)
        try:
            server.holders.claim(server.hub, cell_id, user)
        except Refusal as refusal:
            await socket.accept()  # so that the page can show the reason
            reason = "Someone else has control of this cell."
            raise WebSocketException(status.WS_1013_TRY_AGAIN_LATER, reason) from refusal
    await Entry(server, socket).write(once_a_minute=True)  # a page that waits for the controls asks anew
