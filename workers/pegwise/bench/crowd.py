"""The other cells of a plant, and a viewer of each. They repeat what one simulated cell really sent."""

import os
import random
import threading
import time
from contextlib import suppress
from itertools import count, cycle, pairwise
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import msgpack
from websockets.exceptions import ConnectionClosed

from pegwise.bench.console import Api
from pegwise.bench.standin import CUBE, StandIn

REPORTS_A_SECOND = 4  # as a worker makes
CROWD_NICENESS = 5


class Tape(NamedTuple):
    messages: list[dict[str, Any]]
    trial_s: float
    """From one trial to the next."""
    recording: bytes


class _Cell:
    def __init__(self, api: Api, name: str, place: dict[str, Any], tape: Tape) -> None:
        self._tape, self._random = tape, random.Random(name)
        self.worker = StandIn(api, name, api.post("/workers", name=name, kind="simulated")["code"])
        self.worker.give_recipe(place)
        self._viewer = api.watch(name)
        self.frames: list[tuple[float, float]] = []  # arrival, age
        self.trials = self.sent_bytes = 0
        self.handing_in = threading.Lock()

    def start(self, place: dict[str, Any]) -> None:
        self.worker.begin("run", place, count=10_000)
        for work in (self._stream, self._hand_in, self._watch):
            threading.Thread(target=work, daemon=True).start()

    def _stream(self) -> None:
        messages, due_s = self._tape.messages, time.time() + self._random.random()
        for before, message in cycle(pairwise(messages)):
            due_s += message["wall_s"] - before["wall_s"]
            time.sleep(max(0.0, due_s - time.time()))
            self.worker.publish(message | {"job_id": self.worker.job_id, "wall_s": time.time()})
            self.sent_bytes += len(message.get("data", b""))

    def _hand_in(self) -> None:
        due_s = time.monotonic() + self._random.uniform(0, self._tape.trial_s)
        for tick in count():
            time.sleep(1 / REPORTS_A_SECOND)
            with self.handing_in:
                self.worker.report(self.trials / 10_000)
                if time.monotonic() > due_s:
                    due_s, self.trials = due_s + self._tape.trial_s, self.trials + 1
                    own = f"{self.worker.job_id}{tick}".encode()  # or the server would store one file
                    self.worker.hand_in_trial(self.trials, self._tape.recording + own)

    def _watch(self) -> None:
        with suppress(ConnectionClosed):
            for packed in self._viewer:
                arrival_s, message = time.time(), msgpack.unpackb(packed)
                self._viewer.send(msgpack.packb({"ack": message["stream"]}))
                if message["stream"] == "wrist":
                    self.frames.append((arrival_s, arrival_s - message["wall_s"]))


def run_crowd(link: str, cells: int, tape: Tape, pipe: Connection) -> None:
    """A process of its own. It says when it is under way, and answers the next message with its figures."""
    os.nice(CROWD_NICENESS)  # it stands for other machines, and should take no time from those measured
    api = Api([link])
    place = {"part_id": api.post("/parts", name="Cube", spec=CUBE)["id"], "lighting_id": 1}
    crowd = [_Cell(api, f"cell-{number + 2}", place, tape) for number in range(cells)]
    for cell in crowd:
        cell.start(place)
    pipe.send(None)
    pipe.recv()
    for cell in crowd:
        cell.handing_in.acquire()
    pipe.send([(list(cell.frames), cell.trials, cell.sent_bytes) for cell in crowd])
    pipe.recv()
