"""A real cell behind `pegwise serve`, driven through the API, with the virtual controller as its robot."""

import os
import signal
import time

import msgpack
import numpy as np
import pytest

from pegwise.bench.console import Console
from pegwise.bench.ur_rig import JudgedCell, Rig
from pegwise.cell.messages import ArmMessage
from pegwise.cell.recording import read_recording
from pegwise.core.errors import PegwiseError
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.tuning import threads
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import read_demonstration
from pegwise.skills.trial import run_trial
from tests.hardware.plant import Plant, until

PIN = {"size_mm": 20, "clearance_mm": 1, "depth_mm": 10}
CROP = (0, 0, 240, 302)  # ten of the eleven rows


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Console(tmp_path_factory.mktemp("real") / "data") as console:
        yield Plant(console)


@pytest.fixture(scope="module")
def touch_rig(tmp_path_factory):
    scene = tmp_path_factory.mktemp("scene") / "pin.toml"
    scene.write_text('name = "Pin"\n[part]\n' + "".join(f"{key} = {value}\n" for key, value in PIN.items()))
    with Rig("cb3", scene, "touch") as rig:
        yield rig


def depth_mm(rig):
    return 1000 * rig.ask("state")["verdict"]["depth_m"]


def stands(rig, seconds=0.5):
    before = rig.ask("state")["tcp_pose"][:3]
    time.sleep(seconds)
    return np.allclose(rig.ask("state")["tcp_pose"][:3], before, atol=2e-5)


def test_teach_then_run_until_the_mount_changes(rig, e_series, plant, tmp_path):
    plant.fit(rig, limits={"speed_mm_s": 25})
    place = plant.new_part()
    job = plant.start("teach", **place)
    asking = until(lambda: (found := plant.cell()["preflight"]) and found["asking"] and found)
    assert asking["space"]["tip_mm"] == pytest.approx(
        1000 * np.array(rig.ask("state")["tcp_pose"][:3]), abs=0.1
    )
    assert stands(rig)
    plant.console.http.post(f"/cells/{plant.id}/go-ahead", json={"job_id": job["id"]}).raise_for_status()
    recipe_url = f"/recipes/{plant.succeeds(job)['recipe_id']}"
    report = plant.console.get(recipe_url)["report"]
    assert report["clearance_mm"] == pytest.approx(0.3, abs=0.1)
    assert report["depth_mm"] == pytest.approx(11, abs=0.2)
    (sweep := tmp_path / "sweep.mcap").write_bytes(
        plant.console.http.get(f"/jobs/{job['id']}/files/sweep.mcap").content
    )
    path_mm = 1000 * np.array([each.pose[:3] for each in read_recording(sweep) if type(each) is ArmMessage])
    assert ((asking["space"]["low_mm"] < path_mm) & (path_mm < asking["space"]["high_mm"])).all()

    plant.succeeds(plant.start("run", count=2, seed=1, **place))
    assert rig.ask("state")["verdict"]["seated"]
    trials = plant.console.get("/trials", part_id=place["part_id"], purpose="production")["items"]
    assert [(trial["success"], trial["simulated"]) for trial in trials] == [(True, False)] * 2
    assert all(0 < np.hypot(*trial["start_offset_mm"]) < 7.5 for trial in trials)

    skill = SeamSkill(Recipe.from_bytes(plant.console.http.get(f"{recipe_url}/file").content))
    with threads(1), JudgedCell(e_series) as cell:
        e_series.present(2)
        assert run_trial(cell, skill).failure is None

    plant.fit(rig, camera={"mount": "A longer bracket"})
    assert len(plant.console.get(f"/cells/{plant.id}/setup")["needing_proof"]) == 1
    with pytest.raises(PegwiseError, match="Prove it again"):
        plant.start("run", **place)
    again = plant.start("teach", prove_again=True, **place)
    plant.console.http.post(f"/jobs/{again['id']}/cancel")
    assert plant.console.wait(again)["state"] == "cancelled"
    assert plant.cell(**place)["needs_proof"]
    plant.fit(rig, limits={"speed_mm_s": 20})
    assert plant.cell(**place)["actions"]["run"]["allowed"]


def test_a_protective_stop_outlasts_reset(rig, plant):
    plant.fit(rig, limits={"speed_mm_s": 5})
    seated_mm, job = depth_mm(rig), plant.start("retract")
    until(lambda: depth_mm(rig) < seated_mm - 0.5)
    rig.ask("switches", protective_stop=True)
    assert plant.console.wait(job)["state"] == "stopped"
    halt = until(lambda: plant.cell()["halt"])
    assert (halt["cause"], "protective stop" in halt["reason"]) == ("fault", True)
    with pytest.raises(PegwiseError, match="halted"):
        plant.start("retract")

    assert plant.console.post(f"/cells/{plant.id}/reset")["state"] == "idle"
    assert stands(rig)
    assert plant.console.wait(plant.start("retract"))["state"] == "failed"
    assert [blocker["code"] for blocker in plant.cell()["preflight"]["blockers"]] == ["safety"]
    assert (rig.ask("state")["unlocks"], depth_mm(rig) > 0) == (0, True)

    rig.clear()
    plant.succeeds(plant.start("retract"))
    assert depth_mm(rig) < -3


