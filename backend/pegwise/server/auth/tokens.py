"""Tokens for scripts. A token acts as the person who made it, with the role that they have now."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select

from pegwise.core.tables import CredentialRow
from pegwise.server.auth.audit import describe
from pegwise.server.auth.credentials import issue
from pegwise.server.auth.roles import needs
from pegwise.server.context import Caller, PathId, Server
from pegwise.server.names import Name
from pegwise.server.problems import Refusal

MAX_TOKENS = 200

router = APIRouter(tags=["access"])


class NewToken(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: Name


class Token(BaseModel):
    id: int
    name: str
    created_at: datetime


class IssuedToken(Token):
    secret: str = Field(description="Shown this once")


@router.get("/tokens")
def list_tokens(server: Server, caller: Caller) -> list[Token]:
    with server.database.read() as session:
        query = select(CredentialRow).filter_by(kind="token", user_id=caller.id).order_by(CredentialRow.id)
        return [Token.model_validate(row, from_attributes=True) for row in session.scalars(query)]


@router.post("/tokens", status_code=201, openapi_extra=needs("viewer"))
def create_token(server: Server, caller: Caller, body: NewToken) -> IssuedToken:
    with server.database.write() as session:
        held = select(func.count(CredentialRow.id)).filter_by(kind="token", user_id=caller.id)
        if session.scalars(held).one() >= MAX_TOKENS:
            raise Refusal(409, f"You have {MAX_TOKENS} tokens. Revoke one first.")
        secret, row = issue(session, "token", body.name, caller.id)
    return IssuedToken(id=row.id, name=row.name, created_at=row.created_at, secret=secret)


@router.delete("/tokens/{token_id}", status_code=204, openapi_extra=needs("viewer"))
def revoke_token(server: Server, caller: Caller, request: Request, token_id: PathId) -> None:
    with server.database.write() as session:
        row = session.scalar(select(CredentialRow).filter_by(id=token_id, kind="token", user_id=caller.id))
        if row is None:
            raise Refusal(404, f"There is no token {token_id}.")
        session.delete(row)
    describe(request, row.name)
    server.hub.dismiss(token_id)
