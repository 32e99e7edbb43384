"""The people of the plant: they reset a halted cell, start its next job, and keep a training going."""

import random
import threading
import time
from contextlib import suppress
from typing import Any
from uuid import uuid4

import httpx

from pegwise.bench.faults.plant import CELLS, Plant
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import ACTIVE

HANDS_OFF_S = 0.7
"""After a halt and after a Reset nobody does anything for this long, so that a start by itself would show."""
TEACH_SHARE, REALTIME_SHARE = 0.05, 0.2


class People:
    def __init__(self, plant: Plant, seed: int) -> None:
        self.asked: set[str] = set()
        self.asking = True
        self._plant, self._api, self._random = plant, plant.api, random.Random(seed)
        self._place = {"skill": "touch", **plant.place}
        self._seen = dict.fromkeys(CELLS.values(), ("", 0.0))  # each cell's state, and since when
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="people")
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def run(self, cell_id: str, count: int, *, realtime: bool = False) -> Any:
        return self._ask(kind="run", cell_id=cell_id, count=count, realtime=realtime, **self._place)

    def _ask(self, **request: Any) -> Any:
        self.asked.add(job_id := str(uuid4()))
        return self._api.post("/jobs", id=job_id, seed=self._random.randrange(2**31), **request)

    def _work(self) -> None:
        while not self._closed.wait(0.25):
            self._plant.restart_the_dead()
            with suppress(httpx.HTTPError, PegwiseError):
                for cell in self._api.get("/cells"):
                    self._tend(cell["id"], cell["state"])
                trainings = self._api.get("/jobs", kind="train", limit=1)["items"]
                if self.asking and not any(job["state"] in ACTIVE for job in trainings):
                    self._ask(kind="train", skill="touch", arms=1, budget=0.005)

    def _tend(self, cell_id: str, state: str) -> None:
        if self._seen[cell_id][0] != state:
            self._seen[cell_id] = state, time.monotonic()
        elif time.monotonic() < self._seen[cell_id][1] + HANDS_OFF_S:
            return
        elif state == "halted":
            self._api.post(f"/cells/{cell_id}/reset")
        elif state == "idle" and self.asking:
            if self._random.random() < TEACH_SHARE:
                self._ask(kind="teach", cell_id=cell_id, arms=1, realtime=False, **self._place)
            else:
                self.run(
                    cell_id, self._random.randint(3, 30), realtime=self._random.random() < REALTIME_SHARE
                )
