"""Where an installation keeps its data, and how its server and workers are reached."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
OWN_TRAINER = "compute"
MIN_FREE_BYTES = 500_000_000
"""With less disk than this no job or trial starts, so that the one under way can still be stored."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "pegwise.db"

    @property
    def database_address(self) -> Path:
        """Holds the URL of the installation's PostgreSQL database. Without it, the database is SQLite."""
        return self.root / "database-url"

    @property
    def database_url(self) -> str:
        if self.database_address.exists():
            return self.database_address.read_text().strip()
        return f"sqlite:///{quote(str(self.database))}"

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    def stored_files(self) -> list[Path]:
        return sorted(self.artifacts.glob("??/[0-9a-f]*"))

    @property
    def keeping_lock(self) -> Path:
        """A backup holds it, and no stored file is dropped meanwhile."""
        return self.root / "keeping.lock"

    @property
    def has_database(self) -> bool:
        return self.database.is_file() or self.database_address.is_file()

    @property
    def address(self) -> Path:
        """Holds the URL under which the console was last served."""
        return self.root / "address"

    @property
    def tls(self) -> Path:
        return self.root / "tls"

    def worker(self, name: str) -> Path:
        return self.root / "workers" / name


@dataclass(frozen=True)
class ServerSettings:
    data: DataFolder
    port: int = 8000
    tls: bool = False
    names: tuple[str, ...] = LOOPBACK_NAMES
    """Host names that requests may carry. Links use the first."""
    awaited_workers: tuple[str, ...] = ()
    """The server is not ready until each of these has connected."""
    own_workers: bool = True
    pin: str | None = None
    """The SHA-256 of its TLS public key, for join codes."""
    lost_after_s: float = 30.0

    def url(self, name: str | None = None) -> str:
        host = name or self.names[0]
        return f"{'https' if self.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"


class WorkerSettings(BaseModel):
    name: str
    cell_id: str | None  # None for a compute worker
    folder: Path
    server_url: str
    token: str
    queue_url: str
    certificate: Path | None = None  # the one to trust; without it, the machine's authorities
    halt_reason: str | None = None  # with which its cell starts halted
    niceness: int = 15  # of a compute worker, which may share its machine with a cell
