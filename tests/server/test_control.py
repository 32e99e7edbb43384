import uuid
from datetime import timedelta

import msgpack
import pytest
from websockets.exceptions import ConnectionClosed

from pegwise.core.database import Database
from pegwise.core.settings import DataFolder
from pegwise.core.tables import UserRow, now
from pegwise.server.cells.hub import CellLink
from pegwise.server.control import holders


def control(client):
    return next(each for each in client.get("/control").json() if each["cell_id"] == "sim")


def test_one_person_controls_jobs_jogging_and_reset_and_anyone_stops(console, person, place):
    day, night, viewer = person("operator"), person("operator"), person("viewer")
    assert day.post("/jobs", json={"kind": "run", **place}).status_code == 409  # it has no recipe
    assert control(night)["holder"] is None
    assert day.post("/jobs", json={"kind": "train"}).status_code == 403
    job = day.post("/jobs", json={"kind": "teach", **place}).raise_for_status().json()
    assert control(day)["mine"] and day.name in control(night)["command"]["reason"]
    assert "Only an engineer" in night.post("/cells/sim/control").json()["detail"]
    assert control(console.http)["take"]["allowed"]
    with night.socket("/cells/sim/jog") as socket, pytest.raises(ConnectionClosed, match="Someone else"):
        socket.recv(5)

    assert viewer.post("/cells/sim/stop").json()["halt"]["reason"] == f"Stopped by {viewer.name}."
    console.wait(job)
    assert viewer.post("/cells/sim/reset").status_code == 403
    assert "has control" in night.post("/cells/sim/reset").json()["detail"]
    assert night.post("/cells/sim/control").json()["mine"]
    assert night.post("/cells/sim/reset").json()["state"] == "idle"
    assert "has control" in day.post("/jobs", json={"kind": "teach", **place}).json()["detail"]
    assert day.delete("/cells/sim/control").json()["holder"] == night.name
    assert night.delete("/cells/sim/control").json()["holder"] is None

    done = [(e["action"], e["refusal"] is None) for e in console.get("/audit", user=night.name)["items"]]
    assert done[::-1] == [
        ("Accept invitation", True),
        ("Take control", False),
        ("Reset cell", False),
        ("Take control", True),
        ("Reset cell", True),
        ("Release control", True),
    ]
    (started,) = console.get("/audit", user=day.name, search=f"Job {job['number']}:")["items"]
    assert job["title"] in started["subject"] and '"kind": "teach"' in started["details"]


def test_a_jog_socket_ends_when_control_passes_on(console, person):
    with person("operator").socket("/cells/sim/jog") as socket:
        assert msgpack.unpackb(socket.recv(5)) == {"granted": True}
        console.post("/cells/sim/control")
        socket.send(msgpack.packb({"axes": [0, 0, 1, 0, 0, 0]}))
        with pytest.raises(ConnectionClosed):
            socket.recv(5)


def test_the_audit_log_names_what_has_since_been_deleted(console):
    name = f"100%_{uuid.uuid4()}"
    console.http.delete(f"/parts/{console.post('/parts', name=name)['id']}")
    entries = console.get("/audit", search=name)["items"]
    assert [(e["user"], e["action"], e["subject"]) for e in entries] == [
        ("Owner", "Delete part", name),
        ("Owner", "Create part", name),
    ]
    assert entries[0]["via"] == "token benchmark at 127.0.0.1"


def test_control_of_an_idle_cell_lapses_but_not_of_a_halted_one(console, monkeypatch):
    class Hub:
        def __init__(self):
            self.cells = {"sim": CellLink(reported_halt="any")}

        def announce_change(self):
            pass

    hub, held = Hub(), holders.Holders()
    held.claim(hub, "sim", UserRow(id=1, name="Owner"))
    with Database(DataFolder(console.data).database_url).read() as session:
        monkeypatch.setattr(holders, "now", lambda: now() + holders.LAPSE + timedelta(seconds=1))
        assert held.current(session, hub, "sim").name == "Owner"
        hub.cells["sim"].reported_halt = None
        assert held.current(session, hub, "sim") is None
