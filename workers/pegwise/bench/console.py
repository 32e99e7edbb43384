"""A whole Pegwise, started with `pegwise serve` and driven through its API as a user's script would."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import httpx
from websockets.sync.client import ClientConnection, connect

from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import ACTIVE

PEGWISE = (sys.executable, "-P", "-m", "pegwise.cli.main")
POLL_S = 0.1


class Api:
    def __init__(self, output: Iterable[str]) -> None:
        """Signs in by the link among the lines that `pegwise serve` prints."""
        links = (re.search(r"(http://\S+)/api/sign-in\S+", line) for line in output)
        link = next(filter(None, links), None)
        if link is None:
            raise PegwiseError("`pegwise serve` ended before it was ready.")
        self.url = link[1]
        self.http = httpx.Client(base_url=f"{self.url}/api", trust_env=False, timeout=30)
        self.http.get(link[0])
        self.http.headers["Authorization"] = f"Bearer {self.post('/tokens', name='benchmark')['secret']}"

    def get(self, route: str, **query: Any) -> Any:
        return _answer(self.http.get(route, params=query))

    def post(self, route: str, **body: Any) -> Any:
        return _answer(self.http.post(route, json=body or None))

    def wait(
        self, job: dict[str, Any], until: Callable[[Any], bool] = lambda _: False, limit_s: float = 600
    ) -> Any:
        """The job, once it has ended or `until` holds for it."""
        deadline = time.monotonic() + limit_s
        while (job := self.get(f"/jobs/{job['id']}"))["state"] in ACTIVE and not until(job):
            if time.monotonic() > deadline:
                raise PegwiseError(f"{job['title']} is still at '{job['stage']}' after {limit_s:.0f} s.")
            time.sleep(POLL_S)
        return job

    def watch(self, cell_id: str) -> ClientConnection:
        return self._connect(f"/cells/{cell_id}/live")

    def jog(self, cell_id: str) -> ClientConnection:
        return self._connect(f"/cells/{cell_id}/jog")

    def _connect(self, route: str) -> ClientConnection:
        url = f"{self.url.replace('http', 'ws', 1)}/api{route}"
        headers = {"Authorization": self.http.headers["Authorization"]}
        return connect(url, additional_headers=headers, compression=None, proxy=None, legacy=True)


class Console(Api):
    def __init__(self, data: Path, port: int = 0, options: Sequence[str] = ()) -> None:
        self.data = data
        command = [*PEGWISE, "serve", "--data", str(data), "--port", str(port), *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            super().__init__(self.process.stdout or ())
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()


def _answer(response: httpx.Response) -> Any:
    if response.is_error:
        raise PegwiseError(response.json()["detail"])
    return response.json()
