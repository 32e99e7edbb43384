"""The server's rules for release, tuning, warnings and changeovers, with the test speaking as the workers."""

# ruff: noqa: F811

import hashlib
import json
import uuid

from sqlalchemy import update

from pegwise.core.database import Database
from pegwise.core.part_setup import SIMULATED_SETUP, SIMULATED_WORKSPACE
from pegwise.core.settings import DataFolder
from pegwise.core.setup import Setup
from pegwise.core.tables import CellRow, RecipeRow
from tests.server.receiver import receiving
from tests.server.test_hand_in import UPDATE, offline, plant  # noqa: F401

URL = "/cells/sim/parts/1"
BASELINE = {"pieces": 10, "light": [4.0], "light_spread": [0.1], "curve_n": [0.1], "error_mm": 0.02}


def upload(plant):
    sha256 = hashlib.sha256(content := uuid.uuid4().bytes).hexdigest()
    plant.client.put(f"/api/worker/artifacts/{sha256}", content=content, headers=plant.as_worker("sim"))
    return sha256


def begin(plant, pieces, **production):
    job = plant.ask("run", count=max(pieces, 1), production=production).raise_for_status().json()
    recipes = plant.say(job, "claim").json()["plan"]["recipes"]
    evidence = {"hole": 1, "slot": 1, "centred": True, "error_mm": 0.02, "labels": [[1, 2, 3, -4]]}
    for number in range(1, pieces + 1):
        trial = {"id": str(uuid.uuid4()), "number": number, "started_at": job["created_at"], "attempt": 1}
        trial |= {"success": True, "claimed": True, "failure": None, "cycle_s": 7, "peak_force_n": 8}
        trial |= {"depth_mm": 11, "start_offset_mm": None, "recording": upload(plant), "evidence": evidence}
        plant.say(job, "trials", trial | {"recipe_id": recipes[0]["id"]}).raise_for_status()
    return job, recipes


def end(plant, job, state="succeeded"):
    plant.say(job, "end", {"state": state, "message": "Over.", "update": UPDATE}).raise_for_status()


def qualify(plant, baseline=BASELINE, **more):
    job, _ = begin(plant, 10, mode="qualify", **more)
    plant.say(job, "qualified", {"baseline": baseline}).raise_for_status()
    end(plant, job)


def in_production(plant):
    job, [recipe] = begin(plant, 0)
    end(plant, job)
    return recipe["id"], recipe["baseline"]["error_mm"]


def released(plant, tmp_path):
    first = plant.work("teach", [None] * 10)["recipe_id"]
    with Database(DataFolder(tmp_path).database_url).write() as session:
        session.execute(update(RecipeRow).values(card={"calibration": {"latency_s": 0.04}}))

    def refusal(**production):
        return plant.ask("run", production=production).json()["detail"]

    assert "no set-up" in refusal()
    far = SIMULATED_SETUP.model_dump() | {"via": [{"tip_mm": [900, 0, 100]}]}
    assert "Via point 1 lies outside" in plant.client.put(f"/api{URL}/setup", json=far).json()["detail"]
    plant.client.put(f"/api{URL}/setup", json=SIMULATED_SETUP.model_dump()).raise_for_status()
    assert "not changed over" in refusal(mode="qualify") and "checklist_done" in refusal(mode="first_piece")
    end(plant, begin(plant, 1, mode="first_piece", checklist_done=True)[0])
    assert "10 fresh pieces" in plant.client.post(f"/api/recipes/{first}/release").json()["detail"]
    qualify(plant)
    assert "is released" in refusal()
    plant.client.post(f"/api/recipes/{first}/release").raise_for_status()
    return first


def test_a_tuned_recipe_is_tried_released_and_rolled_back(plant, tmp_path):
    first = released(plant, tmp_path)
    tune = {"kind": "tune", "recipe_id": first}
    assert "this recipe has 11" in plant.client.post("/api/jobs", json=tune).json()["detail"]
    line, _ = begin(plant, 9)
    job = plant.client.post("/api/jobs", json=tune).json()  # while the line runs
    assert len(plant.say(job, "claim").json()["lessons"]) == 20
    card = plant.get(f"/recipes/{first}")["card"]
    made = {
        "id": str(uuid.uuid4()),
        "parent_id": first,
        "sha256": upload(plant),
        "card": card,
        "report": None,
    }
    plant.say(job, "candidate", made).raise_for_status()
    end(plant, job)
    end(plant, line)
    for action in ("use", "release"):
        assert plant.client.post(f"/api/recipes/{made['id']}/{action}").status_code == 409
    qualify(plant, BASELINE | {"error_mm": 0.01}, recipe_id=made["id"])
    assert in_production(plant) == (first, 0.02)
    plant.client.post(f"/api/recipes/{made['id']}/release").raise_for_status()
    assert in_production(plant) == (made["id"], 0.01)
    plant.client.post(f"/api/recipes/{first}/use").raise_for_status()
    qualify(plant, BASELINE | {"error_mm": 0.5})  # what is usual changes only by a release
    assert in_production(plant) == (first, 0.02)


