"""The audit log: who moved, changed or released what. No route changes or deletes an entry."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import or_, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from pegwise.core.jobs import RowId
from pegwise.core.tables import CellRow, CredentialRow, JobRow, LightingRow, PartRow, RecipeRow, UserRow, now
from pegwise.core.tables.accounts import AuditRow
from pegwise.server.auth.roles import needs
from pegwise.server.context import Server, Services

MAX_DETAILS = 2000
SECRET_KEYS = frozenset({"password", "current_password", "url"})  # a webhook's address often is its key

router = APIRouter(tags=["audit"])
log = logging.getLogger(__name__)


def _job(session: Session, key: str) -> str:
    job = session.scalars(select(JobRow).filter_by(id=UUID(key))).one()
    return f"Job {job.number}: {job.title}"


def _recipe(session: Session, key: str) -> str:
    recipe = session.get_one(RecipeRow, UUID(key))
    part, lighting = (
        session.get_one(PartRow, recipe.part_id),
        session.get_one(LightingRow, recipe.lighting_id),
    )
    return f"Recipe {recipe.version} ({recipe.skill}) of {part.name} under {lighting.name}"


_NAMERS: dict[str, Callable[[Session, str], str]] = {
    "cell_id": lambda session, key: session.get_one(CellRow, key).name,
    "part_id": lambda session, key: session.get_one(PartRow, int(key)).name,
    "lighting_id": lambda session, key: session.get_one(LightingRow, int(key)).name,
    "user_id": lambda session, key: session.get_one(UserRow, int(key)).name,
    "job_id": _job,
    "recipe_id": _recipe,
}


def _name(session: Session, parameter: str, key: str) -> str:
    with suppress(KeyError, ValueError, OverflowError, SQLAlchemyError):  # no such kind, key or row
        return _NAMERS[parameter](session, key)
    return f"{parameter.removesuffix('_id').capitalize()} {key[:64]}"


def describe(connection: HTTPConnection, subject: str) -> None:
    """For a route whose address does not name what it acted on."""
    connection.state.audit_subject = subject


def origin(connection: HTTPConnection, credential: CredentialRow | None = None) -> str:
    means = f"token {credential.name}" if credential and credential.kind == "token" else "browser"
    return f"{means} at {connection.client.host}" if connection.client else means


class Entry:
    """One call by a signed-in user."""

    def __init__(self, server: Services, connection: HTTPConnection) -> None:
        self._server, self._connection = server, connection

    async def name_subject(self) -> None:
        """Call it early where the route deletes its subject."""
        describe(self._connection, await run_in_threadpool(self._subject))

    async def write(self, refusal: str | None = None, *, once_a_minute: bool = False) -> None:
        connection, body = self._connection, None
        if refusal is None and isinstance(connection, Request) and connection.scope["route"].body_field:
            with suppress(ValueError, RuntimeError):  # no body, or a file
                body = await connection.json()
        try:
            await run_in_threadpool(
                self._write, body if isinstance(body, dict) else {}, refusal, once_a_minute
            )
        except SQLAlchemyError:  # the deed is done, and its answer must say so
            log.exception("The audit log could not be written.")

    def _subject(self) -> str:
        with self._server.database.read() as session:
            return ", ".join(_name(session, *item) for item in self._connection.path_params.items())

    def _write(self, body: dict[str, Any], refusal: str | None, once_a_minute: bool) -> None:
        connection = self._connection
        credential = connection.state.credential
        subject = getattr(connection.state, "audit_subject", None) or self._subject() or body.get("name", "")
        asked = dict(connection.query_params) | body
        shown = {key: value for key, value in asked.items() if key not in SECRET_KEYS}
        details = json.dumps(shown, ensure_ascii=False)[:MAX_DETAILS] if shown else ""
        facts = {
            "user": credential.user.name,
            "via": origin(connection, credential),
            "action": connection.scope["route"].name.replace("_", " ").capitalize(),
            "subject": str(subject).encode(errors="replace").decode(),
            "details": details.encode(errors="replace").decode(),
            "refusal": refusal,
        }
        with self._server.database.write() as session:
            if once_a_minute:
                mine = select(AuditRow).filter_by(user=facts["user"]).order_by(AuditRow.id.desc())
                last = session.scalar(mine.limit(1))
                same = last is not None and all(getattr(last, key) == fact for key, fact in facts.items())
                if last is not None and same and now() - last.time < timedelta(minutes=1):
                    return
            session.add(AuditRow(**facts))


class AuditEntry(BaseModel):
    id: int
    time: datetime
    user: str
    via: str
    action: str
    subject: str
    details: str = Field(description="The request as JSON, without secrets, cut at 2,000 characters")
    refusal: str | None = Field(description="Why it was not done")


class AuditPage(BaseModel):
    items: list[AuditEntry]
    next: int | None


class AuditFilter(BaseModel):
    user: str | None = Field(default=None, max_length=120)
    search: str | None = Field(default=None, max_length=120, description="In the user, action or subject")
    before: RowId | None = None
    limit: int = Field(default=50, ge=1, le=500)


@router.get("/audit", openapi_extra=needs("engineer"))
def list_audit(server: Server, wanted: Annotated[AuditFilter, Query()]) -> AuditPage:
    """Newest first."""
    query = select(AuditRow).order_by(AuditRow.id.desc()).limit(wanted.limit + 1)
    if wanted.user:
        query = query.filter_by(user=wanted.user)
    if wanted.search:
        columns = (AuditRow.user, AuditRow.action, AuditRow.subject)
        query = query.where(or_(*(column.icontains(wanted.search, autoescape=True) for column in columns)))
    if wanted.before is not None:
        query = query.where(AuditRow.id < wanted.before)
    with server.database.read() as session:
        rows = [AuditEntry.model_validate(row, from_attributes=True) for row in session.scalars(query)]
    page = rows[: wanted.limit]
    return AuditPage(items=page, next=page[-1].id if len(rows) > len(page) else None)
