"""The server's rules for jobs and results, with the test speaking as a cell's worker."""

import hashlib
import json
import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import msgpack
import pytest
import uvicorn
from sqlalchemy import update
from websockets.sync.client import connect

from pegwise.core.database import Database
from pegwise.core.results import TeachReport
from pegwise.core.sensors import Sensors
from pegwise.core.settings import DataFolder, ServerSettings
from pegwise.core.statistics import wilson
from pegwise.core.tables import CellRow
from pegwise.migrations.upgrade import upgrade
from pegwise.server.app import create_app
from pegwise.server.auth.credentials import OWNER_ID, enrol_worker, issue

REPORT = dict.fromkeys(TeachReport.model_fields, 1) | {"method": "default", "error_map": []}
UPDATE = {"attempt": 1, "stage": "Working", "fraction": 0.5, "time_left_s": 3, "log": [], "points": []}


class Plant:
    def __init__(self, client, tokens):
        self.client, self.tokens = client, tokens

    def as_worker(self, cell):
        return {"Authorization": f"Bearer {self.tokens[cell]}"}

    def get(self, route, **query):
        return self.client.get(f"/api{route}", params=query).json()

    def until(self, holds):
        deadline = time.monotonic() + 10
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    @contextmanager
    def link(self, cell):
        url = f"ws://127.0.0.1:{self.client.base_url.port}/api/worker/link"
        with connect(url, additional_headers=self.as_worker(cell), proxy=None) as link:
            link.send(msgpack.packb({"stream": "status", "halt": None}))
            self.until(lambda: self.get(f"/cells/{cell}")["online"])
            yield link
        self.until(lambda: not self.get(f"/cells/{cell}")["online"])

    def ask(self, kind, cell="sim", **more):
        return self.client.post(
            "/api/jobs", json={"kind": kind, "cell_id": cell, "part_id": 1, "lighting_id": 1} | more
        )

    def say(self, job, what, body=None, cell=None):
        """Says everything but a claim twice, as an outbox may."""
        for _ in range(1 if what == "claim" else 2):
            route = f"/api/worker/jobs/{job['id']}/{what}"
            answer = self.client.post(route, json=body, headers=self.as_worker(cell or job["cell_id"]))
        return answer

    def work(self, kind, failures, state="succeeded", **more):
        job = self.ask(kind, **more).json()
        assignment = self.say(job, "claim").json()
        if kind == "teach":
            sha256 = hashlib.sha256(content := uuid.uuid4().bytes).hexdigest()
            self.client.put(f"/api/worker/artifacts/{sha256}", content=content, headers=self.as_worker("sim"))
            made = {"id": str(uuid.uuid4()), "parent_id": assignment["recipe_id"], "sha256": sha256}
            card, report = {"sensors": assignment["sensors"]}, REPORT if job["skill"] == "seam" else None
            self.say(job, "recipe", made | {"card": card, "report": report}).raise_for_status()
        for number, failure in enumerate(failures, 1):
            trial = {
                "id": str(uuid.uuid4()),
                "number": number,
                "started_at": job["created_at"],
                "recording": None,
            }
            trial |= {
                "success": failure is None,
                "claimed": failure in (None, "not_seated"),
                "failure": failure,
            }
            trial |= {
                "cycle_s": number,
                "peak_force_n": 10 + number,
                "depth_mm": 10,
                "start_offset_mm": [1, 2],
            }
            self.say(job, "trials", trial).raise_for_status()
        self.say(job, "end", {"state": state, "message": "Over.", "update": UPDATE}).raise_for_status()
        return self.get(f"/jobs/{job['id']}")


@pytest.fixture
def offline(tmp_path):
    data = DataFolder(tmp_path)
    upgrade(data)
    with Database(data.database_url).write() as session:
        session.add(CellRow(id="real", name="Line 1", simulated=False))
        tokens = {cell: enrol_worker(session, str(cell), cell) for cell in ("sim", "real", None)}
        user = {"Authorization": f"Bearer {issue(session, 'token', 'test', OWNER_ID)[0]}"}
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(create_app(ServerSettings(data)), log_level="warning"))
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    serving.start()
    with httpx.Client(base_url=url, headers=user, trust_env=False, timeout=30) as client:
        client.post("/api/parts", json={"name": "Bush"})
        yield Plant(client, tokens)
    server.should_exit = True
    serving.join()


