"""What the server knows in memory: which workers are connected, and what their cells report."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from fastapi import WebSocket, WebSocketDisconnect

from pegwise.core.protocol import CellStatus, Command, Halt
from pegwise.core.tables import now
from pegwise.server.cells.feed import Feed, Viewer

ANSWER_TIMEOUT_S = 2.0
HEARTBEAT_S = 1.0


@dataclass
class CellLink:
    socket: WebSocket | None = None
    reported_halt: Halt | None = None
    waiting_job: UUID | None = None
    """The job that takes a request now."""
    owed_stop: tuple[Command, Halt] | None = None
    """A Stop that the worker has not confirmed. It is sent again when the worker connects."""
    waiting: dict[str, asyncio.Event] = field(default_factory=dict)
    feed: Feed = field(default_factory=Feed)
    jogger: Viewer | None = None
    """Whoever has the jog socket."""

    @property
    def halt(self) -> Halt | None:
        owed = self.owed_stop
        return self.reported_halt or (owed[1] if owed else None)

    def hear(self, status: CellStatus) -> None:
        self.reported_halt, self.waiting_job = status.halt, status.waiting_job
        if self.owed_stop is not None and self.owed_stop[0].id == status.answers:
            self.owed_stop = None
        if status.answers in self.waiting:
            self.waiting[status.answers].set()

    def owe_stop(self, reason: str) -> Command:
        command = Command(id=uuid4().hex, action="stop", reason=reason)
        self.owed_stop = command, Halt(cause="stop", reason=reason, since=now())
        return command

    async def stop(self, reason: str) -> bool:
        return await self.ask(self.owe_stop(reason))

    async def reset(self) -> bool:
        return await self.ask(Command(id=uuid4().hex, action="reset"))

    async def ask(self, command: Command) -> bool:
        """Send a command, and say whether the worker confirmed it in time."""
        if self.socket is None:
            return False
        answered = self.waiting[command.id] = asyncio.Event()
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):  # the last two: it has just closed
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                await self.socket.send_text(command.model_dump_json())
                await answered.wait()
        del self.waiting[command.id]
        return answered.is_set()


class Hub:
    """Made on the event loop. Other threads may read it, and call `announce_change` and `dismiss`."""

    def __init__(self) -> None:
        self.cells: defaultdict[str, CellLink] = defaultdict(CellLink)
        self.seen_workers: set[str] = set()
        self._loop = asyncio.get_running_loop()

    def announce_change(self) -> None:
        """Tell viewers that a cell, job, recipe or trial has changed."""
        self._loop.call_soon_threadsafe(self._announce, "changed")

    def dismiss(self, *credential_ids: int) -> None:
        """Close the sockets of sessions or tokens that have ended, or whose role has changed."""
        for credential_id in credential_ids:
            self._loop.call_soon_threadsafe(self._dismiss, credential_id)

    async def beat(self) -> None:
        """Let viewers tell a quiet cell from a dead connection."""
        while True:
            self._announce("heartbeat")
            await asyncio.sleep(HEARTBEAT_S)

    def _announce(self, stream: str) -> None:
        for link in list(self.cells.values()):
            link.feed.publish({"stream": stream, "wall_s": time.time()})

    def _dismiss(self, credential_id: int) -> None:
        for link in list(self.cells.values()):
            for viewer in (*link.feed.viewers, link.jogger):
                if viewer is not None and viewer.credential_id == credential_id:
                    viewer.dismissed = True
                    viewer.wake.set()
