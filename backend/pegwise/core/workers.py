"""How a worker joins a server, and what it says of itself."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple, Self
from uuid import UUID

from pydantic import BaseModel, Field

from pegwise.core.errors import BadInput
from pegwise.core.protocol import Assignment, Command, FileName, JobEnd, NewTrial, Sha256
from pegwise.core.settings import is_loopback

RELEASE_HEADER, INSTANCE_HEADER = "Pegwise-Release", "Pegwise-Instance"
OTHER_RELEASE, SUPERSEDED = 426, 410
"""HTTP statuses. The second means that the job has passed to another worker."""
_CODE = re.compile(
    r"(?P<url>(?P<scheme>https?)://(?:\[(?P<v6>[0-9a-f:]+)]|(?P<name>[\w.-]+))(?::\d{1,5})?)/?"
    r"#(?P<token>[\w-]{43})(?:\.(?P<pin>[0-9a-f]{64}))?",
    re.ASCII,
)


@cache
def release() -> str:
    """The version, and a digest of the messages, in which two checkouts of one version may differ."""
    messages = [model.model_json_schema() for model in (Assignment, Command, JobEnd, NewTrial, WorkerHealth)]
    return f"{version('pegwise')}+{hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:6]}"


class JoinCode(NamedTuple):
    """All that a worker needs to join: where the server is, how to know it, and the worker's own secret."""

    server_url: str
    token: str
    pin: str | None
    """The SHA-256 of the server's public key, under TLS."""

    def __str__(self) -> str:
        return f"{self.server_url}#{self.token}{f'.{self.pin}' if self.pin else ''}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """A code that a mail or a terminal has wrapped or quoted is still read."""
        found = _CODE.fullmatch("".join(text.split()).strip("\ufeff\"'<>"))
        if found is None or (found["scheme"] == "https") != (found["pin"] is not None):
            raise BadInput("This is not a whole join code. Copy it again from the Workers page.")
        if found["scheme"] == "http" and not is_loopback(found["v6"] or found["name"]):
            raise BadInput("A worker on another machine needs TLS. Start the server with --tls.")
        return cls(found["url"], found["token"], found["pin"])


class Welcome(BaseModel):
    name: str
    cell_id: str | None
    queue_url: str = Field(description="With the worker's own login, on PostgreSQL")


class WorkerHealth(BaseModel):
    """A worker sends this over its socket every second."""

    stream: Literal["health"] = "health"
    host: str
    devices: list[str]
    job_id: UUID | None = Field(description="The one that it has taken from the queue")
    outbox: int = Field(description="Results that the server has not acknowledged yet")
    refused: int = Field(description="Results that the server did not take")
    free_disk_gb: float
    load: float = Field(description="Runnable processes for each core, over a minute")
    wall_s: float = Field(description="Its Unix time")


class Checkpoint(BaseModel):
    attempt: int
    files: dict[FileName, Sha256]
