"""Running the application under uvicorn."""

import asyncio
import signal
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from pegwise.core.settings import ServerSettings
from pegwise.server.app import create_app

CLOSE_TIMEOUT_S = 3


def serve_http(
    settings: ServerSettings,
    listener: socket.socket,
    tls: tuple[Path, Path] | None,
    when_ready: Callable[[], None],
    before_closing: Callable[[], None],
) -> None:
    """Serve until SIGINT or SIGTERM. The API still answers during `before_closing`."""

    class Server(uvicorn.Server):
        announced = False

        async def on_tick(self, counter: int) -> bool:
            if not self.announced and self.lifespan.state["services"].ready:
                self.announced = True
                when_ready()
            return await super().on_tick(counter)

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await asyncio.to_thread(before_closing)
            await super().shutdown(sockets)

    config = uvicorn.Config(
        create_app(settings),
        log_config=None,  # so that its lines take the process's format
        log_level="warning",
        access_log=False,  # it would hold sign-in links
        proxy_headers=False,
        server_header=False,
        ws_per_message_deflate=False,  # images are compressed already
        ws_max_size=4_000_000,
        timeout_graceful_shutdown=CLOSE_TIMEOUT_S,
        ssl_certfile=tls and tls[0],
        ssl_keyfile=tls and tls[1],
    )
    server = Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again once it has ended, which would turn a clean end into a failure.
        signal.signal(number, server.handle_exit)
    server.run([listener])
