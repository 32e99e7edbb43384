"""Ends that nobody planned. Only processes that these tests started are signalled."""

import os
import signal
import time

import pytest
from filelock import FileLock

from pegwise.bench.console import Console


def kill_worker(console, name):
    os.kill(int((console.data / "workers" / name / "pid").read_text()), signal.SIGKILL)


def await_halt(console):
    deadline = time.monotonic() + 60
    while (cell := console.get("/cells/sim"))["state"] != "halted":
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return cell


def test_a_worker_killed_in_mid_move_comes_back_halted_and_resumes_nothing(console, start):
    run = console.wait(start("run", count=1000), until=lambda job: job["trials"] > 0)
    kill_worker(console, "sim-cell")
    assert await_halt(console)["halt"]["cause"] == "crash"
    run = console.get(f"/jobs/{run['id']}")
    assert run["state"] == "interrupted"
    console.post("/cells/sim/reset")
    assert console.wait(start("run", count=1))["state"] == "succeeded"
    assert console.get(f"/jobs/{run['id']}") == run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_server_and_the_next_start_is_halted(tmp_path, number):
    with Console(tmp_path) as console:
        part = console.post("/parts", name="Bush")
        job = console.post("/jobs", kind="teach", part_id=part["id"], lighting_id=1)
        assert console.wait(job, until=lambda job: job["fraction"] > 0)["state"] == "running"
        console.process.send_signal(number)
        assert console.process.wait(30) == (0 if number == signal.SIGINT else -number)
    for name in ("sim-cell", "compute"):
        with FileLock(tmp_path / "workers" / name / "lock", timeout=20):  # free only once the worker is gone
            pass
    with Console(tmp_path) as console:
        assert await_halt(console)["halt"]["cause"] == "crash"
        job = console.get(f"/jobs/{job['id']}")
        assert job["state"] == "interrupted"
        assert [file["name"] for file in job["files"]] == ["sweep.mcap"]  # from the outbox, after SIGKILL
        assert console.get("/parts")[0]["name"] == "Bush"


def test_training_outlives_its_worker_and_teach_can_use_the_weights(console, place):
    job = console.wait(
        console.post("/jobs", kind="train", budget=0.005), until=lambda job: job["fraction"] > 0
    )
    waiting = console.post("/jobs", kind="train", seed=1)
    assert console.post(f"/jobs/{waiting['id']}/cancel")["state"] == "cancelled"
    kill_worker(console, "compute")
    job = console.wait(job)
    assert job["state"] == "succeeded", job["message"]
    assert any("Resuming" in line["text"] for line in console.get(f"/jobs/{job['id']}/log"))
    assert console.get(f"/jobs/{job['id']}/curves")
    assert {"seam-locator.safetensors", "seam-locator.json"} <= {file["name"] for file in job["files"]}

    teach = console.post("/jobs", kind="teach", weights_job_id=job["id"], **place)
    assert console.wait(teach, until=lambda job: job["fraction"] > 0)["state"] == "running"
    fetched = console.data / "workers/sim-cell/jobs" / teach["id"] / "weights/seam-locator.safetensors"
    assert fetched.read_bytes() == console.http.get(f"/jobs/{job['id']}/files/{fetched.name}").content
    console.post(f"/jobs/{teach['id']}/cancel")
    assert console.wait(teach)["state"] == "cancelled"
    refused = console.http.post("/jobs", json={"kind": "teach", "weights_job_id": waiting["id"], **place})
    assert "weights_job_id" in refused.json()["fields"]
