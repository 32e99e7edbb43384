from collections import Counter

import numpy as np
import pytest

from pegwise.bench.live import measure_live
from pegwise.cell.messages import ArmMessage
from pegwise.cell.recording import read_recording
from pegwise.core.errors import PegwiseError
from pegwise.core.results import ADVICE
from pegwise.skills.seam.recipe import Recipe


def recorded(console, route, tmp_path):
    (path := tmp_path / "download.mcap").write_bytes(console.http.get(route).raise_for_status().content)
    return list(read_recording(path))


def topics(messages):
    return Counter(getattr(message, "topic", type(message).__name__) for message in messages)


def in_use(console, proven):
    return [recipe["id"] for recipe in console.get("/recipes", part_id=proven["part_id"], in_use=True)]


def test_teach_leaves_a_proven_recipe_its_report_and_its_recordings(console, proven, tmp_path):
    assert in_use(console, proven) == [proven["recipe_id"]]
    recipe = console.get(f"/recipes/{proven['recipe_id']}")
    assert recipe["report"]["error_map"] and recipe["simulated"]
    stored = Recipe.from_bytes(console.http.get(f"/recipes/{recipe['id']}/file").content)
    assert stored.card.model_dump(mode="json") == recipe["card"]
    proofs = console.get("/trials", job_id=proven["id"])["items"]
    assert [(t["purpose"], t["success"], t["has_recording"]) for t in proofs] == [("proof", True, True)] * 10
    sweep = recorded(console, f"/jobs/{proven['id']}/files/sweep.mcap", tmp_path)
    assert topics(sweep)["sweep"] == recipe["report"]["frames"]
    assert console.get(f"/jobs/{proven['id']}/curves")
    assert console.get(f"/jobs/{proven['id']}/log")[-1]["text"] == proven["message"]


def test_a_run_inserts_and_records_each_piece(console, start, proven, tmp_path):
    def counted():
        return sum(entry["trials"] for entry in console.get("/results", part_id=proven["part_id"])["entries"])

    before = counted()
    run = console.wait(start("run", count=3, speed_mm_s=10))
    assert (run["state"], run["message"], run["fraction"]) == ("succeeded", "3 of 3 seated.", 1)
    trials = console.get("/trials", job_id=run["id"])["items"]
    assert len({tuple(trial["start_offset_mm"]) for trial in trials}) == 3
    messages = recorded(console, f"/trials/{trials[0]['id']}/recording", tmp_path)
    assert {"wrist", "seam", "SkillMessage"} <= topics(messages).keys()
    ticks = [message for message in messages if isinstance(message, ArmMessage)]
    assert np.diff([tick.time_s for tick in ticks]) == pytest.approx(0.008)
    assert ticks[-1].time_s - ticks[0].time_s == pytest.approx(trials[0]["cycle_s"], abs=0.2)
    assert max(np.linalg.norm(tick.velocity[:3]) for tick in ticks) == pytest.approx(0.010, rel=0.02)
    assert counted() == before + 3


def test_a_blocked_hole_ends_a_run_with_advice(console, start):
    run = console.wait(start("run", count=5, fault="blocked"))
    assert (run["state"], run["message"], run["trials"]) == ("failed", ADVICE["blocked"], 1)
    assert console.get("/cells/sim")["state"] == "idle"


@pytest.mark.parametrize(("fault", "words"), [("unseated", "not seated"), ("blocked", ADVICE["blocked"])])
def test_a_failed_teach_says_what_to_do_and_the_recipe_in_use_stays(console, start, proven, fault, words):
    job = console.wait(start("teach", fault=fault))
    assert job["state"] == "failed" and words.lower() in job["message"].lower()
    assert in_use(console, proven) == [proven["recipe_id"]]
    if fault == "blocked":
        recipe = console.get(f"/recipes/{job['recipe_id']}")
        assert (recipe["status"], recipe["parent_id"]) == ("unproven", proven["recipe_id"])


def test_cancel_finishes_the_insertion_and_does_not_halt(console, start):
    run = console.wait(start("run", count=1000), until=lambda job: job["trials"] > 0)
    assert console.post(f"/jobs/{run['id']}/cancel")["cancel_requested"]
    run = console.wait(run)
    assert run["state"] == "cancelled" and run["trials"] == run["successes"]
    assert console.get("/cells/sim")["state"] == "idle"


def test_stop_brings_the_arm_to_rest_and_reset_moves_nothing(console, start, tmp_path):
    run = console.wait(
        start("run", realtime=True, speed_mm_s=1), until=lambda job: "Insertion" in job["stage"]
    )
    console.post("/cells/sim/stop")
    run = console.wait(run)
    assert (run["state"], run["message"], run["trials"]) == ("stopped", "Stopped by Owner.", 0)
    (trial,) = console.get("/trials", job_id=run["id"])["items"]
    messages = recorded(console, f"/trials/{trial['id']}/recording", tmp_path)
    assert trial["failure"] == "stopped"
    assert not [message for message in messages if isinstance(message, ArmMessage)][-1].velocity.any()
    with pytest.raises(PegwiseError, match="press Reset"):
        start("run")
    for _ in range(2):
        cell = console.post("/cells/sim/reset")
        assert (cell["state"], cell["job"], cell["actions"]["run"]["allowed"]) == ("idle", None, True)


def test_the_live_benchmark_sees_frames_and_the_arm_at_rest(console, proven):
    run = {"kind": "run", "part_id": proven["part_id"], "lighting_id": 1, "count": 100, "seed": 0}
    figures = measure_live(console, run, viewers=2, seconds=2, stops=2)
    assert min(figures["fps"], figures["p95_age_ms"]) > 0 and figures["stop_ms"] >= 0
    assert [job["state"] for job in console.get("/jobs", limit=2)["items"]] == ["stopped"] * 2


def test_a_recipe_is_proven_again_as_a_new_version(console, proven, start):
    job = console.wait(start("teach", prove_again=True))
    assert (job["state"], job["successes"]) == ("succeeded", 10)
    recipe, parent = (console.get(f"/recipes/{key}") for key in (job["recipe_id"], proven["recipe_id"]))
    assert recipe["in_use"]
    assert recipe["version"] > parent["version"]
    assert recipe["card"]["fit"]["mouth_m"] != parent["card"]["fit"]["mouth_m"]
    console.post(f"/recipes/{parent['id']}/use")
    assert in_use(console, proven) == [parent["id"]]
