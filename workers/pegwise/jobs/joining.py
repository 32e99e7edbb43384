"""A worker that runs apart from the server: joining it, and leaving when it is no longer welcome."""

import logging
import ssl
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError

from pegwise.core.database import NETWORK_LIMITS, Database, cause_of, is_sqlite, shown
from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.pins import pin_of
from pegwise.core.settings import WorkerSettings, is_loopback
from pegwise.core.workers import JoinCode, Welcome
from pegwise.jobs.client import ServerAway, ServerClient
from pegwise.jobs.worker import Worker

RETRY_S = 1.0
STARTED = "The cell's worker has started."
REVOKED = "The server does not know this join code, or it was revoked. Get a new one, and add --join."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Applicant:
    folder: Path
    code: JoinCode
    database_host: str | None = None
    """HOST or HOST:PORT, where the server's own address of PostgreSQL does not hold on this machine."""

    def join(self) -> WorkerSettings:
        """Raises `ServerAway` where a later try may succeed, and `BadInput` where none will."""
        known: dict[str, Any] = {
            "folder": self.folder,
            "server_url": self.code.server_url,
            "token": self.code.token,
        }
        try:
            asking = WorkerSettings(name="", cell_id=None, queue_url="", certificate=self._pinned(), **known)
            with closing(ServerClient(asking)) as client:
                welcome = Welcome.model_validate_json(client.post("/join").content)
        except httpx.HTTPStatusError as error:
            raise self._refusal(error.response) from error
        except (httpx.HTTPError, OSError) as error:
            cause = str(error).rstrip(".")
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause = "its key is not the one in the join code, and no authority vouches for it"
            raise ServerAway(f"{self.code.server_url} cannot be reached: {cause}.") from error
        told = welcome.model_dump() | {"queue_url": self._from_here(welcome.queue_url)}
        return asking.model_copy(update=told | {"halt_reason": STARTED})

    def join_when_possible(self) -> WorkerSettings:
        said = ""
        while True:
            try:
                settings = self.join()
                check_queue(settings.queue_url)
                return settings
            except ServerAway as error:
                if said != str(error):
                    log.warning("%s Trying again.", said := str(error))
                time.sleep(RETRY_S)

    def stay(self, worker: Worker, settings: WorkerSettings) -> None:
        """Whenever the link fails, ask why. Returns only by raising."""
        while worker.link.failed.wait():
            worker.link.failed.clear()
            time.sleep(RETRY_S)
            try:
                now = self.join()
            except ServerAway:
                continue
            if now.queue_url != settings.queue_url:
                raise BadInput("The server has moved to another database. Start this worker again.")
            if now.certificate is not None:
                worker.client.trust(now.certificate)  # the server may have renewed it

    def _pinned(self) -> Path | None:
        """The server's certificate, if its key is the code's. Only its holder can then shake hands."""
        if self.code.pin is None:
            return None
        url, file = httpx.URL(self.code.server_url), self.folder / "server.pem"
        offered = ssl.get_server_certificate((url.host, url.port or 443), timeout=10).encode()
        if pin_of(offered) != self.code.pin:
            return None
        if not file.exists() or file.read_bytes() != offered:
            write_durably(file, offered)
        return file

    def _refusal(self, answer: httpx.Response) -> BadInput | ServerAway:
        if answer.status_code == 401:
            return BadInput(REVOKED)
        ours = answer.headers.get("content-type") == "application/json"
        detail = answer.json().get("detail") if ours else f"It answered with status {answer.status_code}."
        return (ServerAway if answer.is_server_error else BadInput)(f"{self.code.server_url}: {detail}")

    def _from_here(self, queue_url: str) -> str:
        url, server = make_url(queue_url), httpx.URL(self.code.server_url).host
        if is_sqlite(queue_url):
            if not Path(str(url.database)).is_file():
                raise BadInput("The server uses SQLite. Workers on other machines need it on PostgreSQL.")
            return queue_url
        if self.database_host is not None:
            given = httpx.URL(f"//{self.database_host}")
            url = url.set(host=given.host, port=given.port or url.port)
        elif url.host is None or (is_loopback(url.host) and not is_loopback(server)):
            url = url.set(host=server)
        limits = {key: str(value) for key, value in NETWORK_LIMITS.items()}
        return url.update_query_dict(limits).render_as_string(hide_password=False)


def check_queue(url: str) -> None:
    engine = Database(url).engine
    try:
        engine.connect().close()
    except DBAPIError as error:
        advice = "Check pg_hba.conf, or give --database-host."
        raise ServerAway(
            f"The queue at {shown(url)} cannot be reached ({cause_of(error)}). {advice}"
        ) from error
    finally:
        engine.dispose()
