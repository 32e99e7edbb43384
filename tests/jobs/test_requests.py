"""The line calls the skill: over HTTP, and with a real OPC UA client."""

import time
import uuid

import pytest
from asyncua import sync, ua

from pegwise.bench.plc import Plc, secure_client
from pegwise.bench.requests import make_producible
from pegwise.core.line import RESULT_CODES

URL = "/cells/sim/requests"


@pytest.fixture(scope="module")
def run(shared_console, proven):
    return make_producible(shared_console, proven)


@pytest.fixture
def port(console):
    assert console.get("/plc")["port"] is None
    yield console.http.put("/plc", json={"host": "127.0.0.1", "port": 0}).json()["port"]
    console.post("/cells/sim/stop")
    while console.http.delete("/plc").is_error:
        time.sleep(0.1)


def serve_the_line(console, run, **more):
    job = console.post("/jobs", **run, seed=2, production={"source": "line", "lot": "Usual"}, **more)
    return console.wait(job, until=lambda job: "Waiting for the line" in job["stage"])


def test_one_call_makes_one_piece_however_often_it_is_repeated(console, run, person):
    line, first = person("operator"), {"request_id": str(uuid.uuid4()), "part_id": run["part_id"]}
    assert "not waiting" in line.post(URL, json=first).json()["detail"]
    job = serve_the_line(console, run, count=2, realtime=False)
    assert (job["trials"], console.get("/cells/sim")["packml"]) == (0, "Suspended")
    assert "is making part" in line.post(URL, json=first | {"part_id": 9999}).json()["detail"]

    first |= {"piece_serial": "销-1"}
    assert line.post(URL, json=first, params={"wait_s": 0}).status_code in (200, 202)
    answers = [line.post(URL, json=first, timeout=150).json() for _ in range(2)]
    assert answers[0] == answers[1] == console.get(URL, request_id=first["request_id"])
    assert (answers[0]["outcome"], answers[0]["result_code"]) == ("seated", 1)
    assert "Send a new id" in line.post(URL, json=first | {"piece_serial": "2"}).json()["detail"]
    second = {"request_id": str(uuid.uuid4()), "part_id": run["part_id"], "lot": "Other"}
    assert line.post(URL, json=second, timeout=150).json()["outcome"] == "seated"

    assert console.wait(job)["state"] == "succeeded"
    assert line.post(URL, json=first).json() == answers[0]
    trials = console.get("/trials", job_id=job["id"])["items"]
    assert [(each["piece_serial"], each["lot"]) for each in trials] == [(None, "Other"), ("销-1", "Usual")]


def test_a_plc_runs_the_cycle_aborts_and_resets(console, run, port):
    token, part = console.post("/tokens", name="PLC")["secret"], {"part_id": run["part_id"]}
    with Plc(port, token, "sim") as plc:
        assert plc.cycle(request_id=1, **part) == RESULT_CODES["not_ready"]
        job = serve_the_line(console, run, count=5, realtime=False)
        plc.wait("ready")
        plc.wait("current_part_id", run["part_id"])
        assert plc.cycle(request_id=1, part_id=9999) == RESULT_CODES["wrong_part"]
        for request_id in (1, 1, 2):
            plc.wait("ready")
            assert plc.cycle(request_id=request_id, serial=f"S{request_id}\0\0", **part) == 1
        plc.wait("ready")
        assert plc.cycle(request_id=1, serial="S1", **part) == RESULT_CODES["id_used"]  # a restarted counter
        trials = console.get("/trials", job_id=job["id"])["items"]
        assert [each["piece_serial"] for each in trials] == ["S2", "S1"]
        console.post(f"/jobs/{job['id']}/cancel")
        assert console.wait(job)["state"] == "cancelled"

        def abort():
            while console.http.get(URL, params={"request_id": 3}).is_error:
                time.sleep(0.02)
            plc.write(abort=True)

        job = serve_the_line(console, run, count=5)
        plc.wait("ready")
        assert plc.cycle(abort, request_id=3, **part) == RESULT_CODES["interrupted"]
        plc.wait("state", "Stopped")
        assert (plc.read("fault"), plc.read("robot_clear")) == (True, False)
        plc.write(abort=False, reset=True)
        plc.wait("fault", False)
        assert plc.cycle(request_id=3, **part) == RESULT_CODES["interrupted"]
        assert (console.get("/cells/sim")["state"], plc.read("ready")) == ("idle", False)
    assert {"Request piece", "Stop cell", "Reset cell"} <= {
        each["action"] for each in console.get("/audit")["items"] if each["via"] == "OPC UA"
    }


def test_only_an_encrypted_session_with_an_operators_token_gets_in(console, port, person):
    def plain(token=None):
        client = sync.Client(f"opc.tcp://127.0.0.1:{port}", timeout=30)
        if token:
            client.set_user("plc")
            client.set_password(token)
        return client

    made, viewers = console.post("/tokens", name="PLC"), person("viewer").post("/tokens", json={"name": "x"})
    wrong = (secure_client(port, secret) for secret in ("wrong", viewers.json()["secret"]))
    for client in (plain(), plain(made["secret"]), *wrong):
        with pytest.raises(ua.UaError), client:
            pass
    assert console.http.get("/plc/certificate").content[:1] == b"\x30"
    taken = console.http.put("/plc", json={"host": "127.0.0.1", "port": int(console.url.rpartition(":")[2])})
    assert "cannot listen" in taken.json()["detail"] and console.get("/plc")["port"] == port

    with secure_client(port, made["secret"]) as client:
        ready = client.get_node("ns=2;s=sim.ready")
        with pytest.raises(ua.UaError):
            ready.write_value(True)
        assert ready.read_value() is False
        console.http.delete(f"/tokens/{made['id']}")
        with pytest.raises((ua.UaError, ConnectionError)):
            for _ in range(600):
                ready.read_value()
                time.sleep(0.05)
