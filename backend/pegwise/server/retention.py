"""Freeing disk space. Only the recordings of trials are ever dropped."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter, FastAPI
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import case, func, or_, select, union_all, update
from sqlalchemy.orm import Session

from pegwise.core.tables import DemonstrationRow, JobFileRow, RecipeRow
from pegwise.core.tables.outcomes import RetentionRow, TrialNoteRow, TrialRow
from pegwise.server.context import Server, Services

GB = 10**9
DEFAULT_LIMIT_GB = 50.0
SPARE_BYTES = 2 * GB
"""With less free disk than this, routine recordings go although the limit is not reached."""
NEWEST = 100
SWEEP_S = 10.0
BATCH = 100
"""Files in one transaction, during which no result can be stored."""
ROUTINE = 0
RECORDED = TrialRow.recording > ""  # a range, so that every planner walks the index of recorded trials


class RetentionLimit(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    limit_gb: float = Field(ge=1, le=100_000, description="For the recordings of trials")


class Retention(RetentionLimit):
    recordings: int
    used_gb: float
    free_gb: float = Field(description="On the data folder's disk")


def _state(server: Services, session: Session) -> Retention:
    row = session.get(RetentionRow, 1)
    count, used = session.execute(
        select(func.count(), func.sum(TrialRow.recording_bytes)).where(RECORDED)
    ).one()
    return Retention(
        limit_gb=DEFAULT_LIMIT_GB if row is None else row.limit_gb,
        recordings=count,
        used_gb=int(used or 0) / GB,
        free_gb=shutil.disk_usage(server.artifacts.root).free / GB,
    )


def _measure(server: Services) -> None:
    """Store the sizes of new recordings."""
    unknown = select(TrialRow.serial, TrialRow.recording).where(RECORDED, TrialRow.recording_bytes.is_(None))
    with server.database.read() as session:
        paths = {serial: server.artifacts.path(str(sha256)) for serial, sha256 in session.execute(unknown)}
    sizes = [
        {"serial": s, "recording_bytes": p.stat().st_size if p.exists() else 0} for s, p in paths.items()
    ]
    if sizes:
        with server.database.write() as session:
            session.execute(update(TrialRow), sizes)


def _drop_some(server: Services) -> bool:
    """Drop the next batch that is due, and say whether there was one."""
    with server.database.read() as session:
        state = _state(server, session)
    over, short = (state.used_gb - state.limit_gb) * GB, SPARE_BYTES - state.free_gb * GB
    if max(over, short) <= 0:
        return False
    with server.database.write() as session:
        # Serials have gaps: PostgreSQL skips some at each crash.
        newest = select(TrialRow.serial).order_by(TrialRow.serial.desc()).offset(NEWEST - 1).limit(1)
        first_new = session.scalar(newest) or 0
        noted = TrialRow.serial.in_(select(TrialNoteRow.trial_serial))
        rank = case(
            (TrialRow.serial >= first_new, 3),
            (or_(noted, TrialRow.purpose == "proof"), 2),
            (or_(TrialRow.success, TrialRow.failure == "stopped"), ROUTINE),
            else_=1,
        )
        queue = select(TrialRow, rank).where(RECORDED).order_by(rank, TrialRow.serial).limit(BATCH)
        freed, files = 0, set()
        for trial, worth in session.execute(queue).all():
            # A disk that something else has filled must not cost the recordings that people need.
            if freed >= (max(over, short) if worth == ROUTINE else over):
                break
            freed += trial.recording_bytes or 0
            files.add(str(trial.recording))
            trial.recording, trial.recording_bytes = None, trial.recording_bytes or 0
        holders = (TrialRow.recording, DemonstrationRow.recording, JobFileRow.sha256, RecipeRow.sha256)
        needed = set(session.scalars(union_all(*(select(held).where(held.in_(files)) for held in holders))))
        for sha256 in files - needed:  # before the commit, so that a crash leaves no file without an owner
            server.artifacts.path(sha256).unlink(missing_ok=True)
    return bool(files)


def sweep(server: Services) -> None:
    _measure(server)
    with suppress(Timeout), FileLock(server.settings.data.keeping_lock, blocking=False):
        while _drop_some(server):
            server.hub.announce_change()


async def _sweep_soon(server: Services) -> None:
    await asyncio.sleep(SWEEP_S)
    try:
        await asyncio.to_thread(sweep, server)
    except Exception:
        logging.getLogger(__name__).exception("Old recordings could not be dropped.")


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    """The data folder grows by uploads, so each is followed by a sweep."""
    pending: asyncio.Task[None] | None = None

    def after_upload(server: Services) -> None:
        nonlocal pending
        if pending is None or pending.done():
            pending = asyncio.create_task(_sweep_soon(server))

    yield {"after_upload": after_upload}
    if pending is not None:
        pending.cancel()


router = APIRouter(tags=["retention"], lifespan=_lifespan)


@router.get("/retention")
def get_retention(server: Server) -> Retention:
    _measure(server)
    with server.database.read() as session:
        return _state(server, session)


@router.put("/retention", openapi_extra={"x-role": "admin"})
def set_retention(server: Server, body: RetentionLimit) -> Retention:
    """Recordings over the new limit are dropped before this answers, for good."""
    with server.database.write() as session:
        session.merge(RetentionRow(id=1, limit_gb=body.limit_gb))
    sweep(server)
    return get_retention(server)
