"""What routes work with: the server's services, and who is calling."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path
from starlette.requests import HTTPConnection

from pegwise.core.database import Database
from pegwise.core.queue import JobQueue
from pegwise.core.settings import ServerSettings
from pegwise.core.tables import CredentialRow, UserRow, WorkerRow
from pegwise.server.artifacts import ArtifactStore
from pegwise.server.auth.admitted import Admitted
from pegwise.server.auth.throttle import Throttle
from pegwise.server.cells.hub import Hub
from pegwise.server.control.holders import Holders
from pegwise.server.workers.presence import Presence


@dataclass(frozen=True)
class Services:
    settings: ServerSettings
    database: Database
    queue: JobQueue
    artifacts: ArtifactStore
    hub: Hub
    holders: Holders = field(default_factory=Holders)
    throttle: Throttle = field(default_factory=Throttle)
    admitted: Admitted = field(default_factory=Admitted)
    workers: defaultdict[str, Presence] = field(default_factory=lambda: defaultdict(Presence))

    @property
    def ready(self) -> bool:
        return self.hub.seen_workers.issuperset(self.settings.awaited_workers)


async def _services(connection: HTTPConnection) -> Services:
    services: Services = connection.state.services
    return services


async def _credential(connection: HTTPConnection) -> CredentialRow:
    credential: CredentialRow = connection.state.credential
    return credential


Server = Annotated[Services, Depends(_services)]
Credential = Annotated[CredentialRow, Depends(_credential)]


async def _user(credential: Credential) -> UserRow:
    assert credential.user is not None  # the gate lets only users through to their routes
    return credential.user


async def _worker(credential: Credential) -> WorkerRow:
    assert credential.worker is not None
    return credential.worker


Caller = Annotated[UserRow, Depends(_user)]
Worker = Annotated[WorkerRow, Depends(_worker)]
PathId = Annotated[int, Path(ge=1, lt=2**31)]
