"""The checks in front of every request and socket. A new route is closed without saying so."""

from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pegwise.core.cad import MAX_CAD_BYTES
from pegwise.core.photos import MAX_PHOTO_BYTES
from pegwise.core.tables import CredentialRow
from pegwise.server.auth.credentials import Kind, cookie_name
from pegwise.server.context import Services
from pegwise.server.problems import Refusal, problem

PUBLIC = frozenset({"/api/health", "/api/openapi.json", "/api/sign-in", "/api/join"})
WORKER_ROUTES = "/api/worker/"
MAX_JSON_BYTES = 64_000
MAX_FILE_BYTES = {
    "/api/photos": MAX_PHOTO_BYTES,
    "/api/cad-files": MAX_CAD_BYTES,
    "/api/recipe-imports": 100_000_000,
}
MAX_WORKER_BYTES = 4_000_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/assets/") and message["status"] == 200:  # named by their hashes
                    headers["Cache-Control"] = "max-age=31536000, immutable"
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        connection = HTTPConnection(scope)
        path: str = scope["path"]
        try:
            _check_host_and_origin(connection)
            if path.startswith("/api/") and path not in PUBLIC:
                connection.state.credential = await run_in_threadpool(_identify, connection)
            if scope["type"] == "http":
                receive = _limit_body(connection, receive)
        except Refusal as refusal:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})  # before acceptance, this is HTTP 403
            return await problem(refusal.status_code, refusal.detail)(scope, receive, send_with_headers)
        await self.app(scope, receive, send_with_headers)


def _check_host_and_origin(connection: HTTPConnection) -> None:
    services: Services = connection.state.services
    host = connection.headers.get("host", "").lower()
    try:
        known = urlsplit(f"//{host}").hostname in services.settings.names
    except ValueError:
        known = False
    if not known:  # DNS rebinding
        raise Refusal(400, "This server does not go by that host name. Start it with --name to add one.")
    origin = connection.headers.get("origin")
    if origin is not None and origin.lower() != f"{'https' if services.settings.tls else 'http'}://{host}":
        raise Refusal(403, "Requests from other web pages are refused.")


def _identify(connection: HTTPConnection) -> CredentialRow:
    services: Services = connection.state.services
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    kind: Kind = "worker" if connection.scope["path"].startswith(WORKER_ROUTES) else "token"
    if kind == "token" and scheme.lower() != "bearer":
        kind, secret = "session", connection.cookies.get(cookie_name(services.settings), "")
    stopping = connection.scope["path"].endswith("/stop")
    credential = services.admitted.look_up(services.database, secret.strip(), kind, stopping=stopping)
    if credential is None:
        raise Refusal(401, "Sign in, or send a token as `Authorization: Bearer SECRET`.")
    return credential


def _limit_body(connection: HTTPConnection, receive: Receive) -> Receive:
    path: str = connection.scope["path"]
    limit, size = MAX_JSON_BYTES, f"{MAX_JSON_BYTES // 1000} kB"
    if path in MAX_FILE_BYTES or path.startswith(WORKER_ROUTES):
        limit = MAX_FILE_BYTES.get(path, MAX_WORKER_BYTES)
        size = f"{limit // 1_000_000} MB"
    too_large = Refusal(413, f"The upload is larger than {size}. Send a smaller one.")
    if int(connection.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return counted
