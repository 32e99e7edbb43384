"""Results, corrections and export, against sums made afresh from the trials."""

import csv
import io
import random
from collections import Counter
from urllib.parse import unquote

import pytest

from pegwise.core.statistics import wilson
from pegwise.server.results.export import as_text
from tests.server import test_hand_in
from tests.server.records import ODD_NAMES, add_part, run, teach, trial

offline, plant = test_hand_in.offline, test_hand_in.plant
SERIES = {"part_id": 1, "lighting_id": 1, "skill": "seam"}


def correct(plant, trial_id, outcome, text="Gauged"):
    return plant.client.put(f"/api/trials/{trial_id}/verdict", json={"outcome": outcome, "text": text})


def exported(plant, **query):
    answer = plant.client.get("/api/trials.csv", params=query).raise_for_status()
    assert answer.content.startswith(b"\xef\xbb\xbf")
    name = unquote(answer.headers["content-disposition"].partition("''")[2])
    return name, list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_sums_stay_in_step_with_trials_and_corrections(plant):
    draw, outcomes = random.Random(0), [None, None, None, "not_found", "not_seated", "overload", "stopped"]
    times = ["2026-03-01T23:59", "2026-03-02T00:00", "2026-03-02T00:30", "2026-03-09T08:00"]
    made = [
        trial(draw.choice(outcomes), draw.choice(times), cycle_s=draw.random(), peak_force_n=draw.random())
        for _ in range(50)
    ]
    teach(plant)
    run(plant, made)
    teach(plant, skill="touch")
    run(plant, [trial("blocked")], skill="touch")
    teach(plant, cell="real")
    run(plant, [trial("blocked")], cell="real")
    counted = [row for row in made if row["failure"] != "stopped"]
    for row in draw.choices(counted, k=15):
        row["failure"] = draw.choice([None, "blocked", "not_seated"])
        correct(plant, row["id"], row["failure"] or "seated").raise_for_status()

    for days in (
        {},
        {"since": "2026-03-02"},
        {"until": "2026-03-01"},
        {"since": "2026-03-02", "until": "2026-03-02"},
    ):
        rows = [
            r for r in counted if days.get("since", "0") <= r["started_at"][:10] <= days.get("until", "9")
        ]
        seated = [row for row in rows if row["failure"] is None]
        (result,) = plant.get("/results", **SERIES, **days)["entries"]
        assert (result["trials"], result["successes"]) == (len(rows), len(seated))
        assert result["interval"] == list(wilson(len(seated), len(rows)))
        assert result["false_successes"] == sum(row["claimed"] and bool(row["failure"]) for row in rows)
        assert result["mean_cycle_s"] == pytest.approx(sum(row["cycle_s"] for row in seated) / len(seated))
        assert result["peak_force_n"] == max(row["peak_force_n"] for row in rows)
        causes = {cause["failure"]: cause["count"] for cause in result["failures"]}
        assert causes == Counter(row["failure"] for row in rows if row["failure"])
        assert list(causes.values()) == sorted(causes.values(), reverse=True)
        assert plant.get("/results/starts", **SERIES, **days)["trial_id"] == [r["id"] for r in rows[::-1]]
        wanted = SERIES | days | {"purpose": "production", "outcome": "seated", "simulated": True}
        first = plant.get("/trials", **wanted, limit=1)
        rest = plant.get("/trials", **wanted, before=first["next"])["items"]
        assert [row["id"] for row in first["items"] + rest] == [row["id"] for row in seated[::-1]]
        assert [row["trial_id"] for row in exported(plant, **wanted)[1]] == [row["id"] for row in seated]

    trend = plant.get("/results/trend", **SERIES)
    assert trend["period"] == "day"
    assert {p["start"][:10]: p["trials"] for p in trend["points"]} == Counter(
        r["started_at"][:10] for r in counted
    )
    hours = plant.get("/results/trend", **SERIES, until="2026-03-02")["points"]
    assert [point["start"] for point in hours] == ["2026-03-01T23:00:00", "2026-03-02T00:00:00"]
    job = plant.get(f"/jobs/{plant.get('/trials/' + made[0]['id'])['job_id']}")
    assert job["successes"] == sum(row["failure"] is None for row in counted)
    assert [row["source"] for row in exported(plant, simulated=False, purpose="production")[1]] == ["real"]
    assert "not be after" in plant.get("/results", since="2026-03-02", until="2026-03-01")["detail"]

    run(plant, [trial(at="2026-09-03T10:00")])
    weeks = plant.get("/results/trend", **SERIES)
    assert (weeks["period"], weeks["points"][-1]["start"]) == ("week", "2026-08-31T00:00:00")  # a Monday


