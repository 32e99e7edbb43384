"""A link that can be cut: a TCP relay on loopback, to another port on loopback."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target_port: int) -> None:
        self._listener, self._target = socket.create_server(("127.0.0.1", 0)), ("127.0.0.1", target_port)
        self.port: int = self._listener.getsockname()[1]
        self._flowing, self._broken = threading.Event(), False
        self._flowing.set()
        self._ends: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, *, silently: bool) -> None:
        """Silently, as a pulled cable does, bytes only stop. Otherwise both ends are told."""
        if silently:
            return self._flowing.clear()
        self._broken = True
        _shut(*self._ends.copy())

    def mend(self) -> None:
        self._broken = False
        self._flowing.set()

    def close(self) -> None:
        _shut(self._listener)
        self._listener.close()
        self.cut(silently=False)
        self._flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, near: socket.socket) -> None:
        self._flowing.wait()
        with near, suppress(OSError), socket.create_connection(self._target) as far:
            self._ends.update((near, far))
            if not self._broken:
                back = threading.Thread(target=self._pump, args=(far, near), daemon=True)
                back.start()
                self._pump(near, far)
                back.join()
            self._ends.difference_update((near, far))

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self._flowing.wait()
                sink.sendall(data)
        self._flowing.wait()
        _shut(source, sink)


def _shut(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
