"""Devices run in disposable processes, since their libraries can hang or crash. This is the way to one."""

import os
import select
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgpack

_LARGEST_BYTES = 32_768
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Channel:
    """Whole messages, both ways. It closes when the other side dies, however that happens."""

    def __init__(self, end: socket.socket) -> None:
        self._end, self._poll = end, select.poll()
        self._poll.register(end, select.POLLIN)

    def send(self, message: object) -> bool:
        """Never waits. False if the other side is gone, or seconds behind."""
        try:
            self._end.send(msgpack.packb(message), socket.MSG_DONTWAIT)
        except OSError:
            return False
        return True

    def receive(self, within_s: float | None) -> Any:
        """None if nothing came. Raises `EOFError`."""
        if not self._poll.poll(None if within_s is None else 1000 * within_s):
            return None
        try:
            packet = self._end.recv(_LARGEST_BYTES)
        except ConnectionResetError:  # it died with our messages unread; its own last words may still wait
            return self.receive(within_s)
        if not packet:
            raise EOFError
        return msgpack.unpackb(packet)

    def close(self) -> None:
        self._end.close()


class Child:
    def __init__(self, module: str, order: dict[str, Any], files: Sequence[int] = ()) -> None:
        """Runs a module, which gets `order` from `join`. It inherits the descriptors `files`."""
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        # Devices are on the cell's own network, and FFmpeg would otherwise ask a proxy for them.
        direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=theirs.fileno(),
                stdout=2,
                pass_fds=files,
                env=direct | _ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the owner, which then ends this in good order
            )
        self.channel = Channel(ours)
        self.channel.send(order)

    def end(self, grace_s: float = 0.0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        self.process.kill()
        with suppress(subprocess.TimeoutExpired):  # a process stuck in a USB driver outlives even that
            self.process.wait(1.0)


def join() -> tuple[Channel, dict[str, Any]]:
    """In the child: the channel to its owner, and its order."""
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -15)  # ahead of inference and tuning, where the system allows it
    channel = Channel(socket.socket(fileno=0))
    return channel, channel.receive(None)
