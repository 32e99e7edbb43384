"""Where the line's request waits for the job that is ready for it."""

import threading
from uuid import UUID

from pegwise.core.protocol import Command


class Inbox:
    """It takes one request, and only while it is open. Nothing is kept for later, when nobody expects it."""

    def __init__(self) -> None:
        self.waiting_job: UUID | None = None
        self._request: Command | None = None
        self._changed = threading.Condition()

    def open(self, job_id: UUID | None) -> None:
        """None closes it."""
        with self._changed:
            self.waiting_job, self._request = job_id, None

    def offer(self, request: Command) -> None:
        with self._changed:
            if self.waiting_job is not None and self.waiting_job == request.job_id:
                self.waiting_job, self._request = None, request
                self._changed.notify()

    def take(self, within_s: float) -> Command | None:
        with self._changed:
            return self._changed.wait_for(lambda: self._request, within_s)
