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
