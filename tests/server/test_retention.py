import os
import shutil
import uuid

from sqlalchemy import update

from pegwise.core.database import Database
from pegwise.core.sensors import Sensors
from pegwise.core.settings import DataFolder
from pegwise.core.tables import TrialRow
from pegwise.server import retention
from tests.server import test_hand_in
from tests.server.records import run, teach, trial, upload

offline, plant = test_hand_in.offline, test_hand_in.plant
KB = 1000


def test_good_recordings_go_first_and_nothing_else_is_lost(plant, tmp_path, monkeypatch):
    for name, value in {"GB": KB, "NEWEST": 1, "SWEEP_S": 0, "BATCH": 2}.items():  # a recording is a "GB"
        monkeypatch.setattr(retention, name, value)

    def recorded(failure=None):
        return trial(failure, recording=upload(plant, os.urandom(KB)))

    def left():
        files = {path.name for path in (tmp_path / "artifacts").glob("??/*")}
        names = [name for name, row in rows.items() if plant.get(f"/trials/{row['id']}")["has_recording"]]
        assert names == [name for name in names if rows[name]["recording"] in files]
        return names, files

    def limit(limit_gb):
        return plant.client.put("/api/retention", json={"limit_gb": limit_gb})

    rows = {"proof": recorded(), "failed": recorded("blocked"), "noted": recorded()}
    rows |= {name: recorded() for name in ("oldest", "shared", "old", "newest")}
    recipe = teach(plant, [rows["proof"], *(trial() for _ in range(9))])
    run(plant, list(rows.values())[1:])
    job = plant.ask("demonstrate").json()
    plant.say(job, "claim")
    shown = {"id": str(uuid.uuid4()), "number": 1, "started_at": job["created_at"], "duration_s": 1}
    shown |= {
        "sensors": Sensors().model_dump(),
        "sideways_mm": None,
        "recording": rows["shared"]["recording"],
    }
    plant.say(job, "demonstrations", shown).raise_for_status()
    plant.client.post(f"/api/trials/{rows['noted']['id']}/notes", json={"text": "Odd"})
    results, state = plant.get("/results"), plant.get("/retention")
    assert (state["limit_gb"], state["used_gb"], state["recordings"]) == (50, 7, 7)
    assert plant.get(f"/trials/{rows['failed']['id']}/reference")["id"] == rows["proof"]["id"]
    assert limit(0).status_code == 422

    assert limit(6).json()["used_gb"] == 6
    names, files = left()
    assert "oldest" not in names and rows["oldest"]["recording"] not in files
    assert "dropped" in plant.get(f"/trials/{rows['oldest']['id']}/replay")["detail"]

    with monkeypatch.context() as patch:  # a full disk takes routine recordings alone, after any upload
        patch.setattr(retention, "SPARE_BYTES", shutil.disk_usage(tmp_path).total)
        plant.until(lambda: upload(plant, b"any") and plant.get("/retention")["recordings"] <= 4)
        limit(6)
    assert left()[0] == ["proof", "failed", "noted", "newest"]
    for limit_gb, kept in ((3, ["proof", "noted", "newest"]), (1, ["newest"])):
        limit(limit_gb)
        assert left()[0] == kept

    assert plant.get("/results") == results
    for route in (f"/recipes/{recipe}/file", f"/demonstrations/{shown['id']}/recording"):
        assert plant.client.get(f"/api{route}").status_code == 200


def test_the_newest_trials_are_counted_across_a_gap_in_their_serials(plant, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "NEWEST", 2)
    monkeypatch.setattr(retention, "SPARE_BYTES", shutil.disk_usage(tmp_path).total)
    teach(plant)
    run(plant, rows := [trial(recording=upload(plant, os.urandom(KB))) for _ in range(3)])
    with Database(DataFolder(tmp_path).database_url).write() as session:
        last = update(TrialRow).filter_by(id=uuid.UUID(rows[-1]["id"]))
        session.execute(last.values(serial=TrialRow.serial + 32))
    plant.client.put("/api/retention", json={"limit_gb": 50})
    assert [plant.get(f"/trials/{row['id']}")["has_recording"] for row in rows] == [False, True, True]
