"""Signing in and out: by link, by password, and by accepting an invitation."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.tables import CredentialRow, UserRow
from pegwise.core.tables.accounts import AuditRow
from pegwise.server.auth.audit import origin
from pegwise.server.auth.credentials import LIFETIME, cookie_name, issue, issue_link, look_up, revoke
from pegwise.server.auth.passwords import NewPassword, Password, hash_password, matches
from pegwise.server.auth.roles import needs
from pegwise.server.auth.users import Link, User, named_user, show_user
from pegwise.server.context import Caller, Credential, Server, Services
from pegwise.server.names import name_key
from pegwise.server.problems import Refusal

OPEN: dict[str, list[str]] = {"security": []}
WRONG = "The name or the password is wrong."

router = APIRouter(tags=["access"])


class Login(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str = Field(max_length=200)
    password: Password


class Acceptance(BaseModel):
    model_config = ConfigDict(extra="forbid")
    code: str = Field(max_length=200)
    password: NewPassword


class PasswordChange(BaseModel):
    model_config = ConfigDict(extra="forbid")
    current_password: Password = Field(default="", description="Leave it out while none is set")
    password: NewPassword


def _begin(session: Session, request: Request, user: UserRow, action: str) -> str:
    session.add(AuditRow(user=user.name, via=origin(request), action=action))
    return issue(session, "session", user_id=user.id)[0]


def _set_cookie(server: Services, response: Response, secret: str) -> None:
    response.set_cookie(
        cookie_name(server.settings),
        secret,
        max_age=int(LIFETIME["session"].total_seconds()),
        path="/api",
        secure=server.settings.tls,
        httponly=True,
        samesite="strict",
    )


async def _is_right(server: Services, request: Request, name: str, password: str, stored: str | None) -> bool:
    who = name_key(name), request.client.host if request.client else ""
    server.throttle.attempt(*who)
    if right := await matches(password, stored):
        server.throttle.forgive(*who)
    return right


@router.get("/sign-in", status_code=303, response_class=RedirectResponse, openapi_extra=OPEN)
def follow_link(server: Server, request: Request, code: str = "") -> RedirectResponse:
    """Where a sign-in link points. Sets the session cookie and leads to the console."""
    response = RedirectResponse("/", 303)
    if request.method == "HEAD":  # a link checker must not use the link up
        return response
    with server.database.write() as session:
        link = look_up(session, code, "link")
        if link is None or link.user is None:
            return RedirectResponse("/?link=expired", 303)
        session.delete(link)
        _set_cookie(server, response, _begin(session, request, link.user, "Sign in by link"))
    return response


@router.post("/sign-in", openapi_extra=OPEN)
async def sign_in(server: Server, request: Request, response: Response, login: Login) -> User:
    """Sets the session cookie. After five wrong passwords it answers 429 for up to five minutes."""

    def find() -> UserRow | None:
        with server.database.read() as session:
            return named_user(session, login.name)

    def admit(known: UserRow, right: bool) -> str | None:
        with server.database.write() as session:
            user = session.get_one(UserRow, known.id)  # it may have changed while the hash was made
            if right and not user.disabled and user.password_hash == known.password_hash:
                return _begin(session, request, user, "Sign in")
            reason = "The account is disabled." if user.disabled else "The password is wrong."
            session.add(AuditRow(user=user.name, via=origin(request), action="Sign in", refusal=reason))
            return None

    user = await run_in_threadpool(find)
    right = await _is_right(server, request, login.name, login.password, user.password_hash if user else None)
    if user is None or (secret := await run_in_threadpool(admit, user, right)) is None:
        raise Refusal(401, WRONG)
    _set_cookie(server, response, secret)
    return show_user(user)


@router.post("/join", openapi_extra=OPEN)
async def accept_invitation(server: Server, request: Request, response: Response, body: Acceptance) -> User:
    """Sets the invited person's password, signs them in here, and signs them out everywhere else."""

    def invited(session: Session) -> UserRow:
        invitation = look_up(session, body.code, "invitation")
        if invitation is None or invitation.user is None:
            raise Refusal(404, "This invitation has been used or has expired. Ask an admin for a new one.")
        return invitation.user

    def check() -> None:
        with server.database.read() as session:
            invited(session)

    def accept(password_hash: str) -> User:
        with server.database.write() as session:
            user = invited(session)
            user.password_hash = password_hash
            ended = revoke(session, user.id, ("invitation", "link", "session"))
            _set_cookie(server, response, _begin(session, request, user, "Accept invitation"))
        server.hub.dismiss(*ended)
        return show_user(user)

    await run_in_threadpool(check)  # before the hash, so that a stranger cannot cause that work
    return await run_in_threadpool(accept, await hash_password(body.password))


@router.get("/session")
async def get_session(caller: Caller) -> User:
    return show_user(caller)


@router.delete("/session", status_code=204, openapi_extra=needs("viewer"))
def sign_out(server: Server, caller: Caller, credential: Credential, response: Response) -> None:
    """End the session or token that makes this call, close its sockets, and give up control of any cell."""
    with server.database.write() as session:
        session.execute(delete(CredentialRow).filter_by(id=credential.id))
    server.hub.dismiss(credential.id)
    server.holders.release_all(server.hub, caller.id)
    response.delete_cookie(cookie_name(server.settings), path="/api")


@router.put("/session/password", status_code=204, openapi_extra=needs("viewer"))
async def set_password(
    server: Server, caller: Caller, credential: Credential, request: Request, body: PasswordChange
) -> None:
    """Signs the caller out of other browsers. Tokens stay."""

    def store(password_hash: str) -> None:
        with server.database.write() as session:
            session.get_one(UserRow, caller.id).password_hash = password_hash
            ended = revoke(session, caller.id, ("invitation", "link", "session"), keep=credential.id)
        server.hub.dismiss(*ended)

    stored = caller.password_hash
    if stored is not None and not await _is_right(
        server, request, caller.name, body.current_password, stored
    ):
        raise Refusal(403, "That is not your present password.", "current_password")
    await run_in_threadpool(store, await hash_password(body.password))


@router.post("/links", status_code=201, openapi_extra=needs("viewer"))
def create_link(server: Server, caller: Caller) -> Link:
    """A single-use link that signs the caller in on another browser."""
    with server.database.write() as session:
        return Link(url=issue_link(session, server.settings.url(), caller.id))
