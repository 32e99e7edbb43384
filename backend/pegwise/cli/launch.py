"""All that `pegwise serve` starts, in order, and its orderly end."""

import os
import socket
import ssl
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pegwise.cli.crew import FIRST, Crew, own_row, roster
from pegwise.cli.folder import own_database, own_folder, use_postgres
from pegwise.cli.worker import CODE_FILE
from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.logs import start_logging
from pegwise.core.settings import LOOPBACK_NAMES, DataFolder, ServerSettings

if TYPE_CHECKING:
    from pegwise.core.database import Database

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Plant:
    """How the installation is spread over machines."""

    postgres: str | None
    own_workers: bool
    join_codes: Path | None
    halted: bool
    lost_after_s: float


def launch(
    data: DataFolder, host: str, port: int, names: list[str], tls: tuple[Path, Path] | None, plant: Plant
) -> None:
    if tls is not None:
        _check_certificate(*tls)
    start_logging("server")
    with ExitStack() as stack:
        own_folder(stack, data.root, "Pegwise is already serving this folder. `pegwise link` signs you in.")
        listener = stack.enter_context(_listen(host, port))
        crew = Crew(data, hiring=plant.own_workers, halted=plant.halted)
        stack.callback(crew.stop)

        from pegwise.core.database import Database, postgres_url
        from pegwise.core.pins import pin_of
        from pegwise.migrations.upgrade import upgrade
        from pegwise.server.auth.credentials import issue_link
        from pegwise.server.http import serve_http

        own_name = socket.gethostname() if host in _EVERYWHERE else host
        settings = ServerSettings(
            data,
            listener.getsockname()[1],
            tls is not None,
            tuple(name.lower() for name in (*names, own_name, *LOOPBACK_NAMES)),
            own_workers=plant.own_workers,
            pin=None if tls is None else pin_of(tls[0].read_bytes()),
            lost_after_s=plant.lost_after_s,
        )
        if plant.postgres is not None:
            use_postgres(data, postgres_url(plant.postgres))
        own_database(stack, data)
        upgrade(data)
        write_durably(data.address, settings.url().encode())
        database = Database(data.database_url)
        stack.callback(database.engine.dispose)
        with database.write() as session:
            link = issue_link(session, settings.url())
        if plant.join_codes is not None:
            _hand_out_codes(database, replace(settings, names=(own_name,)), plant.join_codes)
        if plant.own_workers:
            settings = replace(settings, awaited_workers=tuple(FIRST.keys() & roster(database).keys()))
        certificate = None if tls is None else tls[0].absolute()
        crew.start(database, settings.url(_EVERYWHERE.get(host, host)), certificate)

        def announce() -> None:
            print(f"Pegwise is ready, with its data in {data.root}. Ctrl+C ends it.")
            print(
                f"Open this link to sign in. It works once; `pegwise link` makes another.\n\n  {link}\n",
                flush=True,
            )

        serve_http(settings, listener, tls, when_ready=announce, before_closing=crew.stop)


def _hand_out_codes(database: "Database", settings: ServerSettings, folder: Path) -> None:
    """Once for each, so that a restart undoes no revocation."""
    from pegwise.server.workers.enrolment import new_code

    for name in FIRST.keys() & roster(database).keys():
        with database.write() as session:
            if (row := own_row(session, name)) is not None:
                code = str(new_code(session, settings, row)).encode()
                try:
                    (folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
                    write_durably(folder / name / CODE_FILE, code, private=True)
                except OSError as error:
                    raise BadInput(f"{folder}: no join code can be kept here ({error.strerror}).") from error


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
