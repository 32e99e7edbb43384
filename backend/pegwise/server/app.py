"""The web application. It expects a database that `pegwise.migrations` has brought up to date."""

import asyncio
import gc
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from pydantic import BaseModel
from sqlalchemy import select

from pegwise.core.database import Database
from pegwise.core.queue import JobQueue
from pegwise.core.settings import DataFolder, ServerSettings
from pegwise.core.tables import CellRow
from pegwise.server import cad, demonstrations, guide, lightings, metrics, parts, recipes, results
from pegwise.server.alarms import routes as alarms
from pegwise.server.artifacts import ArtifactStore
from pegwise.server.auth import audit, sessions, tokens, users
from pegwise.server.auth.gate import Gate
from pegwise.server.auth.permit import permit
from pegwise.server.auth.roles import needed_role
from pegwise.server.cells import jog
from pegwise.server.cells import routes as cells
from pegwise.server.cells.hub import CellLink, Hub
from pegwise.server.context import Server, Services
from pegwise.server.control import routes as control
from pegwise.server.jobs import routes as jobs
from pegwise.server.jobs.store import cancel_queued_motion
from pegwise.server.line import routes as line
from pegwise.server.line.plc import PlcSwitch
from pegwise.server.problems import Problem, Refusal, explain_errors
from pegwise.server.production import hand_in as production_hand_in
from pegwise.server.production import routes as production
from pegwise.server.webhook import routes as webhook
from pegwise.server.webhook.courier import deliver_notices
from pegwise.server.workers import checkpoints, claim, hand_in, join, link
from pegwise.server.workers import routes as workers
from pegwise.server.workers.steward import keep_order

CONSOLE = Path(__file__).parent / "static"

status = APIRouter(tags=["status"])


class Health(BaseModel):
    version: str


@status.get("/health", openapi_extra={"security": []})
async def get_health(server: Server) -> Health:
    """200 once the server and its own workers are ready, and 503 before, or without its database."""
    if not server.ready:
        raise Refusal(503, "The workers are starting.")
    if server.database.lost.is_set():
        raise Refusal(503, "The server cannot use its database.")
    return Health(version=version("pegwise"))


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        for operations in schema["paths"].values():
            for method, operation in operations.items():
                if operation.get("security") != []:
                    operation["x-role"] = needed_role(operation["operationId"], method.upper(), operation)
        return schema


def create_app(settings: ServerSettings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        database, hub = Database(settings.data.database_url), Hub()
        with database.write() as session:
            for cell_id in session.scalars(select(CellRow.id)).all():
                hub.cells[cell_id] = CellLink()
                cancel_queued_motion(session, cell_id, "The server ended before the job started.")
        queue = JobQueue(settings.data.database_url)
        services = Services(settings, database, queue, ArtifactStore(settings.data.artifacts), hub)
        chores = [
            asyncio.create_task(chore)
            for chore in (hub.beat(), deliver_notices(services), keep_order(services))
        ]
        plc = PlcSwitch(services)
        chores.append(asyncio.create_task(plc.resume()))
        gc.freeze()  # a full collection over all that has been imported would hold up a Stop
        yield {"services": services, "plc": plc}
        await plc.close()
        for chore in chores:
            chore.cancel()
        queue.close()
        database.engine.dispose()

    app = _Api(
        title="Pegwise",
        version="1",
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both pages load scripts from the internet
        redoc_url=None,
        telemetry={"auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem, "description": "Refused"}},
    )
    app.add_middleware(Gate)
    app.add_middleware(metrics.Timing)
    explain_errors(app)
    people = (sessions, tokens, users, audit, control, alarms, webhook, workers, metrics)
    work = (
        cells,
        jog,
        parts,
        cad,
        lightings,
        jobs,
        recipes,
        results,
        demonstrations,
        guide,
        production,
        line,
    )
    for router in (status, *(feature.router for feature in (*people, *work))):
        app.include_router(router, prefix="/api", dependencies=[Depends(permit, scope="function")])
    for feature in (join, link, claim, hand_in, checkpoints, production_hand_in):
        app.include_router(
            feature.router,
            prefix="/api/worker",
            include_in_schema=False,
            dependencies=[Depends(join.require_release)],
        )
    if CONSOLE.is_dir():
        app.frontend("/", directory=CONSOLE)
    return app


def schema_text() -> str:
    """The OpenAPI schema, as `frontend/openapi.json` holds it."""
    return json.dumps(create_app(ServerSettings(DataFolder(Path()))).openapi(), indent=1) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
