"""Demonstrations, jogging and training for a part, through the API."""

import struct
import time
import uuid

import msgpack
import pytest
from websockets.exceptions import ConnectionClosed

from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import read_demonstration
from tests.jobs.test_crashes import await_halt, kill_worker

CUBE = {"shape": "square", "size_mm": 20, "clearance_mm": 1, "surface": "#c82828", "peg_color": "#c82828"}


@pytest.fixture
def cube(console):
    return {"part_id": console.post("/parts", name=f"Cube {uuid.uuid4()}", spec=CUBE)["id"], "lighting_id": 1}


def messages(viewer, job):
    while True:
        message = msgpack.unpackb(viewer.recv(60))
        viewer.send(msgpack.packb({"ack": message["stream"]}))
        if message.get("job_id") == job["id"]:
            yield message


def test_kept_demonstrations_are_trained_on_and_training_outlives_its_worker(console, cube, tmp_path):
    job = console.wait(console.post("/jobs", kind="demonstrate", count=2, realtime=False, seed=1, **cube))
    assert job["state"] == "succeeded", job["message"]
    second, first = console.get("/demonstrations", **cube)["items"]
    assert first["sideways_mm"] is None and 0 < second["sideways_mm"] <= 4
    file = tmp_path / "second.mcap"
    file.write_bytes(console.http.get(f"/demonstrations/{second['id']}/recording").content)
    phases = [beat.phase for beat in read_demonstration(file, TouchRecipe.load(None, 2))[0]]
    assert "search" in phases and phases[-1] == "seated"
    replay = msgpack.unpackb(console.http.get(f"/demonstrations/{second['id']}/replay").content)
    assert replay["duration_s"] == pytest.approx(second["duration_s"], abs=0.2)
    assert len(replay["fingers"]) == 4 and len(replay["pictures"]["sight"]) > 10
    assert console.http.delete(f"/parts/{cube['part_id']}").status_code == 409

    train = {"kind": "train", "skill": "touch", "budget": 0.005, **cube}
    refused = console.http.post("/jobs", json=train | {"arms": 1})
    assert refused.status_code == 409 and "from a cell with two arms" in refused.json()["detail"]
    assert (
        console.get("/touch-guide", arms=1, **cube)["train"]["action"]["reason"] == refused.json()["detail"]
    )
    assert console.http.patch(f"/demonstrations/{first['id']}", json={"kept": False}).json()["kept"] is False
    job = console.wait(console.post("/jobs", **train), until=lambda job: job["files"])
    assert (job["state"], job["files"][0]["name"]) == ("running", "rollout-reversed.mcap")
    checkpoint = console.data / "workers/compute/jobs" / job["id"] / "training/touch-basis.safetensors"
    written = checkpoint.stat().st_mtime_ns
    console.http.patch(f"/demonstrations/{first['id']}", json={"kept": True})
    assert console.get("/demonstrations", trained_by=job["id"])["items"] == [second]
    kill_worker(console, "compute")
    console.wait(job, until=lambda job: job["stage"] == "Learning to insert")
    assert checkpoint.stat().st_mtime_ns == written
    job = console.wait(job)
    assert job["state"] == "succeeded", job["message"]
    log = [line["text"] for line in console.get(f"/jobs/{job['id']}/log")]
    assert "Resuming from the last checkpoint." in log
    assert sum(line.endswith("Demonstrations mixed in: 1.") for line in log) == 2
    assert console.get("/touch-guide", **cube)["trained"]["id"] == job["id"]
    weights = {"kind": "teach", "weights_job_id": job["id"], **cube}
    for more, field in (({}, "weights_job_id"), ({"skill": "touch", "arms": 1}, "arms")):
        assert field in console.http.post("/jobs", json=weights | more).json()["fields"]
    proof = console.wait(console.post("/jobs", **weights, skill="touch"), until=lambda job: job["recipe_id"])
    recipe = TouchRecipe.from_bytes(console.http.get(f"/recipes/{proof['recipe_id']}/file").content)
    trained = console.http.get(f"/jobs/{job['id']}/files/touch-two-arms.safetensors").content
    assert all(recipe.weights[name].equal(w) for name, w in TouchRecipe.from_bytes(trained).weights.items())


def test_the_arm_moves_only_while_jogs_keep_coming_and_stop_saves_nothing(console, cube):
    job = console.post("/jobs", kind="demonstrate", by="person", count=1, **cube)
    with console.watch("sim") as viewer, console.jog("sim") as hand:
        assert msgpack.unpackb(hand.recv(5)) == {"granted": True}
        with console.jog("sim") as other, pytest.raises(ConnectionClosed, match="Another page"):
            other.recv(5)
        ticket, seen, stream = None, {}, messages(viewer, job)
        for message in stream:
            seen[message["stream"]] = message
            ticket = message.get("ticket", ticket)
            hand.send(msgpack.packb({"axes": [0, 0, 1, 0, 0, 0], "ticket": ticket}))
            if message.get("depth_mm") is not None and message["depth_mm"] < 6:
                break
        assert {"fixed", "sight", "tactile"} <= seen.keys()
        assert len(struct.unpack("<198h", seen["tactile"]["fingers"][3]["flow"])) == 198
        # The socket stays open. First nothing is sent, and then a jog that was held up on its way.
        for stale in (False, True):
            began_s, speeds = time.time(), []
            for message in stream:
                if stale:
                    hand.send(msgpack.packb({"axes": [0, 0, 1, 0, 0, 0], "ticket": ticket}))
                if message["stream"] == "samples" and message["wall_s"] > began_s + 0.6:
                    speeds += message["speed_mm_s"]
                if len(speeds) > 50:
                    break
            assert max(speeds[-40:]) < 0.5
        hand.send(msgpack.packb({"axes": [0, 0, 9, 0, 0, 0], "ticket": ticket}))
        with pytest.raises(ConnectionClosed, match="Send only"):
            hand.recv(5)
    console.post("/cells/sim/stop")
    assert console.wait(job)["state"] == "stopped"
    await_halt(console)
    assert console.get("/demonstrations", **cube)["items"] == []
