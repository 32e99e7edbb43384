"""The PLC cycle as one call."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from pegwise.core.orders import Label
from pegwise.server.auth.roles import needs
from pegwise.server.cells.routes import link_of
from pegwise.server.context import Server
from pegwise.server.line import plc
from pegwise.server.line.requests import LineRequest, NewRequest, find_request, result, show_request, submit
from pegwise.server.problems import Refusal

router = APIRouter(tags=["line"])
router.include_router(plc.router)


@router.post(
    "/cells/{cell_id}/requests",
    openapi_extra=needs("operator"),
    responses={202: {"model": LineRequest, "description": "Not done yet. Repeat the call to wait on"}},
)
async def request_piece(
    server: Server,
    response: Response,
    cell_id: str,
    body: NewRequest,
    wait_s: Annotated[float, Query(ge=0, le=600)] = 120,
) -> LineRequest:
    """Make one piece, and answer with its result. **This moves the robot.** A repeat moves nothing."""
    link_of(server, cell_id)
    shown = await result(server, await submit(server, cell_id, body), wait_s)
    response.status_code = 202 if shown.outcome is None else 200
    return shown


@router.get("/cells/{cell_id}/requests")
def get_request(server: Server, cell_id: str, request_id: Label) -> LineRequest:
    with server.database.read() as session:
        if cell_id not in server.hub.cells or (row := find_request(session, cell_id, request_id)) is None:
            raise Refusal(404, f"This cell has taken no request {request_id}.")
        return show_request(row)