def test_a_killed_worker_leaves_the_cell_halted(rig, plant):
    plant.fit(rig, limits={"speed_mm_s": 5})
    seated_mm, job = depth_mm(rig), plant.start("retract")
    until(lambda: depth_mm(rig) < seated_mm - 0.5)
    os.kill(int((plant.console.data / f"workers/{plant.id}-cell/pid").read_text()), signal.SIGKILL)
    until(lambda: not rig.ask("state")["program_running"])
    left_mm = depth_mm(rig)
    assert plant.console.wait(job)["state"] == "interrupted"
    until(lambda: plant.cell()["state"] == "halted")
    assert plant.cell()["halt"]["cause"] == "crash"
    assert plant.console.post(f"/cells/{plant.id}/reset")["state"] == "idle"
    assert stands(rig)
    assert left_mm > 0
    assert depth_mm(rig) == pytest.approx(left_mm, abs=0.2)


def test_the_preview_and_the_gripper_need_no_hand_push(rig, plant):
    plant.fit(rig, force={"confirmed": "", "reversed": True})
    with pytest.raises(PegwiseError, match="hand push"):
        plant.start("commission", step="jog")
    job, shown = plant.start("commission", step="look"), {}
    with plant.console.watch(plant.id) as live:
        while not {"wrist", "pose"} <= shown.keys():
            message = msgpack.unpackb(live.recv(60))
            live.send(msgpack.packb({"ack": message["stream"]}))
            if message.get("job_id") == job["id"]:
                shown[message["stream"]] = message
            assert plant.cell()["job"], plant.console.wait(job)["message"]
    state = rig.ask("state")
    assert shown["pose"]["tip_mm"] == pytest.approx(1000 * np.array(state["tcp_pose"][:3]), abs=0.1)
    assert not state["program_running"]
    body = {"name": "Bench", "setup": rig.setup.model_dump(mode="json")}
    assert plant.console.http.put(f"/cells/{plant.id}/setup", json=body).status_code == 409
    plant.console.http.post(f"/jobs/{job['id']}/cancel")
    assert plant.console.wait(job)["state"] == "cancelled"
    assert "is open" in plant.succeeds(plant.start("commission", step="release"))["message"]
    assert "holds" in plant.succeeds(plant.start("commission", step="grip"))["message"]

    job = plant.start("commission", step="push")
    plant.console.wait(job, lambda job: "upward" in job["stage"])
    rig.ask("push", force_n=[0, 0, 15])
    assert "against your push" in plant.console.wait(job)["message"]
    assert not plant.console.get(f"/cells/{plant.id}/setup")["force_confirmed"]
    with pytest.raises(PegwiseError, match="already has the robot"):
        plant.console.post("/cells", **body | {"name": "Another"})


def test_freedrive_holds_only_while_held(rig, plant):
    plant.fit(rig)
    job = plant.start("commission", step="freedrive")
    with plant.console.watch(plant.id) as live, plant.console.jog(plant.id) as jog:

        def answer(**order):
            while (message := msgpack.unpackb(live.recv(60)))["stream"] != "jog":
                live.send(msgpack.packb({"ack": message["stream"]}))
                if message["stream"] == "heartbeat":
                    assert plant.cell()["job"], plant.console.wait(job)["message"]
            live.send(msgpack.packb({"ack": "jog"}))
            jog.send(msgpack.packb({"ticket": message["ticket"], **order}))

        answer()
        rig.ask("push", force_n=[0, 0, 10])
        assert stands(rig)
        until(lambda: answer(axes=[0, 0, 1, 0, 0, 0]) or depth_mm(rig) < 5, pause_s=0)
        time.sleep(0.5)
        assert stands(rig)
    plant.console.http.post(f"/jobs/{job['id']}/cancel")
    assert plant.console.wait(job)["state"] == "cancelled"


@pytest.mark.parametrize("rig", ["touch_rig"], indirect=True)
def test_demonstrate_with_fingers_of_another_grid(rig, plant, tmp_path):
    plant.fit(rig, fingers=[finger.model_dump() | {"crop": CROP} for finger in rig.setup.fingers])
    place = plant.new_part(spec=PIN)
    with pytest.raises(PegwiseError, match="camera on the wrist"):
        plant.start("teach", **place)
    with pytest.raises(PegwiseError, match="one arm"):
        plant.start("demonstrate", arms=2, **place)
    assert "Calibrate them" in plant.console.wait(plant.start("demonstrate", **place))["message"]
    plant.succeeds(plant.start("commission", step="calibrate", seed=1))
    plant.succeeds(plant.start("demonstrate", count=2, seed=1, **place))
    shown = plant.console.get("/demonstrations", **place)["items"]
    assert [(each["simulated"], each["sensors"]["arms"]) for each in shown] == [(False, 1)] * 2
    assert depth_mm(rig) > 9
    assert shown[0]["sensors"]["markers"] < 99
    (file := tmp_path / "shown.mcap").write_bytes(
        plant.console.http.get(f"/demonstrations/{shown[1]['id']}/recording").content
    )
    shipped = TouchRecipe.load(None, 1)
    pushes_n = [shipped.basis.load(beat.moment.touch)[2] for beat in read_demonstration(file, shipped)[0]]
    assert abs(pushes_n[0]) < 1 < max(pushes_n) < 30

    gels = plant.console.get(f"/cells/{plant.id}/upkeep")["gels"]
    assert gels["contacts"] >= 2 and gels["calibrated_at"]
    assert plant.console.post(f"/cells/{plant.id}/new-gels")["gels"]["contacts"] == 0

    plant.succeeds(plant.start("retract"))
    assert "not seated" in plant.console.wait(plant.start("demonstrate", **place))["message"]
