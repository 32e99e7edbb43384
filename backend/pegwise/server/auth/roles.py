"""The role that each route needs. Unless a route says otherwise, a viewer reads and an engineer changes."""

from collections.abc import Mapping
from typing import Any, get_args

from pegwise.core.tables.accounts import Role, UserRow
from pegwise.server.problems import Refusal

ROLES: tuple[Role, ...] = get_args(Role)
READING = ("GET", "HEAD")

_BY_ROUTE_NAME: dict[str, Role] = {
    "stop_cell": "viewer",
    "watch_cell": "viewer",
    "reset_cell": "operator",
    "jog_cell": "operator",
    "create_job": "operator",
    "cancel_job": "operator",
    "create_part": "operator",
    "replace_part": "operator",
    "upload_photo": "operator",
    "create_lighting": "operator",
    "replace_lighting": "operator",
    "keep_demonstration": "operator",
}


def needs(role: Role) -> dict[str, Any]:
    """For a route's `openapi_extra`."""
    return {"x-role": role}


def needed_role(name: str, method: str, extra: Mapping[str, Any]) -> Role:
    """A socket has the method `SOCKET`, so it needs an engineer unless it is named here."""
    usual: Role = "viewer" if method in READING else "engineer"
    return extra.get("x-role") or _BY_ROUTE_NAME.get(name, usual)


def role_refusal(user: UserRow, role: Role) -> str | None:
    if ROLES.index(user.role) >= ROLES.index(role):
        return None
    return f"This needs the {role} role, and you have the {user.role} role. An admin can change that."


def require_role(user: UserRow, role: Role) -> None:
    if (reason := role_refusal(user, role)) is not None:
        raise Refusal(403, reason)
