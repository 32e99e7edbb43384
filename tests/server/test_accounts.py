import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from pegwise.server.auth.throttle import PER_ADDRESS, PER_NAME, WINDOW_S, Throttle
from pegwise.server.problems import Refusal
from tests.people import PASSWORD, code_of, invite


@pytest.fixture
def stranger(console):
    with httpx.Client(base_url=f"{console.url}/api", trust_env=False, timeout=30) as client:
        yield client


def sign_in(client, name, password=PASSWORD):
    return client.post("/sign-in", json={"name": name, "password": password})


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        for _ in range(100):
            socket.recv(5)
    return closed.value.rcvd.code


def test_an_invitation_works_once_and_no_password_is_stored_or_default(console, stranger):
    first = invite(console, "operator", "<b>=1+1 操作员")
    assert sign_in(stranger, "Owner", "").status_code == 401
    code = code_of(console.post(f"/users/{first['user']['id']}/invitation"))
    assert stranger.post("/join", json={"code": code_of(first), "password": PASSWORD}).status_code == 404
    weak = stranger.post("/join", json={"code": code, "password": "short"})
    assert "at least 10 characters" in weak.json()["fields"]["password"]
    assert stranger.post("/join", json={"code": code, "password": "Cr\u00e8me br\u00fbl\u00e9e"}).is_success
    assert stranger.post("/join", json={"code": code, "password": PASSWORD}).status_code == 404
    stranger.delete("/session")
    assert sign_in(stranger, " <B>=1+1  操作员", "Cre\u0300me bru\u0302le\u0301e").is_success
    assert stranger.get("/session").json().items() >= {"name": "<b>=1+1 操作员", "role": "operator"}.items()
    assert console.http.post("/users", json={"name": "OWNER", "role": "viewer"}).status_code == 409
    stored = b"".join(file.read_bytes() for file in console.data.glob("pegwise.db*"))
    assert code.encode() not in stored and "me brûlée".encode() not in stored


def test_a_new_password_signs_out_other_browsers(console, stranger, person):
    viewer = person("viewer")
    sign_in(stranger, viewer.name)
    change = {"current_password": "not this one", "password": "a longer new one"}
    assert "current_password" in viewer.put("/session/password", json=change).json()["fields"]
    assert viewer.put("/session/password", json=change | {"current_password": PASSWORD}).is_success
    assert (viewer.get("/session").status_code, stranger.get("/session").status_code) == (200, 401)
    assert sign_in(stranger, viewer.name).status_code == 401
    assert sign_in(stranger, viewer.name, "a longer new one").is_success
    log = console.http.get("/audit", params={"user": viewer.name}).text
    assert "Set password" in log and "longer new" not in log and PASSWORD not in log


def test_a_changed_role_or_a_disabled_account_holds_at_once(console, stranger, person):
    operator = person("operator")
    token = {"Authorization": f"Bearer {operator.post('/tokens', json={'name': 'line'}).json()['secret']}"}
    with operator.socket("/cells/sim/live") as socket:
        socket.recv(5)
        console.http.patch(f"/users/{operator.id}", json={"role": "viewer"})
        assert close_code(socket) == 1008
    assert stranger.post("/parts", json={"name": "No"}, headers=token).status_code == 403
    console.http.patch(f"/users/{operator.id}", json={"disabled": True})
    assert operator.get("/parts").status_code == stranger.get("/parts", headers=token).status_code == 401
    assert sign_in(stranger, operator.name).status_code == 401
    assert console.http.patch("/users/1", json={"disabled": True}).status_code == 409


def test_the_sixth_guess_is_refused_even_if_right(stranger, person):
    name = person("viewer").name
    assert [sign_in(stranger, name, "guess").status_code for _ in range(5)] == [401] * 5
    answer = sign_in(stranger, name.upper())
    assert answer.status_code == 429 and 0 < int(answer.headers["retry-after"]) <= WINDOW_S


@pytest.mark.parametrize(("most", "who"), [(PER_ADDRESS, "name{} here"), (PER_NAME, "name there{}")])
def test_guesses_spread_over_names_or_addresses_are_limited_for_a_while(most, who):
    clock = [0.0]
    throttle = Throttle(lambda: clock[0])
    for number in range(most):
        throttle.attempt(*who.format(number).split())
    with pytest.raises(Refusal):
        throttle.attempt(*who.format(most).split())
    throttle.attempt("other", "elsewhere")
    clock[0] = WINDOW_S
    throttle.attempt(*who.format(most).split())
