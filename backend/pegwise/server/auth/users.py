"""Accounts, as an admin manages them. One is disabled and never deleted, since jobs name it."""

from urllib.parse import urlencode

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.tables import CredentialRow, UserRow
from pegwise.core.tables.accounts import Role
from pegwise.server.auth.credentials import OWNER_ID, issue, revoke
from pegwise.server.auth.roles import needs
from pegwise.server.context import Caller, PathId, Server, Services
from pegwise.server.names import Name, name_key
from pegwise.server.problems import Refusal, find

MAX_USERS = 2000
ADMIN = needs("admin")

router = APIRouter(tags=["users"])


class User(BaseModel):
    id: int
    name: str
    role: Role
    disabled: bool
    has_password: bool
    owner: bool = Field(description="The first account. It stays an admin, and `pegwise link` signs it in")


class NewUser(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: Name
    role: Role


class UserChange(BaseModel):
    model_config = ConfigDict(extra="forbid")
    role: Role | None = None
    disabled: bool | None = Field(default=None, description="True ends the person's sessions and tokens")


class Link(BaseModel):
    url: str


class Invitation(Link):
    user: User


def show_user(row: UserRow) -> User:
    facts = {"has_password": row.password_hash is not None, "owner": row.id == OWNER_ID}
    return User(id=row.id, name=row.name, role=row.role, disabled=row.disabled, **facts)


def named_user(session: Session, name: str) -> UserRow | None:
    key = name_key(name)
    return next((row for row in session.scalars(select(UserRow)).all() if name_key(row.name) == key), None)


def _invite(server: Services, session: Session, user: UserRow) -> Invitation:
    """The code is in the fragment and is spent by a form, so neither a log nor a chat's preview takes it."""
    revoke(session, user.id, ("invitation",))
    secret, _ = issue(session, "invitation", user_id=user.id)
    url = f"{server.settings.url()}/join#{urlencode({'code': secret, 'name': user.name})}"
    return Invitation(url=url, user=show_user(user))


@router.get("/users", openapi_extra=ADMIN)
def list_users(server: Server) -> list[User]:
    with server.database.read() as session:
        return list(map(show_user, session.scalars(select(UserRow).order_by(UserRow.id))))


@router.post("/users", status_code=201, openapi_extra=ADMIN)
def invite_user(server: Server, body: NewUser) -> Invitation:
    """Makes an account, and a link with which its person chooses a password: once, within 7 days."""
    with server.database.write() as session:
        if (taken := named_user(session, body.name)) is not None:
            raise Refusal(409, f'There is already an account named "{taken.name}".', "name")
        if session.scalars(select(func.count(UserRow.id))).one() >= MAX_USERS:
            raise Refusal(409, f"An installation has at most {MAX_USERS} accounts.")
        user = UserRow(name=body.name, role=body.role)
        session.add(user)
        session.flush()
        return _invite(server, session, user)


@router.post("/users/{user_id}/invitation", status_code=201, openapi_extra=ADMIN)
def invite_again(server: Server, user_id: PathId) -> Invitation:
    """For a lost invitation or a forgotten password. It replaces the earlier invitation."""
    with server.database.write() as session:
        user = find(session, UserRow, user_id, "account")
        if user.disabled:
            raise Refusal(409, "This account is disabled. Enable it first.")
        return _invite(server, session, user)


@router.patch("/users/{user_id}", openapi_extra=ADMIN)
def change_user(server: Server, caller: Caller, user_id: PathId, body: UserChange) -> User:
    """It holds at once: the person's sockets close, and they lose control of any cell."""
    with server.database.write() as session:
        user = find(session, UserRow, user_id, "account")
        wanted = body.role or user.role, user.disabled if body.disabled is None else body.disabled
        if wanted == (user.role, user.disabled):
            return show_user(user)
        if user.id in (OWNER_ID, caller.id):
            raise Refusal(
                409, "The owner's account and your own stay as they are, so that nobody is locked out."
            )
        user.role, user.disabled = wanted
        held = session.scalars(select(CredentialRow.id).filter_by(user_id=user.id)).all()
        if user.disabled:
            revoke(session, user.id, ("link", "invitation", "session", "token"))
    server.hub.dismiss(*held)
    server.holders.release_all(server.hub, user.id)
    return show_user(user)
