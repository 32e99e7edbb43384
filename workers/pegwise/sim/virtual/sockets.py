"""TCP ports that are served once a tick, on the controller's one thread."""

import selectors
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

_MOST_PEERS, _MOST_WAITING_BYTES = 100, 1_000_000


class Peer:
    """One connection. A subclass speaks a protocol."""

    def __init__(self, link: socket.socket) -> None:
        self.link, self.waiting, self.broken = link, b"", False

    def send(self, data: bytes) -> None:
        """A client that has stopped reading is dropped, as by a controller."""
        try:
            self.broken |= self.link.send(data) < len(data)
        except OSError:
            self.broken = True

    def hear(self) -> None:
        """Take what is whole from `waiting`."""
        self.waiting = b""

    def lines(self) -> list[str]:
        *whole, self.waiting = self.waiting.split(b"\n")
        return [line.decode(errors="replace").strip() for line in whole]


Kind = TypeVar("Kind", bound=Peer)


class Ports:
    def __init__(self, host: str, protocols: dict[int, Callable[[socket.socket], Peer]]) -> None:
        self._host, self._protocols = host, protocols
        self._selector = selectors.DefaultSelector()
        self._listeners: list[socket.socket] = []
        self._peers: list[Peer] = []
        self.listen(True)

    def listen(self, on: bool) -> None:
        if on and not self._listeners:
            for port, protocol in self._protocols.items():
                self._listeners.append(listener := socket.create_server((self._host, port)))
                listener.setblocking(False)
                self._selector.register(listener, selectors.EVENT_READ, protocol)
        while not on and self._listeners:
            self._selector.unregister(listener := self._listeners.pop())
            listener.close()

    def peers(self, kind: type[Kind]) -> Iterator[Kind]:
        return (peer for peer in self._peers.copy() if isinstance(peer, kind))

    def drop(self, peer: Peer, *, reset: bool = False) -> None:
        self._peers.remove(peer)
        self._selector.unregister(peer.link)
        with suppress(OSError):
            if reset:
                peer.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            else:
                peer.link.shutdown(socket.SHUT_WR)
        peer.link.close()

    def serve(self) -> None:
        for key, _ in self._selector.select(0):
            if isinstance(key.data, Peer):
                self._read(key.data)
            elif isinstance(key.fileobj, socket.socket) and len(self._peers) < _MOST_PEERS:
                with suppress(OSError):
                    link = key.fileobj.accept()[0]
                    link.setblocking(False)
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._peers.append(peer := key.data(link))
                    self._selector.register(link, selectors.EVENT_READ, peer)
        for peer in [peer for peer in self._peers if peer.broken]:
            self.drop(peer)

    def _read(self, peer: Peer) -> None:
        try:
            received = peer.link.recv(1 << 17)
            peer.waiting += received
            peer.broken |= not received or len(peer.waiting) > _MOST_WAITING_BYTES
            peer.hear()
        except (OSError, ValueError, struct.error):
            peer.broken = True
