import re
import subprocess
import sys
import uuid

import httpx
import msgpack
import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pegwise.core.database import Database
from pegwise.core.settings import DataFolder, ServerSettings
from pegwise.server.app import create_app
from pegwise.server.auth.credentials import enrol_worker
from pegwise.server.auth.roles import ROLES

OPEN = {"/api/health", "/api/openapi.json", "/api/sign-in", "/api/join"}


@pytest.fixture
def stranger(console):
    with httpx.Client(base_url=console.url, trust_env=False) as client:
        yield client


def pegwise(*arguments):
    command = [sys.executable, "-m", "pegwise.cli.main", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def routes(console):
    for route in iter_route_contexts(create_app(ServerSettings(DataFolder(console.data))).routes):
        path = route.path or route.starlette_route.path
        path = re.sub(r"{\w+}", "1", path.replace("{cell_id}", "sim"))
        for method in route.methods or ["SOCKET"]:
            yield method, path


def status_of(console, client, method, path, headers):
    if method != "SOCKET":
        return client.request(method, path, headers=headers).status_code
    try:
        with connect(console.url.replace("http", "ws") + path, additional_headers=headers, proxy=None):
            return 101
    except InvalidStatus as error:
        return error.response.status_code


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Authorization": "Bearer"}])
def test_only_health_the_schema_and_sign_in_are_open(console, stranger, headers):
    answers = {(m, p): status_of(console, stranger, m, p, headers) for m, p in routes(console)}
    assert {("SOCKET", "/api/cells/sim/live"), ("SOCKET", "/api/worker/link")} <= answers.keys()
    assert len(answers) > 40
    opened = {
        path for (method, path), status in answers.items() if status != (403 if method == "SOCKET" else 401)
    }
    assert opened == OPEN


def test_users_and_workers_cannot_use_each_others_routes(console, stranger):
    with Database(DataFolder(console.data).database_url).write() as session:
        worker = bearer(enrol_worker(session, "spare", None))
    user = {"Authorization": console.http.headers["Authorization"]}
    for method, path in routes(console):
        if path not in OPEN:
            other = user if path.startswith("/api/worker/") else worker
            assert status_of(console, stranger, method, path, other) in (401, 403), path
    assert stranger.post(f"/api/worker/jobs/{uuid.uuid4()}/claim", headers=worker).status_code == 404


def test_every_route_and_socket_refuses_a_role_below_its_own(console, stranger, person):
    """No route gets a body, and none that changes anything is called by a role that it lets through."""
    needed = {("SOCKET", "/api/cells/sim/live"): "viewer", ("SOCKET", "/api/cells/sim/jog"): "operator"}
    for path, operations in console.get("/openapi.json")["paths"].items():
        filled = re.sub(r"{\w+}", "1", path.replace("{cell_id}", "sim"))
        needed |= {(method.upper(), filled): each.get("x-role") for method, each in operations.items()}
    walked = [(m, p) for m, p in routes(console) if p not in OPEN and not p.startswith("/api/worker/")]
    for rank, role in enumerate(ROLES):
        cookie = person(role).cookie
        for method, path in walked:
            allowed = rank >= ROLES.index(needed["GET" if method == "HEAD" else method, path])
            if not allowed or (method, role) == ("GET", "viewer") or path.endswith("/live"):
                status = status_of(console, stranger, method, path, cookie)
                assert (status == 403) != allowed, (role, method, path, status)
    assert {f"{m} {p}" for (m, p), role in needed.items() if role == "viewer" and m != "GET"} == {
        "POST /api/cells/sim/stop",
        "SOCKET /api/cells/sim/live",
        "DELETE /api/session",
        "PUT /api/session/password",
        "POST /api/links",
        "POST /api/tokens",
        "DELETE /api/tokens/1",
    }
    assert {role for (_, path), role in needed.items() if path.startswith("/api/users")} == {"admin"}


def test_a_link_signs_in_once(console, stranger):
    replaced, link = console.post("/links")["url"], pegwise("link", "--data", console.data)
    assert stranger.get(replaced).headers["location"] == "/?link=expired"
    stranger.head(link)
    assert stranger.get("/api/session").status_code == 401
    answer = stranger.get(link)
    assert answer.headers["location"] == "/"
    assert "HttpOnly" in answer.headers["set-cookie"] and "SameSite=strict" in answer.headers["set-cookie"]
    assert stranger.get("/api/session").json()["name"] == "Owner"
    assert stranger.get(link).headers["location"] == "/?link=expired"
    cookies = dict(stranger.cookies)
    stranger.delete("/api/session")
    stranger.cookies.update(cookies)
    assert stranger.get("/api/session").status_code == 401


def test_a_token_works_until_revoked_and_is_not_stored(console, stranger):
    secret = pegwise("token", "report", "--data", console.data)
    assert stranger.get("/api/parts", headers=bearer(secret)).status_code == 200
    assert not any(secret.encode() in file.read_bytes() for file in console.data.glob("pegwise.db*"))
    (token,) = [token for token in console.get("/tokens") if token["name"] == "report"]
    url = console.url.replace("http", "ws") + "/api/cells/sim/live"
    with connect(url, additional_headers=bearer(secret), proxy=None) as socket:
        assert msgpack.unpackb(socket.recv(5))["v"] == 1
        console.http.delete(f"/tokens/{token['id']}")
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                socket.recv(5)
    assert closed.value.rcvd.code == 1008
    assert stranger.get("/api/parts", headers=bearer(secret)).status_code == 401


@pytest.mark.parametrize("origin", ["http://elsewhere.example", "null", "http://127.0.0.1:1"])
def test_another_page_cannot_act_or_watch(console, stranger, origin):
    headers = {"Origin": origin, "Authorization": console.http.headers["Authorization"]}
    assert status_of(console, stranger, "POST", "/api/cells/sim/stop", headers) == 403
    assert status_of(console, stranger, "SOCKET", "/api/cells/sim/live", headers) == 403
    assert console.get("/cells/sim")["halt"] is None
    assert (
        status_of(console, stranger, "SOCKET", "/api/cells/sim/live", headers | {"Origin": console.url})
        == 101
    )


@pytest.mark.parametrize(
    ("host", "status"), [("elsewhere.example", 400), ("[", 400), ("LOCALHOST:8000", 200)]
)
def test_the_host_must_be_one_of_the_servers_names(console, host, status):
    answer = console.http.get("/health", headers={"Host": host})
    assert answer.status_code == status
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
