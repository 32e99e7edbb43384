"""The worker's socket to the server: Stop, Reset and jogs come down, status and live data go up."""

import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

import msgpack
from pydantic import TypeAdapter
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from pegwise.core.protocol import CellStatus, Command, Jog
from pegwise.jobs.client import ServerClient
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.pendant import Pendant

RETRY_S = 0.2
SILENCE_S = 5.0
MAX_WAITING_BATCHES = 250
_ORDER: TypeAdapter[Command | Jog] = TypeAdapter(Command | Jog)


class Link:
    """A compute worker has no latch, and its socket only shows that it is there."""

    def __init__(self, client: ServerClient, latch: HaltLatch | None) -> None:
        self.connected = threading.Event()
        self.busy = threading.Event()
        """A job has the cell."""
        self.pendant = Pendant()
        self._client, self._latch = client, latch
        self._socket: ClientConnection | None = None
        self._status_lock = threading.Lock()
        self._images: dict[str, dict[str, Any]] = {}
        self._batches: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING_BATCHES)
        self._to_send = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._stay_connected, name="link", daemon=True).start()
        threading.Thread(target=self._send_live, name="live", daemon=True).start()

    def publish(self, message: dict[str, Any]) -> None:
        """Never waits. An image that has not left yet gives way to the next of its stream."""
        if message["stream"] == "samples":
            self._batches.append(message)
        else:
            self._images[message["stream"]] = message
        self._to_send.set()

    def send_status(self, answers: str | None = None) -> None:
        if self._latch is not None:
            with self._status_lock:  # so that an older status cannot overtake a newer one
                self._send(CellStatus(halt=self._latch.halt, answers=answers).model_dump(mode="json"))

    def _send(self, message: dict[str, Any]) -> None:
        if (socket := self._socket) is not None:
            with suppress(WebSocketException):  # the receiving thread notices, and connects again
                socket.send(msgpack.packb(message))

    def _send_live(self) -> None:
        while self._to_send.wait():
            self._to_send.clear()
            for stream in list(self._images):
                self._send(self._images.pop(stream))
            while self._batches:
                self._send(self._batches.popleft())

    def _stay_connected(self) -> None:
        url = self._client.url.replace("http", "ws", 1) + "/link"
        while True:
            with (
                suppress(OSError, WebSocketException),
                connect(
                    url,
                    ssl=self._client.tls if url.startswith("wss") else None,
                    additional_headers=self._client.headers,
                    compression=None,
                    proxy=None,
                    ping_interval=1,
                    ping_timeout=SILENCE_S,
                    close_timeout=0.1,
                ) as socket,
            ):
                self._serve(socket)
            time.sleep(RETRY_S)

    def _serve(self, socket: ClientConnection) -> None:
        self._socket = socket
        self.connected.set()
        try:
            self.send_status()
            for text in socket:
                order = _ORDER.validate_json(text)
                self.pendant.hear(order) if isinstance(order, Jog) else self._obey(order)
        finally:
            self.connected.clear()
            self._socket = None
            if self._latch is not None and self.busy.is_set():  # Stop cannot reach the cell now
                self._latch.engage("crash", "The cell lost its link to the server during a job.")

    def _obey(self, command: Command) -> None:
        assert self._latch is not None
        if command.action == "stop":
            self._latch.engage("stop", command.reason)
        elif not self.busy.is_set():  # a job that has yet to notice the halt must still notice it
            self._latch.reset()
        self.send_status(command.id)
