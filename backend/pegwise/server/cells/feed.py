"""One cell's live data, and each viewer's place in it. Used on the event loop alone."""

import asyncio
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pegwise.core.protocol import LIVE_VERSION

HISTORY_SAMPLES = 3750  # 30 s at 125 Hz
MAX_UNACKNOWLEDGED = 2
SAMPLE_COLUMNS = ("time_s", "force_n", "speed_mm_s")


@dataclass(eq=False)
class Viewer:
    credential_id: int
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    sent: dict[str, int] = field(default_factory=dict)  # the last `seq` of each stream
    unacknowledged: Counter[str] = field(default_factory=Counter)
    dismissed: bool = False

    def acknowledge(self, stream: str) -> None:
        if self.unacknowledged[stream] > 0:
            self.unacknowledged[stream] -= 1
            self.wake.set()


class Feed:
    """Keeps the newest message of each stream, so a slow viewer skips frames and costs no memory."""

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self._newest: dict[str, dict[str, Any]] = {}
        self._counts: Counter[str] = Counter()
        self._samples: deque[tuple[Any, ...]] = deque(maxlen=HISTORY_SAMPLES)
        self._job_id: str | None = None

    def publish(self, message: dict[str, Any]) -> None:
        stream = message["stream"]
        if message.get("job_id", self._job_id) != self._job_id:  # another part, and a new clock
            self._job_id = message["job_id"]
            self._samples.clear()
            self._newest = {name: kept for name, kept in self._newest.items() if "job_id" not in kept}
        if stream == "samples":
            self._samples.extend(zip(*(message[column] for column in SAMPLE_COLUMNS), strict=True))
        self._counts[stream] += len(message["time_s"]) if stream == "samples" else 1
        self._newest[stream] = message | {"v": LIVE_VERSION, "seq": self._counts[stream]}
        for viewer in self.viewers:
            viewer.wake.set()

    def take(self, viewer: Viewer) -> list[dict[str, Any]]:
        """What this viewer lacks and has room for. Samples come all since its last, so peaks survive."""
        due = []
        for stream, message in self._newest.items():
            missed = message["seq"] - viewer.sent.get(stream, 0)
            if missed == 0 or viewer.unacknowledged[stream] >= MAX_UNACKNOWLEDGED:
                continue
            viewer.sent[stream] = message["seq"]
            viewer.unacknowledged[stream] += 1
            message = message | {"age_ms": max(0.0, (time.time() - message["wall_s"]) * 1000)}
            if stream == "samples":
                rows = list(islice(reversed(self._samples), missed))[::-1]
                message |= {column: [row[i] for row in rows] for i, column in enumerate(SAMPLE_COLUMNS)}
            due.append(message)
        return due
