"""Trials and all that is read from them, with the routes that keep their recordings and move recipes."""

from fastapi import APIRouter
from sqlalchemy import Connection, event

from pegwise.core.tables import TrialRow
from pegwise.core.tallies import retally
from pegwise.server import recipes_exchange, retention
from pegwise.server.results import export, notes, sums, trials

router = APIRouter()
for feature in (sums, export, trials, notes, retention, recipes_exchange):
    router.include_router(feature.router)


@event.listens_for(TrialRow, "after_insert")
def _count(_: object, connection: Connection, trial: TrialRow) -> None:
    retally(connection, trial)
