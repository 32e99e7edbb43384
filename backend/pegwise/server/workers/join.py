"""Letting a worker in: its release must be the server's, and it must be the only one of its name."""

from typing import Annotated

from fastapi import APIRouter, Header, WebSocket, WebSocketException, status
from starlette.requests import HTTPConnection

from pegwise.core.tables import CredentialRow
from pegwise.core.workers import INSTANCE_HEADER, OTHER_RELEASE, RELEASE_HEADER, Welcome, release
from pegwise.server.context import Credential, Server, Worker
from pegwise.server.problems import Refusal, find
from pegwise.server.workers.logins import allow_login

router = APIRouter()


async def require_release(server: Server, worker: Worker, connection: HTTPConnection) -> None:
    """In front of every route for workers, since a server can be upgraded under a running one."""
    theirs = connection.headers.get(RELEASE_HEADER, release())[:40]
    if theirs != release():
        reason = f"This worker runs Pegwise {theirs}, and the server {release()}. Install the same on both."
        server.workers[worker.name].refusal = reason
        if isinstance(connection, WebSocket):
            raise WebSocketException(status.WS_1008_POLICY_VIOLATION)
        raise Refusal(OTHER_RELEASE, reason)


@router.post("/join")
def join_worker(
    server: Server,
    worker: Worker,
    credential: Credential,
    authorization: Annotated[str, Header()],
    instance: Annotated[str, Header(alias=INSTANCE_HEADER)],
) -> Welcome:
    presence = server.workers[worker.name]
    if presence.is_other(instance):
        where = f" from {presence.health.host}" if presence.health else ""
        raise Refusal(409, f"The worker {worker.name} is already connected{where}. Each needs its own code.")
    with server.database.write() as session:
        find(session, CredentialRow, credential.id, "credential")  # a revocation may have overtaken this
        queue_url = allow_login(session, worker.name, authorization.split()[-1])
    return Welcome(name=worker.name, cell_id=worker.cell_id, queue_url=queue_url)
