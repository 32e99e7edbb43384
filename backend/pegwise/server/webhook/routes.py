"""Setting, testing and removing the webhook."""

import secrets
from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, HttpUrl
from sqlalchemy import delete, func, select
from starlette.concurrency import run_in_threadpool

from pegwise.core.tables import NoticeRow, WebhookRow
from pegwise.server.auth.audit import describe
from pegwise.server.auth.roles import needs
from pegwise.server.context import Server, Services
from pegwise.server.problems import Refusal
from pegwise.server.webhook.courier import deliver

ADMIN = needs("admin")

router = APIRouter(tags=["webhook"])


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid")
    url: HttpUrl


class Webhook(BaseModel):
    url: str | None = Field(default=None, description="Null while the webhook is off")
    secret: str | None = Field(default=None, description="The key of each message's signature")
    last_tried_at: datetime | None = None
    last_error: str | None = None
    waiting: int = Field(default=0, description="Warnings and ended jobs that it has yet to be told of")


def _stored(server: Services) -> WebhookRow | None:
    with server.database.read() as session:
        return session.scalar(select(WebhookRow))


@router.get("/webhook", openapi_extra=ADMIN)
def get_webhook(server: Server) -> Webhook:
    if (row := _stored(server)) is None:
        return Webhook()
    shown = Webhook.model_validate(row, from_attributes=True)
    with server.database.read() as session:
        shown.waiting = session.scalars(select(func.count(NoticeRow.id))).one()
    return shown


@router.put("/webhook", openapi_extra=ADMIN)
def set_webhook(server: Server, call: Request, body: NewWebhook) -> Webhook:
    """Another address gets a new secret. Nothing is sent until a job warns or ends."""
    with server.database.write() as session:
        if session.scalar(select(WebhookRow.url)) != str(body.url):
            session.execute(delete(WebhookRow))
            session.add(WebhookRow(url=str(body.url), secret=secrets.token_urlsafe(32)))
    describe(call, body.url.host or "")
    return get_webhook(server)


@router.delete("/webhook", status_code=204, openapi_extra=ADMIN)
def remove_webhook(server: Server) -> None:
    with server.database.write() as session:
        session.execute(delete(WebhookRow))
        session.execute(delete(NoticeRow))


@router.post("/webhook/test", openapi_extra=ADMIN)
async def try_webhook(server: Server) -> Webhook:
    """Sends a message of the event `test`. `last_error` says how it went."""
    if (hook := await run_in_threadpool(_stored, server)) is None:
        raise Refusal(409, "Save an address first.")
    await deliver(server, hook, {"event": "test", "text": "Pegwise: this is a test of the webhook."})
    return await run_in_threadpool(get_webhook, server)
