"""The supervisor of the arm's driver, in the process that owns the cell."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

from pegwise.core.setup import Setup
from pegwise.hardware import dashboard, problems
from pegwise.hardware.cameras import LiveCamera
from pegwise.hardware.child import Child
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.reports import Order, Reading

STOP = Blocker("stop", "Stop was pressed.")
CLOSED = Blocker("closed", "The cell was closed.")

_LOOK_S = 0.01
_STARTING_S, _SILENT_S = 20.0, 2.0


class Arm:
    """Without `control` it only reads. After any end, such as a fault, it stays ended."""

    def __init__(
        self,
        setup: Setup,
        *,
        control: bool,
        shared: bool = False,
        cameras: Sequence[LiveCamera] = (),
        stop: threading.Event | None = None,
        on_reading: Callable[[Reading], None] = lambda _: None,
        on_end: Callable[[Blocker], None] = lambda _: None,
    ) -> None:
        """The callbacks run on the supervisor's thread. `on_end` is only for an arm that had started."""
        self.ended: list[Blocker] = []
        self.newest: Reading | None = None
        self._host, self._control, self._stop = setup.robot.host, control, stop or threading.Event()
        self._on_reading, self._on_end = on_reading, on_end
        self._news = threading.Condition()
        watched = [(camera.descriptor, camera.label, camera.video.fps) for camera in cameras]
        brief = {"setup": setup.model_dump_json(), "control": control, "shared": shared, "cameras": watched}
        self._child = Child("pegwise.hardware.driver", brief, [camera.descriptor for camera in cameras])
        self.pid = self._child.process.pid
        self._thread = threading.Thread(target=self._supervise, name="arm", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end(CLOSED)
        self._thread.join()
        self._child.channel.close()

    def send(self, order: Order) -> None:
        if self._stop.is_set():
            self.end(STOP)
        if not self.ended:
            self._child.channel.send(order)

    def end(self, cause: Blocker, *more: Blocker) -> None:
        """From any thread. The first cause stays."""
        with self._news:
            if not self.ended:
                self.ended = [cause, *more]
                self._child.channel.send(Order(0, time.monotonic(), end=True))
            self._news.notify_all()

    def wait(self, wanted: Callable[[Reading], bool]) -> Reading:
        """For such a reading. Raises `NotReady` if the arm has ended, once it has been told to stand."""
        with self._news:
            while not self.ended:
                if self.newest and wanted(self.newest):
                    return self.newest
                self._news.wait()
        self._thread.join()
        raise NotReady(self.ended)

    def _supervise(self) -> None:
        try:
            self._listen()
        except EOFError:
            with suppress(subprocess.TimeoutExpired):
                status = None if self.ended else self._child.process.wait(0.03)
                if status == -signal.SIGALRM:  # its own timer
                    self.end(problems.LINK_CLOSED if self.newest else problems.unreachable(self._host))
                elif status in (-signal.SIGSEGV, -signal.SIGABRT):  # ur_rtde, as it reconnects
                    self.end(problems.DRIVER_CRASHED)
        finally:
            self.end(problems.DRIVER_LOST)
            # A program that was never ours is not ours to stop.
            ours = self._control and self.newest is not None
            if ours:
                dashboard.stop_program(self._host)
            self._child.end(grace_s=0.5 * self._control)
            if ours and self.ended[0] in (problems.LINK_CLOSED, problems.PROGRAM_STOPPED):
                dashboard.stop_program(self._host)  # ur_rtde may have uploaded its script anew as it died
            if self.newest is not None:
                self._on_end(self.ended[0])

    def _listen(self) -> None:
        silent_s = 0.0  # counted in looks, so that a pause of this whole computer does not count
        # A driver that is starting may be uploading its script, and is heard out so that it can remove it.
        while not self.ended or (self._control and self.newest is None):
            if self._stop.is_set():
                self.end(STOP)
            if (message := self._child.channel.receive(_LOOK_S)) is not None:
                silent_s = 0.0
                self._hear(message)
            elif (silent_s := silent_s + _LOOK_S) > (_SILENT_S if self.newest else _STARTING_S):
                return self.end(problems.DRIVER_LOST if self.newest else problems.unreachable(self._host))

    def _hear(self, message: Any) -> None:
        if isinstance(message, dict):
            return self.end(*(Blocker(*each) for each in message["blockers"]))
        reading = Reading._make([*message[:-1], [Blocker(*each) for each in message[-1]]])
        self._on_reading(reading)
        with self._news:
            self.newest = reading
            self._news.notify_all()
