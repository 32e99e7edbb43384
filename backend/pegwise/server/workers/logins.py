"""Each joined worker's own PostgreSQL login. It reaches the job queue, and none of the product's tables."""

import hmac
from typing import Any

from psycopg import sql
from psycopg.errors import InsufficientPrivilege
from sqlalchemy import URL, text
from sqlalchemy.orm import Session

from pegwise.core.queue import SCHEMA
from pegwise.server.problems import Refusal

_ALLOW = """
ALTER ROLE {role} LOGIN PASSWORD {verifier};
GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role};
GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {role}
"""
_CREATE = "CREATE ROLE {role}; GRANT {role} TO CURRENT_USER;"  # a member may end the role's connections


def _url(session: Session) -> URL:
    return session.connection().engine.url


def _role(session: Session, worker_name: str) -> str:
    """Roles belong to the whole PostgreSQL server, which may hold other installations."""
    database = str(_url(session).database).encode()[:28].decode(errors="ignore")
    return f"{database}/{worker_name}"


def _exists(session: Session, role: str) -> bool:
    return session.scalar(text("SELECT 1 FROM pg_roles WHERE rolname = :role"), {"role": role}) is not None


def _driver(session: Session) -> Any:
    return session.connection().connection.driver_connection


def allow_login(session: Session, worker_name: str, token: str) -> str:
    """The queue's URL for this worker. The password follows from its token, so nothing need store it."""
    url = _url(session)
    if url.get_backend_name() == "sqlite":
        return url.render_as_string()
    role, password = _role(session, worker_name), hmac.new(token.encode(), b"queue", "sha256").hexdigest()
    verifier = _driver(session).pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")
    statements = sql.SQL(_ALLOW if _exists(session, role) else _CREATE + _ALLOW).format(
        role=sql.Identifier(role), schema=sql.Identifier(SCHEMA), verifier=verifier.decode()
    )
    try:
        _driver(session).execute(statements)
    except InsufficientPrivilege as error:
        advice = f"The server cannot make this worker's database login. Give {url.username} CREATEROLE."
        raise Refusal(409, advice) from error
    shared = {key: value for key, value in url.query.items() if key == "sslmode"}
    return url.set(username=role, password=password, query=shared).render_as_string(hide_password=False)


def forbid_login(session: Session, worker_name: str) -> None:
    if _url(session).get_backend_name() != "sqlite" and _exists(session, role := _role(session, worker_name)):
        _driver(session).execute(sql.SQL("ALTER ROLE {} NOLOGIN PASSWORD NULL").format(sql.Identifier(role)))


def end_connections(session: Session, worker_name: str) -> None:
    """Once `forbid_login` is committed, or the worker would only connect again."""
    if _url(session).get_backend_name() != "sqlite":
        ending = text("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = :role")
        session.execute(ending, {"role": _role(session, worker_name)})
