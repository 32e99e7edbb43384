"""All that `pegwise serve` starts, in order, and its orderly end."""

import os
import socket
import ssl
from contextlib import ExitStack
from pathlib import Path

from pegwise.cli.crew import AWAITED, Crew
from pegwise.cli.folder import own_folder, use_postgres
from pegwise.core.errors import BadInput
from pegwise.core.logs import start_logging
from pegwise.core.settings import LOOPBACK_NAMES, DataFolder, ServerSettings, is_loopback

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def launch(
    data: DataFolder,
    host: str,
    port: int,
    names: list[str],
    tls: tuple[Path, Path] | None,
    postgres: str | None,
) -> None:
    if tls is None and not is_loopback(host):
        raise BadInput(f"--host {host} can be reached from other machines, so it needs --cert and --key.")
    if tls is not None:
        _check_certificate(*tls)
    start_logging("server")
    with ExitStack() as stack:
        own_folder(stack, data.root, "Pegwise is already serving this folder. `pegwise link` signs you in.")
        listener = stack.enter_context(_listen(host, port))
        crew = Crew(data)
        stack.callback(crew.stop)

        from pegwise.core.database import Database, postgres_url
        from pegwise.migrations.upgrade import upgrade
        from pegwise.server.auth.credentials import issue_link
        from pegwise.server.http import serve_http

        own_name = socket.gethostname() if host in _EVERYWHERE else host
        known = tuple(name.lower() for name in (*names, own_name, *LOOPBACK_NAMES))
        settings = ServerSettings(data, listener.getsockname()[1], tls is not None, known, tuple(AWAITED))
        if postgres is not None:
            use_postgres(data, postgres_url(postgres))
        upgrade(data)
        data.address.write_text(settings.url())
        database = Database(data.database_url)
        with database.write() as session:
            link = issue_link(session, settings.url())
        database.engine.dispose()
        crew.start(settings.url(_EVERYWHERE.get(host, host)), None if tls is None else tls[0].absolute())

        def announce() -> None:
            print(f"Pegwise is ready, with its data in {data.root}. Ctrl+C ends it.")
            print(
                f"Open this link to sign in. It works once; `pegwise link` makes another.\n\n  {link}\n",
                flush=True,
            )

        serve_http(settings, listener, tls, when_ready=announce, before_closing=crew.stop)


def _check_certificate(certificate: Path, key: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise BadInput(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key ({error.strerror})."
        ) from error


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
        # asyncio turns Nagle's delay off only for sockets that name their protocol.
        return socket.socket(family, kind, socket.IPPROTO_TCP, listener.detach())
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such host"
        raise BadInput(
            f"Cannot listen on {host} port {port}: {cause}. Try another --host or --port."
        ) from error
