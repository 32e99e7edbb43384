"""The server's own workers: one to compute, and one for each cell, but for those that run elsewhere."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from pegwise.cli.supervisor import Supervisor
from pegwise.core.jobs import SIMULATED_CELL
from pegwise.core.settings import OWN_TRAINER, WorkerSettings

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from pegwise.core.database import Database
    from pegwise.core.settings import DataFolder
    from pegwise.core.tables import WorkerRow

FIRST = {"sim-cell": SIMULATED_CELL, OWN_TRAINER: None}
"""By name, with their cells. The server is ready once those of them that it runs are."""
LOOK_S = 0.5
HALTED = "Pegwise has started."

log = logging.getLogger(__name__)


def roster(database: "Database") -> dict[str, tuple[str | None, bool]]:
    """The workers that are the server's to run, each with its cell and whether it has credentials.

    A cell that has no worker yet gets one.
    """
    from sqlalchemy import select

    from pegwise.core.tables import CellRow, CredentialRow, WorkerRow

    with database.read() as session:
        real = session.scalars(select(CellRow.id).where(CellRow.setup.is_not(None)))
        usual = FIRST | {f"{cell_id}-cell": cell_id for cell_id in real}
        known = set(session.scalars(select(WorkerRow.name)))
    if missing := usual.keys() - known:
        with database.write() as session:
            session.add_all(WorkerRow(name=name, cell_id=usual[name]) for name in missing)
    with database.read() as session:
        admitted = set(session.scalars(select(CredentialRow.worker_name).filter_by(kind="worker")))
        own = session.execute(select(WorkerRow.name, WorkerRow.cell_id).filter_by(local=True))
        return {name: (cell_id, name in admitted) for name, cell_id in own if cell_id or name in FIRST}


def own_row(session: "Session", name: str) -> "WorkerRow | None":
    from pegwise.core.tables import WorkerRow

    row = session.get_one(WorkerRow, name, with_for_update=True)
    return row if row.local else None


class Crew:
    def __init__(self, data: "DataFolder", *, hiring: bool, halted: bool) -> None:
        self._data, self._hiring, self._halt_reason = data, hiring, HALTED if halted else None
        self._spares = [Supervisor() for _ in FIRST if hiring]  # which import while the server does
        self._supervisors: dict[str, Supervisor] = {}
        self._stopping, self._changing = threading.Event(), threading.Lock()

    def start(self, database: "Database", server_url: str, certificate: Path | None) -> None:
        from sqlalchemy.exc import OperationalError

        from pegwise.server.auth.credentials import enrol_worker

        def hire(name: str, cell_id: str | None) -> None:
            with database.write() as session:
                if own_row(session, name) is None:  # an admin has just moved it
                    return
                token = enrol_worker(session, name, cell_id)
            settings = WorkerSettings(
                name=name,
                cell_id=cell_id,
                folder=self._data.worker(name),
                server_url=server_url,
                token=token,
                queue_url=self._data.database_url,
                certificate=certificate,
                halt_reason=self._halt_reason,
            )
            self._supervisors[name] = self._spares.pop() if self._spares else Supervisor()
            self._supervisors[name].start(settings)

        def adjust() -> None:
            wanted = roster(database)
            with self._changing:
                if self._stopping.is_set() or not self._hiring:
                    return
                for name in list(self._supervisors):
                    if name not in wanted or not wanted[name][1]:
                        self._supervisors.pop(name).stop()
                for name in wanted.keys() - self._supervisors.keys():
                    hire(name, wanted[name][0])
                while self._spares:
                    self._spares.pop().stop()

        def watch() -> None:
            while not self._stopping.wait(LOOK_S):
                try:
                    adjust()
                except OperationalError:
                    pass  # the server reports the outage
                except OSError as error:
                    log.warning("A worker could not be started yet: %s", error)

        adjust()
        threading.Thread(target=watch, name="crew", daemon=True).start()

    def stop(self) -> None:
        """All at once, so that no cell moves on while another winds down."""
        with self._changing:
            self._stopping.set()
        everyone = [*self._supervisors.values(), *self._spares]
        with ThreadPoolExecutor(len(everyone) + 1) as pool:
            list(pool.map(Supervisor.stop, everyone))