@pytest.fixture
def plant(offline):
    with ExitStack() as stack:
        for cell in ("sim", "real"):
            stack.enter_context(offline.link(cell))
        yield offline


def test_a_double_click_makes_one_job(plant):
    for more in ({"id": str(uuid.uuid4())}, {}):
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda _, more=more: plant.ask("teach", **more), range(8)))
        assert sorted(answer.status_code for answer in answers) == [200] * 7 + [201]
        (job_id,) = {answer.json()["id"] for answer in answers}
        assert "busy" in plant.ask("teach", method="paper").json()["detail"]
        assert plant.client.post(f"/api/jobs/{job_id}/cancel").json()["state"] == "cancelled"
    late = plant.ask("teach", id=job_id).json()
    assert (late["state"], late["requested_by"]) == ("cancelled", "Owner")
    assert plant.ask("teach", id=job_id, method="paper").status_code == 409
    assert len(plant.get("/jobs")["items"]) == 2


def test_motion_is_claimed_once_by_its_own_cell_and_compute_again(plant):
    job = plant.ask("teach").json()
    assert plant.say(job, "claim", cell="real").status_code == 403
    assert plant.say(job, "claim").json()["scene"]["name"] == "Bush"
    assert plant.say(job, "claim").json() is None
    assert plant.say(job, "progress", UPDATE, cell="real").status_code == 403
    training = plant.client.post("/api/jobs", json={"kind": "train"}).json()
    assert [plant.say(training, "claim").json()["attempt"] for _ in range(2)] == [1, 2]
    assert plant.say(training, "progress", UPDATE).json() is False
    line = {"id": str(uuid.uuid4()), "time": job["created_at"], "text": "Once"}
    points = [{"name": "loss", "step": step, "value": 1 / step} for step in range(1, 1501)]
    assert (
        plant.say(training, "progress", UPDATE | {"attempt": 2, "log": [line], "points": points}).json()
        is True
    )
    assert [line["text"] for line in plant.get(f"/jobs/{training['id']}/log")] == ["Once"]
    assert plant.get(f"/jobs/{training['id']}/curves")[0]["steps"] == list(range(2, 1501, 2))


def test_queued_motion_never_waits_for_a_worker(offline):
    assert "not connected" in offline.ask("teach").json()["detail"]
    with offline.link("sim"):
        job = offline.ask("teach").json()
    offline.until(lambda: offline.get(f"/jobs/{job['id']}")["state"] == "cancelled")
    with offline.link("sim"):
        assert offline.say(job, "claim").json() is None


def test_a_stop_for_an_absent_worker_reaches_it_when_it_returns(offline):
    assert offline.client.post("/api/cells/sim/stop").json()["halt"]["reason"] == "Stopped by Owner."
    assert offline.client.post("/api/cells/sim/reset").status_code == 409
    with offline.link("sim") as link:
        assert "halted" in offline.ask("teach").json()["detail"]
        assert json.loads(link.recv(5))["action"] == "stop"


def test_only_a_recipe_that_passed_every_proof_goes_into_use(plant):
    assert "Teach it first" in plant.ask("run").json()["detail"]
    good = plant.work("teach", [None] * 10)
    assert (good["state"], good["trials"]) == ("succeeded", 10)
    for failures, state in (
        ([None] * 9, "succeeded"),
        ([None] * 9 + ["blocked"], "succeeded"),
        ([None] * 10, "stopped"),
    ):
        assert plant.work("teach", failures, state)["state"] != "succeeded"
    recipes = [(r["version"], r["status"], r["in_use"]) for r in plant.get("/recipes")]
    assert recipes == [
        (4, "unproven", False),
        (3, "unproven", False),
        (2, "unproven", False),
        (1, "proven", True),
    ]
    assert plant.work("run", [])["recipe_id"] == good["recipe_id"]
    for method, parent in (("paper", None), ("default", good["recipe_id"])):
        other = plant.work("teach", [None] * 10, lighting_id=2, method=method)
        assert plant.get(f"/recipes/{other['recipe_id']}")["parent_id"] == parent
    for route in ("/api/parts/1", "/api/lightings/1"):
        assert plant.client.put(route, json={"name": "Changed"}).status_code == 409
        assert plant.client.delete(route).status_code == 409