def test_a_correction_keeps_the_first_verdict_and_recipes_compare(plant):
    old = teach(plant)
    good, stopped, *_ = run(plant, [trial(), trial("stopped"), *(trial("not_found") for _ in range(9))])
    new = teach(plant)
    assert "no production trials" in plant.get("/results/comparison", first=old, second=new)["detail"]
    run(plant, [trial()])
    assert plant.get("/results/comparison", first=new, second=new)["better"] is None
    run(plant, [trial() for _ in range(9)])
    found = plant.get("/results/comparison", first=old, second=new)
    assert (found["difference"], found["better"]) == (0.9, "second")
    assert {r["recipe_id"]: r["successes"] for r in plant.get("/results/recipes", **SERIES)} == {
        old: 1,
        new: 10,
    }
    for other in (teach(plant, cell="real"), teach(plant, skill="touch")):
        assert "one skill" in plant.get("/results/comparison", first=old, second=other)["detail"]

    plant.client.post(f"/api/trials/{good}/notes", json={"text": " 毛刺 <b> "}).raise_for_status()
    for outcome in ("not_seated", "not_seated", "blocked"):
        shown = correct(plant, good, outcome).json()
    assert (shown["success"], shown["failure"], shown["first_outcome"]) == (False, "blocked", "seated")
    notes = [(note["by"], note["text"], note["outcome"]) for note in plant.get(f"/trials/{good}/notes")]
    assert notes == [
        ("Owner", "毛刺 <b>", None),
        ("Owner", "Gauged", "not_seated"),
        ("Owner", "Gauged", "blocked"),
    ]
    row = exported(plant, purpose="production")[1][0]
    assert (row["outcome"], row["first_outcome"], row["start_y_mm"]) == ("blocked", "seated", "-2.000")
    proof = plant.get("/trials", purpose="proof")["items"][0]["id"]
    assert [correct(plant, other, "blocked").status_code for other in (stopped, proof)] == [409, 409]
    assert correct(plant, good, "seated", text=" ").status_code == 422


def test_names_stay_text_in_csv_and_file_names(plant):
    cells = ("'=1+1", "<b>", "../x", "轴套 甲")
    in_file_names = ("=1+1", "\uff1cb\uff1e", "..\uff0fx", "轴套 甲")
    for name, cell, in_file_name in zip(ODD_NAMES, cells, in_file_names, strict=True):
        part_id = add_part(plant, name)
        teach(plant, [trial("not_found")], part_id=part_id)
        file_name, (row,) = exported(plant, part_id=part_id)
        assert (file_name, row["part"]) == (f"simulated trials of {in_file_name}.csv", cell)
    assert len(exported(plant, part_id=add_part(plant, "轴" * 120))[0].encode()) < 255


def test_no_spreadsheet_finds_a_formula():
    names = ["+1", "-1", "@A1", " =1", "a;=1", 'a;"=1', "\uff1d1", "M8-1", "a; b"]
    assert list(map(as_text, names)) == [
        "'+1",
        "'-1",
        "'@A1",
        "' =1",
        "a;'=1",
        "a;'\"=1",
        "'\uff1d1",
        "M8-1",
        "a; b",
    ]
