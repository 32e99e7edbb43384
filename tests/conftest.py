"""One real `pegwise serve` for the tests that can share it, and one part taught on it."""

import os
import uuid
from pathlib import Path

import pytest

from pegwise.bench.console import Console
from tests.people import Person

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as `pegwise` does: spinning threads would starve a lane
COMPUTING = ("bench", "cad", "cell", "sim", "skills", "training")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two lanes that never change, so that a lane's console always sees its tests in the same order. The
    touch skill's tests need no taught part, and go with those that start their own, to even the lanes out."""
    for item in items:
        shared = "shared_console" in item.fixturenames and item.path.name != "test_touch.py"
        item.add_marker(pytest.mark.xdist_group("shared" if shared else "own"))
        if {"rig", "cb3", "e_series"} & set(item.fixturenames):
            item.add_marker(pytest.mark.realtime)
        elif item.path.parent.name in COMPUTING and "shared_console" not in item.fixturenames:
            item.add_marker(pytest.mark.computing)


@pytest.fixture
def outside():
    """The folder of scenes and data that are not part of the project."""
    if "PEGWISE_TEST_DATA" not in os.environ:
        pytest.skip("PEGWISE_TEST_DATA does not name the folder of outside data")
    return Path(os.environ["PEGWISE_TEST_DATA"])


@pytest.fixture(scope="session")
def shared_console(tmp_path_factory):
    # The folder's name holds what a database URL would misread.
    with Console(tmp_path_factory.mktemp("console") / "plant data %41?") as console:
        yield console


@pytest.fixture
def console(shared_console):
    """The shared console, with its cell left idle and not halted for the next test."""
    yield shared_console
    if (job := shared_console.post("/cells/sim/stop")["job"]) is not None:
        shared_console.wait(job, limit_s=60)
    shared_console.post("/cells/sim/control")
    shared_console.post("/cells/sim/reset")
    for alarm in shared_console.get("/alarms", open=True)["items"]:
        shared_console.post(f"/alarms/{alarm['id']}/recover", choice="end")
    shared_console.http.delete("/cells/sim/control")


@pytest.fixture
def person(console):
    """Makes people of a role, signed in on the shared console."""
    people = []

    def make(role, name=None):
        people.append(Person(console, role, name))
        return people[-1]

    yield make
    for each in people:
        each.close()


@pytest.fixture
def place(console):
    """A new part under the first lighting, as a job names them."""
    return {"part_id": console.post("/parts", name=f"Part {uuid.uuid4()}")["id"], "lighting_id": 1}


@pytest.fixture(scope="session")
def proven(shared_console):
    """A teach job that succeeded, for tests that need a part to run. They leave its recipe in use."""
    part = shared_console.post("/parts", name="<i>../衬套")
    request = {"kind": "teach", "part_id": part["id"], "lighting_id": 1, "realtime": False, "seed": 1}
    job = shared_console.wait(shared_console.post("/jobs", **request))
    assert job["state"] == "succeeded", job["message"]
    return job
