"""A `pegwise virtual-ur` of one's own, on a loopback address of its own, for benchmarks and tests."""

import json
import secrets
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from pegwise.cell.interface import Verdict
from pegwise.core.errors import BadInput, PegwiseError
from pegwise.core.setup import Model, Setup
from pegwise.hardware.cell import RealCell
from pegwise.sim.virtual.switches import PANEL_PORT, Switches

_PICTURES_IN_FLIGHT_S = 0.2


class Rig:
    def __init__(self, model: Model = "cb3", scene: Path | None = None, skill: str = "seam") -> None:
        self.host = "127." + ".".join(str(1 + secrets.randbelow(250)) for _ in range(3))
        command = [sys.executable, "-m", "pegwise.cli.main", "virtual-ur", "--with-parent"]
        command += ["--host", self.host, "--model", model, "--skill", skill]
        self.process = subprocess.Popen(
            command + (["--scene", str(scene)] if scene else []), stdout=subprocess.PIPE
        )
        assert self.process.stdout is not None
        with self.process.stdout as output:
            if not (line := output.readline()):
                raise PegwiseError(f"The virtual controller ended with status {self.process.wait()}.")
        self.setup = Setup.model_validate_json(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, action: str, **body: object) -> Any:
        with closing(HTTPConnection(self.host, PANEL_PORT, timeout=30)) as panel:
            panel.request("POST", f"/{action}", json.dumps(body))
            response = panel.getresponse()
            answer = json.load(response)
        if response.status != 200:
            raise BadInput(answer["error"])
        return answer

    def clear(self) -> None:
        """Every switch off, and no hand on the tool."""
        self.ask("switches", **Switches().model_dump())
        self.ask("push")

    def present(self, *seed: int, seated: bool = False) -> None:
        self.ask("piece", seed=seed, seated=seated)
        time.sleep(_PICTURES_IN_FLIGHT_S)


class JudgedCell(RealCell):
    """The real drivers, with the simulator behind the virtual controller as the judge."""

    def __init__(self, rig: Rig, setup: Setup | None = None, **options: Any) -> None:
        super().__init__(setup or rig.setup, **options)
        self._rig = rig

    def begin_trial(self) -> None:
        self._rig.ask("trial")

    def verdict(self) -> Verdict:
        return Verdict(**self._rig.ask("state")["verdict"])
