"""Production as a job, through the API and the simulated cell's own worker."""

import csv
import io
import uuid

from pegwise.bench.requests import make_producible


def test_production_counts_labels_resumes_stops_and_refuses_a_strange_light(console, proven):
    url = f"/cells/sim/parts/{proven['part_id']}"

    def start(count=10, lighting_id=1, **production):
        place = {"part_id": proven["part_id"], "lighting_id": lighting_id, "realtime": False, "seed": 3}
        return console.post("/jobs", kind="run", count=count, speed_mm_s=20, production=production, **place)

    def run(*arguments, **more):
        return console.wait(start(*arguments, **more))

    make_producible(console, proven)
    tray = {"columns": 2, "rows": 5, "row_end_mm": [510, 0, 60], "column_end_mm": [500, 20, 60]}
    setup = console.get(url)["suggestion"] | {"tray": tray, "clear_mm": 35, "checklist": ["Oil the guide."]}
    assert "Oil the guide." in console.http.put(f"{url}/setup", json=setup).json()["checklist"]
    assert run(1, mode="first_piece", checklist_done=True)["state"] == "succeeded"

    # The tray runs out, and a retry goes on with the next serial from a full one.
    job = run(2, first_serial="A-0099x", lot="=L1", work_order="W 7", first_slot=10)
    (alarm,) = console.get("/alarms", open=True)["items"]
    assert "tray is empty" in alarm["cause"] and alarm["left"] == job["successes"] == 1
    console.post(f"/alarms/{alarm['id']}/recover", choice="retry")
    assert console.wait(console.get("/jobs", limit=1)["items"][0])["message"] == "1 of 1 seated, 0 rejected."
    trials = console.get("/trials", lot="=L1")["items"]
    assert [each["piece_serial"] for each in trials] == ["A-0100x", "A-0099x"]
    assert [each["evidence"]["slot"] for each in trials] == [1, 10]
    (row,) = csv.DictReader(io.StringIO(console.http.get("/trials.csv?piece_serial=A-0100x").text))
    assert (row["lot"], row["work_order"], row["outcome"]) == ("'=L1", "W 7", "seated")

    # Cancel stops after a cycle, and no piece is left half made.
    job = console.wait(start(10), until=lambda job: job["trials"] >= 1)
    console.post(f"/jobs/{job['id']}/cancel")
    job = console.wait(job)
    assert job["state"] in ("cancelled", "succeeded") and job["successes"] == job["trials"]

    lamp = console.post("/lightings", name=str(uuid.uuid4()), azimuth_deg=170, elevation_deg=48)
    quick = setup | {"rule": {"retries": 0, "halt_after": 1}}
    assert console.http.put(f"{url}/setup", json=quick).json()["changed_over"]
    job = run(lighting_id=lamp["id"])
    (alarm,) = console.get("/alarms", open=True)["items"]
    assert (job["state"], alarm["title"], job["successes"]) == ("stopped", "No recipe fits the light", 0)
    assert {each["peak_force_n"] for each in console.get("/trials", job_id=job["id"])["items"]} == {0}
    console.post("/cells/sim/reset")

    moved = setup | {"reject": {"tip_mm": [500, -45, 80]}}
    assert not console.http.put(f"{url}/setup", json=moved).json()["changed_over"]
