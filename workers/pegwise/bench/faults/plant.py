"""A backend, its database, two cells and two trainers, with disks and links of their own."""

import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx

from pegwise.bench.console import PEGWISE, Api
from pegwise.bench.faults.relay import Relay
from pegwise.bench.faults.volume import Volume
from pegwise.bench.postgres import Postgres, free_port
from pegwise.bench.standin import CUBE, StandIn
from pegwise.core.errors import PegwiseError
from pegwise.core.logs import FORMAT_VARIABLE

LOST_AFTER_S = 6
CELLS = {"sim-cell": "sim", "sim-2": "sim-2"}
"""By the names of their workers."""
TRAINERS = ("compute", "gpu-2")
PATIENCE_S = 300.0

Found = TypeVar("Found")


def await_(find: Callable[[], Found | None], what: str) -> Found:
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        with suppress(httpx.HTTPError, PegwiseError):
            if found := find():
                return found
        time.sleep(0.1)
    raise PegwiseError(f"Waited {PATIENCE_S:.0f} s in vain for {what}.")


class Machine:
    """One `pegwise` command. Its log is not on its own disk, so it stays whole when that is full."""

    def __init__(self, stack: ExitStack, root: Path, name: str, *, volumes: bool) -> None:
        self.name, self.folder, self.log = name, root / name, root / f"{name}.log"
        self.folder.mkdir()
        self.volume = stack.enter_context(closing(Volume(self.folder))) if volumes else None
        self.relays: list[Relay] = []
        self.faulted = threading.Lock()
        self.arguments: Sequence[object] = ()
        self.process: subprocess.Popen[bytes] | None = None
        self._events: list[dict[str, Any]] = []
        self._read_to, self._reading = 0, threading.Lock()

    @property
    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process and self.alive else None

    def start(self) -> None:
        command = [*PEGWISE, *map(str, self.arguments), "--data", str(self.folder)]
        env = {key: value for key, value in os.environ.items() if not key.startswith("PEGWISE_")}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=env | {FORMAT_VARIABLE: "json"}, process_group=0
            )

    def kill(self) -> None:
        """The command alone. What it started must end by itself."""
        if self.process is not None:
            self.process.send_signal(signal.SIGKILL)
            self.process.wait()

    def events(self, *names: str) -> list[dict[str, Any]]:
        with self._reading, self.log.open("rb") as log:
            log.seek(self._read_to)
            for line in log:
                if line.endswith(b"\n"):
                    self._read_to += len(line)
                    with suppress(ValueError):
                        self._events.append(json.loads(line))
            return [event for event in self._events if event["message"] in names]


class DatabaseMachine(Machine):
    def __init__(self, stack: ExitStack, root: Path, *, volumes: bool) -> None:
        super().__init__(stack, root, "database", volumes=volumes)
        self.postgres = stack.enter_context(closing(Postgres(self.folder)))
        self.process = self.postgres.process

    def start(self) -> None:
        self.postgres.start()
        self.process = self.postgres.process

    def kill(self) -> None:
        self.postgres.kill()


class Plant:
    def __init__(self, stack: ExitStack, root: Path, *, postgres: bool, volumes: bool) -> None:
        root.chmod(0o711)  # PostgreSQL may run as another user
        port = free_port()
        self.database = DatabaseMachine(stack, root, volumes=volumes) if postgres else None
        self.backend = Machine(stack, root, "backend", volumes=volumes)
        self.cells = [Machine(stack, root, name, volumes=volumes) for name in CELLS]
        self.trainers = [Machine(stack, root, name, volumes=volumes) for name in TRAINERS]
        for machine in (self.backend, *self.cells, *self.trainers):
            stack.callback(machine.kill)
        self.backend.arguments = ["serve", "--no-workers", "--port", port, "--lost-after", LOST_AFTER_S]
        if self.database is not None:
            self.backend.arguments += ["--database", self.database.postgres.new_database()]
        self.backend.start()
        self.api = await_(lambda: Api(self.backend.log.read_text().splitlines()), "the backend")
        stack.callback(self.api.http.close)
        self.place = {"part_id": self.api.post("/parts", name="Cube", spec=CUBE)["id"], "lighting_id": 1}
        self.made_up: set[str] = set()
        """The jobs that gave the cells their first recipes."""
        known = {worker["name"] for worker in self.api.get("/workers")}
        for machine in (*self.cells, *self.trainers):
            new = {"name": machine.name, "kind": "simulated" if machine.name in CELLS else "trainer"}
            route, body = (
                (f"/workers/{machine.name}/code", {}) if machine.name in known else ("/workers", new)
            )
            ports = [port] if self.database is None else [port, self.database.postgres.port]
            machine.relays = [stack.enter_context(closing(Relay(each))) for each in ports]
            code = self.api.post(route, **body)["code"]
            if machine.name in CELLS:
                with closing(StandIn(self.api, CELLS[machine.name], code)) as stand_in:
                    stand_in.give_recipe(self.place)
                    self.made_up.add(stand_in.job_id)
            file = root / f"{machine.name}.code"
            file.write_text(code.replace(f":{port}#", f":{machine.relays[0].port}#"))
            machine.arguments = ["worker", "--code-file", file, "--nice", 0]
            if self.database is not None:
                machine.arguments += ["--database-host", f"127.0.0.1:{machine.relays[1].port}"]
            machine.start()

    @property
    def machines(self) -> list[Machine]:
        return [*filter(None, [self.database]), self.backend, *self.cells, *self.trainers]

    def restart_the_dead(self) -> None:
        """As a service manager would."""
        for machine in self.machines:
            if not machine.alive and machine.faulted.acquire(blocking=False):
                try:
                    machine.start()
                finally:
                    machine.faulted.release()

    def everything(self, route: str) -> Iterator[dict[str, Any]]:
        page = self.api.get(route, limit=500)
        yield from page["items"]
        while page["next"] is not None:
            page = self.api.get(route, limit=500, before=page["next"])
            yield from page["items"]
