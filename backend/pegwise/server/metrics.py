"""Figures for Prometheus. All but those of requests are read from the tables and the hub at each scrape."""

import shutil
import time
from collections.abc import Iterable, Iterator
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import REGISTRY, Histogram, Metric, generate_latest
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pegwise.core.tables import AlarmRow, CellRow, JobRow, WorkerRow
from pegwise.core.tables.outcomes import TallyRow
from pegwise.server.context import Server, Services

_REQUESTS = Histogram(
    "pegwise_request_seconds",
    "Until the answer began",
    ["route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)

router = APIRouter(tags=["status"])


class Exposition(Response):
    media_type = "text/plain; version=0.0.4"


class Timing:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_s = time.monotonic()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", "other")
                _REQUESTS.labels(route, message["status"]).observe(time.monotonic() - began_s)
            await send(message)

        await self.app(scope, receive, timed)


def _family(name: str, about: str, labels: str, rows: Iterable[Iterable[Any]]) -> Metric:
    """Each row is the labels' values, then the figure."""
    metric = Metric(f"pegwise_{name}", about, "gauge")
    for *values, figure in rows:
        named = dict(zip(labels.split(), (str(value).lower() for value in values), strict=True))
        metric.add_sample(metric.name, named, float(figure))
    return metric


class _Plant:
    def __init__(self, server: Services) -> None:
        self._server = server

    def collect(self) -> Iterator[Metric]:
        server, tallied = self._server, (TallyRow.cell_id, TallyRow.simulated, TallyRow.outcome)
        with server.database.read() as session:
            jobs = select(JobRow.kind, JobRow.state, func.count()).group_by(JobRow.kind, JobRow.state)
            yield _family("jobs", "Jobs", "kind state", session.execute(jobs))
            trials = session.execute(select(*tallied, func.sum(TallyRow.trials)).group_by(*tallied))
            yield _family("trials", "Production trials", "cell simulated outcome", trials)
            alarms = session.execute(select(func.count(AlarmRow.id)).filter_by(closed_at=None))
            yield _family("alarms_open", "Open alarms", "", alarms)
            cells = [(key, server.hub.cells[key]) for key in session.scalars(select(CellRow.id))]
            workers = [(key, server.workers[key]) for key in session.scalars(select(WorkerRow.name))]
        yield _family("cell_halted", "1 while halted", "cell", ((k, c.halt is not None) for k, c in cells))
        yield _family("cell_viewers", "Live sockets", "cell", ((k, len(c.feed.viewers)) for k, c in cells))
        yield _family("worker_online", "1 while connected", "worker", ((k, p.online) for k, p in workers))
        heard = [(name, presence.health) for name, presence in workers if presence.online and presence.health]
        yield _family("worker_outbox", "Results not yet stored", "worker", ((k, h.outbox) for k, h in heard))
        yield _family("worker_refused", "Results not taken", "worker", ((k, h.refused) for k, h in heard))
        disks = ((name, health.free_disk_gb * 1e9) for name, health in heard)
        yield _family("worker_free_bytes", "On its folder's disk", "worker", disks)
        free = shutil.disk_usage(server.artifacts.root).free
        yield _family("free_bytes", "On the data folder's disk", "", [[free]])


@router.get("/metrics", response_class=Exposition)
def get_metrics(server: Server) -> Exposition:
    """In Prometheus's text format."""
    return Exposition(generate_latest(_Plant(server)) + generate_latest(REGISTRY))
