"""What the server knows of a worker while it runs."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from pegwise.core.tables import now
from pegwise.core.workers import WorkerHealth

SILENCE_S = 15.0


@dataclass
class Presence:
    """Changed on the event loop alone."""

    instance: str | None = None
    """Tells a worker that has come back from a second one with the same credentials."""
    deadline: asyncio.Timeout | None = None
    """Ends its socket. None while it has none."""
    health: WorkerHealth | None = None
    heard_at: datetime | None = None
    clock_ahead_s: float = 0.0
    refusal: str | None = None
    """Why it was last turned away, until it connects."""

    @property
    def online(self) -> bool:
        return self.deadline is not None

    def is_other(self, instance: str | None) -> bool:
        return self.online and instance != self.instance

    def hear(self, health: WorkerHealth) -> None:
        self.health, self.heard_at, self.clock_ahead_s = health, now(), health.wall_s - time.time()
        self.hang_up(SILENCE_S)

    def hang_up(self, after_s: float = 0) -> None:
        if self.deadline is not None and not self.deadline.expired():
            self.deadline.reschedule(asyncio.get_running_loop().time() + after_s)

    def holds(self, job_id: UUID) -> bool:
        """It is working on the job, or may have the job's end in its outbox."""
        health = self.health
        return self.online and (health is None or health.job_id == job_id or health.outbox > 0)
