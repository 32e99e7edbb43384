"""Secrets: 256 random bits each, shown once and stored as a hash."""

import hashlib
import secrets
from datetime import timedelta
from typing import Literal

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from pegwise.core.settings import ServerSettings
from pegwise.core.tables import CredentialRow, WorkerRow, now

Kind = Literal["link", "invitation", "session", "token", "worker"]
OWNER_ID = 1
LIFETIME: dict[Kind, timedelta] = {
    "link": timedelta(hours=24),
    "invitation": timedelta(days=7),
    "session": timedelta(days=90),
}


def cookie_name(settings: ServerSettings) -> str:
    """Browsers share cookies between a host's ports, and two consoles must not sign each other out."""
    return f"pegwise_{settings.port}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    session: Session, kind: Kind, name: str = "", user_id: int | None = None, worker_name: str | None = None
) -> tuple[str, CredentialRow]:
    session.execute(delete(CredentialRow).where(CredentialRow.expires_at < now()))
    secret = secrets.token_urlsafe(32)
    row = CredentialRow(
        digest=digest_of(secret),
        kind=kind,
        name=name,
        user_id=user_id,
        worker_name=worker_name,
        expires_at=now() + LIFETIME[kind] if kind in LIFETIME else None,
    )
    session.add(row)
    session.flush()
    return secret, row


def look_up(session: Session, secret: str, kind: Kind) -> CredentialRow | None:
    return session.scalar(
        select(CredentialRow).where(
            CredentialRow.digest == digest_of(secret),
            CredentialRow.kind == kind,
            or_(CredentialRow.expires_at.is_(None), CredentialRow.expires_at > now()),
        )
    )


def issue_link(session: Session, address: str, user_id: int = OWNER_ID) -> str:
    """A single-use link. It replaces the user's unused one, so old terminal output opens nothing."""
    session.execute(delete(CredentialRow).filter_by(kind="link", user_id=user_id))
    secret, _ = issue(session, "link", user_id=user_id)
    return f"{address}/api/sign-in?code={secret}"


def revoke(session: Session, user_id: int, kinds: tuple[Kind, ...], keep: int | None = None) -> list[int]:
    """End a user's credentials of these kinds. Returns their ids, for `Hub.dismiss`."""
    ending = delete(CredentialRow).filter_by(user_id=user_id).where(CredentialRow.kind.in_(kinds))
    return list(session.scalars(ending.where(CredentialRow.id != keep).returning(CredentialRow.id)))


def enrol_worker(session: Session, name: str, cell_id: str | None) -> str:
    """Give a worker a new token, and end its old one."""
    session.merge(WorkerRow(name=name, cell_id=cell_id))
    session.execute(delete(CredentialRow).filter_by(worker_name=name))
    return issue(session, "worker", worker_name=name)[0]
