"""Signing in and out, and tokens for scripts."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select

from pegwise.core.tables import CredentialRow
from pegwise.server.auth.credentials import LIFETIME, cookie_name, issue, issue_link, look_up
from pegwise.server.context import Caller, Credential, PathId, Server
from pegwise.server.names import Name
from pegwise.server.problems import Refusal

router = APIRouter(tags=["access"])


class User(BaseModel):
    name: str
    role: str


class Link(BaseModel):
    url: str


class NewToken(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: Name


class Token(BaseModel):
    id: int
    name: str
    created_at: datetime


class IssuedToken(Token):
    secret: str = Field(description="Shown this once")


@router.get("/sign-in", status_code=303, response_class=RedirectResponse, openapi_extra={"security": []})
def sign_in(server: Server, request: Request, code: str = "") -> RedirectResponse:
    """Where a sign-in link points. Sets the session cookie and leads to the console."""
    if request.method == "HEAD":  # a link checker must not use the link up
        return RedirectResponse("/", 303)
    with server.database.write() as session:
        link = look_up(session, code, "link")
        if link is None:
            return RedirectResponse("/?link=expired", 303)
        session.delete(link)
        secret, _ = issue(session, "session", user_id=link.user_id)
    response = RedirectResponse("/", 303)
    response.set_cookie(
        cookie_name(server.settings),
        secret,
        max_age=int(LIFETIME["session"].total_seconds()),
        path="/api",
        secure=server.settings.tls,
        httponly=True,
        samesite="strict",
    )
    return response


@router.get("/session")
async def get_session(caller: Caller) -> User:
    return User(name=caller.name, role=caller.role)


@router.delete("/session", status_code=204)
def sign_out(server: Server, credential: Credential, response: Response) -> None:
    """End the session or token that makes this call, and close its live views."""
    with server.database.write() as session:
        session.execute(delete(CredentialRow).filter_by(id=credential.id))
    server.hub.dismiss(credential.id)
    response.delete_cookie(cookie_name(server.settings), path="/api")


@router.post("/links", status_code=201)
def create_link(server: Server, caller: Caller) -> Link:
    """A single-use link that signs the caller in on another browser."""
    with server.database.write() as session:
        return Link(url=issue_link(session, server.settings.url(), caller.id))


@router.get("/tokens")
def list_tokens(server: Server, caller: Caller) -> list[Token]:
    with server.database.read() as session:
        query = select(CredentialRow).filter_by(kind="token", user_id=caller.id).order_by(CredentialRow.id)
        return [Token.model_validate(row, from_attributes=True) for row in session.scalars(query)]


@router.post("/tokens", status_code=201)
def create_token(server: Server, caller: Caller, body: NewToken) -> IssuedToken:
    with server.database.write() as session:
        secret, row = issue(session, "token", body.name, caller.id)
    return IssuedToken(id=row.id, name=row.name, created_at=row.created_at, secret=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(server: Server, caller: Caller, token_id: PathId) -> None:
    with server.database.write() as session:
        row = session.scalar(select(CredentialRow).filter_by(id=token_id, kind="token", user_id=caller.id))
        if row is None:
            raise Refusal(404, f"There is no token {token_id}.")
        session.delete(row)
    server.hub.dismiss(token_id)