def test_a_warning_leaves_the_job_running_and_another_part_voids_the_changeover(plant, tmp_path):
    released(plant, tmp_path)
    job, _ = begin(plant, 1)
    plant.say(job, "warnings", {"id": str(uuid.uuid4()), "text": "The light has changed."})
    [alarm] = plant.get("/alarms")["items"]
    assert (alarm["warning"], alarm["cause"], alarm["job"]["state"]) == (
        True,
        "The light has changed.",
        "running",
    )
    assert [name for name, choice in alarm["choices"].items() if choice["allowed"]] == ["end"]
    assert plant.client.put(f"/api{URL}/setup", json=SIMULATED_SETUP.model_dump()).status_code == 409
    end(plant, job, "failed")
    assert [each["warning"] for each in plant.get("/alarms", open=True)["items"]] == [False]

    assert plant.get(URL)["produce"]["allowed"]
    other = plant.client.post("/api/parts", json={"name": "Pin"}).json()["id"]
    plant.work("teach", [None] * 10, part_id=other)
    assert "not changed over" in plant.ask("run", production={}).json()["detail"]


def test_the_webhook_tells_once_of_each_warning_and_then_of_the_end(plant, tmp_path):
    released(plant, tmp_path)
    with receiving() as (url, heard, _):
        plant.client.put("/api/webhook", json={"url": url}).raise_for_status()
        job, _ = begin(plant, 1)
        for text in ("The light has changed.", "<!everyone>"):
            plant.say(job, "warnings", {"id": str(uuid.uuid4()), "text": text})
        end(plant, job)
        told = [json.loads(heard.get(timeout=10)[2]) for _ in range(3)]
    assert [(each["event"], each["warning"]) for each in told] == [
        ("job.warning", "The light has changed."),
        ("job.warning", "<!everyone>"),
        ("job.succeeded", None),
    ]
    assert len({each["id"] for each in told}) == 3 and "everyone" not in told[1]["text"]


def test_a_changeover_loads_the_parts_tool_and_grip_into_a_real_cell(plant, tmp_path):
    cell = {"robot": {"host": "127.0.0.9", "model": "e-series"}, "tool": {"tcp_mm": [0, 0, 200]}}
    cell |= {"camera": {"kind": "usb", "source": "0", "exposure": 1}, "workspace": SIMULATED_WORKSPACE}
    cell = Setup(**cell, stage_mm=(450, 0, 60), tip_check_mm=(550, 0, 70)).with_force_confirmed()
    database = Database(DataFolder(tmp_path).database_url)
    with database.write() as session:
        session.get_one(CellRow, "real").setup = cell.model_dump(mode="json")
    plant.work("teach", [None] * 10, cell="real")
    with database.write() as session:
        session.execute(update(RecipeRow).values(card={"calibration": {"latency_s": 0.04}}))

    def change_over(**part):
        plant.client.put("/api/cells/real/parts/1/setup", json=SIMULATED_SETUP.model_dump() | part)
        return plant.ask("run", "real", production={"mode": "first_piece", "checklist_done": True}).json()

    assert "needs a gripper" in change_over()["detail"]
    assert "Prove it again" in change_over(tool={"tcp_mm": [0, 0, 230]}, grip={})["detail"]
    assert plant.get("/cells/real/setup")["setup"]["tool"]["tcp_mm"] == [0, 0, 200]  # a refusal loads nothing
    job = change_over(tool={"tcp_mm": [0, 0, 200], "payload_kg": 1.5}, grip={"force": 90})
    loaded = plant.say(job, "claim").json()["setup"]
    assert (loaded["tool"]["payload_kg"], loaded["gripper"]["force"]) == (1.5, 90)