def test_results_count_production_trials_once_and_never_pool_simulated_with_real(plant):
    for cell in ("sim", "real"):
        plant.work("teach", [None] * 10, cell=cell)
    run = plant.work("run", [None, "not_seated", None, "not_found", "not_found", "stopped"])
    plant.work("run", ["overload"], cell="real")
    (result,), (real,) = plant.get("/results")["entries"], plant.get("/results", simulated=False)["entries"]
    assert (result["trials"], result["successes"], result["false_successes"]) == (5, 2, 1)
    assert (result["mean_cycle_s"], result["peak_force_n"], result["interval"]) == (2, 15, list(wilson(2, 5)))
    assert [(f["failure"], f["count"]) for f in result["failures"]] == [("not_found", 2), ("not_seated", 1)]
    assert (real["trials"], real["mean_cycle_s"]) == (1, None)
    first = plant.get("/trials", job_id=run["id"], limit=4)
    second = plant.get("/trials", job_id=run["id"], limit=4, before=first["next"])
    assert [trial["number"] for trial in first["items"] + second["items"]] == [6, 5, 4, 3, 2, 1]
    assert second["next"] is None
    assert plant.ask("run", cell="real", fault="blocked").status_code == 422


def test_each_skill_has_its_own_recipe_and_results(plant):
    seam = plant.work("teach", [None] * 10)
    assert "Prove one first" in plant.ask("run", skill="touch").json()["detail"]
    touch = plant.work("teach", [None] * 10, skill="touch", arms=1)
    plant.work("teach", [None, "not_found"], "failed", skill="touch")
    assert plant.work("run", [None, None])["recipe_id"] == seam["recipe_id"]
    assert plant.work("run", ["blocked"], skill="touch")["recipe_id"] == touch["recipe_id"]
    entries = plant.get("/results")["entries"]
    assert [(e["skill"], e["successes"], e["trials"]) for e in entries] == [("seam", 2, 2), ("touch", 0, 1)]
    assignment = plant.say(plant.ask("run", skill="touch").json(), "claim").json()
    assert Sensors(**assignment["sensors"]) == Sensors.for_touch(1)


def test_a_setting_that_would_do_nothing_is_refused(plant):
    for kind, more, cause in (
        ("teach", {"arms": 1}, "Leave out arms for the seam skill"),
        ("teach", {"skill": "touch", "method": "paper"}, "Leave out method"),
        ("run", {"skill": "touch", "speed_mm_s": 2}, "Leave out speed_mm_s"),
        ("demonstrate", {"by": "person", "realtime": False}, "only in real time"),
    ):
        assert cause in plant.ask(kind, **more).json()["detail"]
    train = {"kind": "train", "skill": "touch"}
    assert "lighting_id" in plant.client.post("/api/jobs", json=train | {"part_id": 1}).json()["detail"]
    for more, budget in (({}, 1), ({"part_id": 1, "lighting_id": 1}, 0.15)):
        assert plant.client.post("/api/jobs", json=train | more).json()["request"]["budget"] == budget


def test_a_file_that_does_not_match_its_hash_is_refused(plant):
    route = f"/api/worker/artifacts/{'0' * 64}"
    assert plant.client.put(route, content=b"other", headers=plant.as_worker("sim")).status_code == 422
    assert plant.client.get(route, headers=plant.as_worker("sim")).status_code == 404


def test_live_data_does_not_wait_for_the_write_that_a_halt_causes(offline, tmp_path):
    url = f"ws://127.0.0.1:{offline.client.base_url.port}/api/cells/sim/live"
    user = {"Authorization": offline.client.headers["Authorization"]}
    halt = {"cause": "stop", "reason": "Stopped.", "since": "2027-01-01T06:00:00Z"}
    with offline.link("sim") as link, connect(url, additional_headers=user, proxy=None) as viewer:
        job = offline.ask("teach").json()
        with Database(DataFolder(tmp_path).database_url).write() as session:
            session.execute(update(CellRow).values(preflight=None))  # which holds the database's lock
            link.send(msgpack.packb({"stream": "status", "halt": halt}))
            link.send(msgpack.packb({"stream": "wrist", "wall_s": time.time()}))
            while msgpack.unpackb(viewer.recv(3))["stream"] != "wrist":
                pass
            assert offline.get(f"/jobs/{job['id']}")["state"] == "queued"
        offline.until(lambda: offline.get(f"/jobs/{job['id']}")["state"] == "cancelled")
