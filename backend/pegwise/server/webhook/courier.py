"""Delivering notices. They wait in the database, so a restart or a receiver's outage loses none at once."""

import asyncio
import hmac
import json
import logging
import ssl
from datetime import timedelta
from typing import Any
from uuid import UUID

import httpx
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from pegwise.core.tables import NoticeRow, WebhookRow, now
from pegwise.server.context import Services
from pegwise.server.jobs.schemas import show_job

POLL_S = 1.0
TIMEOUT_S = 5.0
RETRY_AFTER_S = (2, 10, 60, 300, 1800)

log = logging.getLogger(__name__)


async def deliver(server: Services, hook: WebhookRow, message: dict[str, Any]) -> str | None:
    """Returns what went wrong. It follows no redirect, and reads nothing of the answer but its status."""
    body = json.dumps(message).encode()
    signature = hmac.new(hook.secret.encode(), body, "sha256").hexdigest()
    headers = {"Content-Type": "application/json", "X-Pegwise-Signature": f"sha256={signature}"}
    authorities = await asyncio.to_thread(ssl.create_default_context)  # the machine's, so a plant's too
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx.AsyncClient(verify=authorities, trust_env=False, timeout=None) as client,
            client.stream("POST", hook.url, content=body, headers=headers) as answer,
        ):
            error = None if answer.is_success else f"The receiver answered with status {answer.status_code}."
    except TimeoutError:
        error = f"The receiver did not answer within {TIMEOUT_S:.0f} s."
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as failure:
        error = f"The receiver could not be reached ({failure})."
    await run_in_threadpool(_note, server, hook, error)
    return error


def _note(server: Services, hook: WebhookRow, error: str | None) -> None:
    with server.database.write() as session:
        if (row := session.scalar(select(WebhookRow).filter_by(secret=hook.secret))) is not None:
            row.last_tried_at, row.last_error = now(), error


def _next_due(server: Services) -> tuple[WebhookRow, UUID, dict[str, Any]] | None:
    with server.database.read() as session:
        if (hook := session.scalar(select(WebhookRow))) is None:
            return None
        due = select(NoticeRow).where(NoticeRow.due_at <= now()).order_by(NoticeRow.due_at)
        if (notice := session.scalar(due.limit(1))) is None:
            return None
        job = show_job(notice.job)
    # Chat services read markup in `text`, so it holds nothing that a user typed.
    event, news = (job.state, job.state) if notice.warning is None else ("warning", "has a warning")
    text = f"Pegwise: {job.kind} job {job.number} {news}. {server.settings.url()}/jobs/{job.id}"
    message = {"id": str(notice.id), "event": f"job.{event}", "text": text, "warning": notice.warning}
    return hook, notice.id, message | {"job": job.model_dump(mode="json")}


def _settle(server: Services, notice_id: UUID, delivered: bool) -> None:
    with server.database.write() as session:
        if (notice := session.get(NoticeRow, notice_id)) is None:
            return
        if delivered or notice.attempts >= len(RETRY_AFTER_S):
            session.delete(notice)
        else:
            notice.due_at = now() + timedelta(seconds=RETRY_AFTER_S[notice.attempts])
            notice.attempts += 1


async def deliver_notices(server: Services) -> None:
    while True:
        try:
            while (due := await run_in_threadpool(_next_due, server)) is not None:
                hook, notice_id, message = due
                error = await deliver(server, hook, message)
                await run_in_threadpool(_settle, server, notice_id, error is None)
        except Exception:  # a full disk, say: later notices must still go
            if not server.database.lost.is_set():
                log.exception("The webhook met an error.")
        await asyncio.sleep(POLL_S)
