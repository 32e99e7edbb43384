"""Viewers of the live socket, for benchmarks."""

import socket
import threading
import time
from contextlib import suppress

import msgpack
from websockets.exceptions import ConnectionClosed

from pegwise.bench.console import Console
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import SIMULATED_CELL

MOVING_MM_S, STILL_MM_S = 2.0, 0.1
START_TIMEOUT_S = 60.0


class Watcher:
    """A viewer that acknowledges like the console, and notes when each message arrived (Unix time)."""

    def __init__(self, console: Console) -> None:
        self.frames: list[tuple[float, float]] = []  # arrival, age
        self.speeds: list[tuple[float, list[float]]] = []
        self.ticks: list[tuple[float, list[float]]] = []  # when the worker sent them, and their cell times
        self.moving = threading.Event()
        self._socket = console.watch(SIMULATED_CELL)
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def close(self) -> None:
        self._socket.close()
        self._thread.join()

    def await_motion(self) -> None:
        self.moving.clear()
        if not self.moving.wait(START_TIMEOUT_S):
            raise PegwiseError("The arm did not move.")

    def rest_seen_s(self) -> float:
        """When the first sample arrived after which the arm never moved."""
        last = max(i for i, (_, speeds) in enumerate(self.speeds) if max(speeds) >= STILL_MM_S)
        for arrival_s, speeds in self.speeds[last:]:
            if speeds[-1] < STILL_MM_S:
                return arrival_s
        raise PegwiseError("The live view never showed the arm at rest after Stop.")

    def _watch(self) -> None:
        opened_s = time.time()
        with suppress(ConnectionClosed):
            for packed in self._socket:
                arrival_s, message = time.time(), msgpack.unpackb(packed)
                self._socket.send(msgpack.packb({"ack": message["stream"]}))
                if message["wall_s"] < opened_s:  # the snapshot of an earlier job
                    continue
                if message["stream"] == "wrist":
                    self.frames.append((arrival_s, arrival_s - message["wall_s"]))
                elif message["stream"] == "samples":
                    self.speeds.append((arrival_s, message["speed_mm_s"]))
                    self.ticks.append((message["wall_s"], message["time_s"]))
                    if message["speed_mm_s"][-1] > MOVING_MM_S:
                        self.moving.set()


class Staller:
    """The worst viewer: it asks for every frame and reads none, so the server's writes to it block."""

    def __init__(self, console: Console) -> None:
        self._socket = console.watch(SIMULATED_CELL)
        self._socket.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._ask)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._socket.close_timeout = 0  # it would never read the server's farewell
        self._socket.close()

    def _ask(self) -> None:
        with suppress(ConnectionClosed):
            while not self._closed.wait(1 / 30):
                for stream in ("wrist", "overview", "seam", "samples"):
                    self._socket.send(msgpack.packb({"ack": stream}))
