"""The worker's socket to the server: Stop, Reset and jogs come down, status and live data go up."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

import msgpack
from pydantic import TypeAdapter
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from pegwise.core.logs import event
from pegwise.core.protocol import CellStatus, Command, Jog
from pegwise.core.workers import WorkerHealth
from pegwise.jobs.client import ServerClient
from pegwise.jobs.inbox import Inbox
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.pendant import Pendant

RETRY_S = 0.2
SILENCE_S = 5.0
HEALTH_S = 1.0
MAX_WAITING_BATCHES = 250
_ORDER: TypeAdapter[Command | Jog] = TypeAdapter(Command | Jog)

log = logging.getLogger(__name__)


class Link:
    """A compute worker has no latch, and its socket carries only its health."""

    def __init__(
        self, client: ServerClient, latch: HaltLatch | None, health: Callable[[], WorkerHealth]
    ) -> None:
        self.connected = threading.Event()
        self.failed = threading.Event()
        """Set whenever it breaks or cannot be made."""
        self.breaks = 0
        self.busy = threading.Event()
        """A job has the cell."""
        self.pendant, self.inbox = Pendant(), Inbox()
        self.go_ahead: UUID | None = None
        """The job whose space a person has agreed to."""
        self._client, self._latch, self._health = client, latch, health
        self._loop = asyncio.new_event_loop()
        self._statuses: deque[str | None] = deque()  # owed, each with the command that it answers
        self._images: dict[str, dict[str, Any]] = {}
        self._batches: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING_BATCHES)
        self._to_send = asyncio.Event()

    def start(self) -> None:
        # One thread reads and writes. A TLS socket that two threads share can hang for good as it opens.
        run = self._loop.run_until_complete
        threading.Thread(target=run, args=(self._stay_connected(),), name="link", daemon=True).start()

    def publish(self, message: dict[str, Any]) -> None:
        """Never waits. An image that has not left yet gives way to the next of its stream."""
        if message["stream"] == "samples":
            self._batches.append(message)
        else:
            self._images[message["stream"]] = message
        self._loop.call_soon_threadsafe(self._to_send.set)

    def send_status(self, answers: str | None = None) -> None:
        """Never waits. The halt is read as the status leaves, so an older one cannot overtake a newer."""
        if self._latch is not None:
            self._statuses.append(answers)
            self._loop.call_soon_threadsafe(self._to_send.set)

    def _due(self) -> Iterator[dict[str, Any]]:
        while self._latch is not None and self._statuses:
            answers = self._statuses.popleft()
            status = CellStatus(halt=self._latch.halt, waiting_job=self.inbox.waiting_job, answers=answers)
            yield status.model_dump(mode="json")
        for stream in list(self._images):
            yield self._images.pop(stream)
        for _ in range(len(self._batches)):
            yield self._batches.popleft()

    async def _send(self, socket: ClientConnection) -> None:
        while await self._to_send.wait():
            self._to_send.clear()
            for message in self._due():
                await socket.send(msgpack.packb(message))

    async def _send_health(self, socket: ClientConnection) -> None:
        while True:
            health = await asyncio.to_thread(self._health)  # it asks the disk, which must not delay Stop
            await socket.send(msgpack.packb(health.model_dump(mode="json")))
            await asyncio.sleep(HEALTH_S)

    async def _stay_connected(self) -> None:
        url = self._client.url.replace("http", "ws", 1) + "/link"
        while True:
            try:
                async with connect(
                    url,
                    ssl=self._client.tls if url.startswith("wss") else None,
                    additional_headers=self._client.headers,
                    compression=None,
                    proxy=None,
                    ping_interval=1,
                    ping_timeout=SILENCE_S,
                    close_timeout=0.1,
                ) as socket:
                    await self._serve(socket)
            except* (OSError, WebSocketException):
                pass
            except* Exception:
                log.exception("The link to the server failed.")
            self.failed.set()
            await asyncio.sleep(RETRY_S)

    async def _serve(self, socket: ClientConnection) -> None:
        self.connected.set()
        self.send_status()
        try:
            async with asyncio.TaskGroup() as tasks:
                sending = [tasks.create_task(send(socket)) for send in (self._send, self._send_health)]
                async for text in socket:
                    order = _ORDER.validate_json(text)
                    self.pendant.hear(order) if isinstance(order, Jog) else self._obey(order)
                for task in sending:
                    task.cancel()
        finally:
            self.connected.clear()
            self.breaks += 1
            self._finish("The cell lost its link to the server during a job.")  # Stop cannot reach it now
            event("link lost")

    def _finish(self, reason: str) -> None:
        if self._latch is not None and self.busy.is_set():
            self._latch.engage_after_insertion(reason)

    def _obey(self, command: Command) -> None:
        assert self._latch is not None
        if command.action == "stop":
            self._latch.engage("stop", command.reason)
        elif command.action == "piece":
            self.inbox.offer(command)
        elif command.action == "finish":
            self._finish(command.reason)
        elif command.action == "go_ahead":
            self.go_ahead = command.job_id
        elif not self.busy.is_set():  # a job that has yet to notice the halt must still notice it
            self._latch.reset()
        self.send_status(command.id)
