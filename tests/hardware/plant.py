"""Working with a virtual controller in real time, and with the real cell of a served Pegwise."""

import time
import uuid

import pytest


def again_if_frozen(rig, attempt):
    """Each attempt starts from a seated peg, with all switches off.

    A cell must halt when its computer freezes. So a failed attempt is made again if, and only if, the virtual
    controller saw that happen: it lost 0.1 s itself, or its watchdog tripped.
    """
    for chances in (2, 1, 0):
        rig.clear()
        rig.ask("piece", seated=True)
        before = rig.ask("state")
        try:
            attempt()
            break
        except (Exception, pytest.fail.Exception):
            after = rig.ask("state")
            froze = (
                after["lost_s"] > before["lost_s"] + 0.1 or after["watchdog_trips"] > before["watchdog_trips"]
            )
            if not (froze and chances):
                raise
    assert rig.ask("state")["errors"] == []


def until(found, within_s=90, pause_s=0.02):
    deadline = time.monotonic() + within_s
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(pause_s)
    return result


class Plant:
    id = "real-1"

    def __init__(self, console):
        self.console = console

    def cell(self, **query):
        return self.console.get(f"/cells/{self.id}", **query)

    def idle(self):
        """Whatever an earlier test or attempt left."""
        until(lambda: self.cell()["online"])
        if self.cell()["state"] != "idle":
            self.console.post(f"/cells/{self.id}/stop")
            until(lambda: self.cell()["state"] == "halted")
            self.console.post(f"/cells/{self.id}/reset")

    def fit(self, rig, **changes):
        """Give the cell this controller's set-up, with changes to its sections."""
        setup = rig.setup.model_dump(mode="json")
        setup |= {key: setup[key] | new if isinstance(new, dict) else new for key, new in changes.items()}
        body = {"name": "Bench", "setup": setup}
        if len(self.console.get("/cells")) == 1:
            self.console.post("/cells", **body)
        self.idle()
        self.console.http.put(f"/cells/{self.id}/setup", json=body).raise_for_status()

    def new_part(self, **more):
        return {
            "part_id": self.console.post("/parts", name=str(uuid.uuid4()), **more)["id"],
            "lighting_id": 1,
        }

    def start(self, kind, **more):
        return self.console.post("/jobs", kind=kind, cell_id=self.id, **more)

    def succeeds(self, job):
        job = self.console.wait(job)
        assert job["state"] == "succeeded", job["message"]
        return job
