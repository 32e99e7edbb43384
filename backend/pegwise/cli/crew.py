"""The server's own workers: one to compute, and one for each cell, also a cell that is added later."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pegwise.cli.supervisor import Supervisor
from pegwise.core.jobs import SIMULATED_CELL
from pegwise.core.settings import DataFolder, WorkerSettings

AWAITED = {"sim-cell": SIMULATED_CELL, "compute": None}
"""By name, with their cells. The server is ready once these are."""
LOOK_S = 0.5

log = logging.getLogger(__name__)


class Crew:
    def __init__(self, data: DataFolder) -> None:
        self._data = data
        self._supervisors = {name: Supervisor() for name in AWAITED}
        self._stopping, self._hiring = threading.Event(), threading.Lock()

    def start(self, server_url: str, certificate: Path | None) -> None:
        from sqlalchemy import select
        from sqlalchemy.exc import OperationalError

        from pegwise.core.database import Database
        from pegwise.core.tables import CellRow
        from pegwise.server.auth.credentials import enrol_worker

        database = Database(self._data.database_url)

        def hire(name: str, cell_id: str | None) -> None:
            with database.write() as session:
                token = enrol_worker(session, name, cell_id)
            if name not in self._supervisors:
                self._supervisors[name] = Supervisor()
            settings = WorkerSettings(
                name=name,
                cell_id=cell_id,
                folder=self._data.worker(name),
                server_url=server_url,
                token=token,
                queue_url=self._data.database_url,
                certificate=certificate,
            )
            self._supervisors[name].start(settings)

        def hire_for_real_cells() -> None:
            with database.read() as session:
                real = session.scalars(select(CellRow.id).where(CellRow.setup.is_not(None))).all()
            for cell_id in real:
                with self._hiring:
                    if f"{cell_id}-cell" not in self._supervisors and not self._stopping.is_set():
                        hire(f"{cell_id}-cell", cell_id)

        def watch() -> None:
            while not self._stopping.wait(LOOK_S):
                try:
                    hire_for_real_cells()
                except (OperationalError, OSError) as error:
                    log.warning("A real cell's worker could not be started yet: %s", error)
            database.engine.dispose()

        for name, cell_id in AWAITED.items():
            hire(name, cell_id)
        threading.Thread(target=watch, name="crew", daemon=True).start()

    def stop(self) -> None:
        """All at once, so that no cell moves on while another winds down."""
        with self._hiring:
            self._stopping.set()
        with ThreadPoolExecutor(len(self._supervisors)) as pool:
            list(pool.map(Supervisor.stop, self._supervisors.values()))
