"""A worker's way to the server. Workers never write the product's tables."""

import ssl
from pathlib import Path
from uuid import uuid4

import httpx

from pegwise.core.errors import PegwiseError
from pegwise.core.files import sha256_of, write_durably
from pegwise.core.settings import WorkerSettings
from pegwise.core.workers import INSTANCE_HEADER, RELEASE_HEADER, SUPERSEDED, release

ARTIFACTS = "/artifacts"


class ServerAway(PegwiseError):
    """The server could not be reached, or could not answer."""


def _instance(folder: Path) -> str:
    """Names the folder, which one process at a time can have."""
    file = folder / "instance"
    if not file.exists():
        write_durably(file, uuid4().hex.encode())
    return file.read_text()


# The server closes a connection after 5 idle seconds, and a request sent just then would be lost.
_LIMITS = httpx.Limits(keepalive_expiry=2)


class ServerClient:
    def __init__(self, settings: WorkerSettings) -> None:
        self.url = f"{settings.server_url}/api/worker"
        self.headers = {
            "Authorization": f"Bearer {settings.token}",
            RELEASE_HEADER: release(),
            INSTANCE_HEADER: _instance(settings.folder),
        }
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if settings.certificate is not None:
            self.trust(settings.certificate)
        elif self.url.startswith("https"):
            self.tls.load_default_certs()
        # No proxy from the environment may see the token.
        self._http = httpx.Client(
            base_url=self.url,
            headers=self.headers,
            verify=self.tls,
            trust_env=False,
            timeout=30,
            limits=_LIMITS,
        )

    def trust(self, certificate: Path) -> None:
        """The server's own, which need not name the address that is dialled."""
        self.tls.load_verify_locations(certificate)
        self.tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self.tls.check_hostname = False

    def close(self) -> None:
        self._http.close()

    def get(self, route: str) -> httpx.Response:
        return self._http.get(route).raise_for_status()

    def post(self, route: str, body: str = "") -> httpx.Response:
        return self._http.post(
            route, content=body, headers={"Content-Type": "application/json"}
        ).raise_for_status()

    def upload(self, path: Path, sha256: str, shelf: str = ARTIFACTS) -> None:
        with path.open("rb") as file:
            self._http.put(f"{shelf}/{sha256}", content=file).raise_for_status()

    def download(self, sha256: str, path: Path, shelf: str = ARTIFACTS) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._http.stream("GET", f"{shelf}/{sha256}") as response, path.open("wb") as file:
                file.writelines(response.raise_for_status().iter_bytes())
        except httpx.HTTPError as error:
            if not is_final(error):
                raise ServerAway(f"The server went away while it sent the {path.name}.") from error
            raise PegwiseError(
                f"The server could not supply the {path.name} ({error!r}). Check its data folder."
            ) from error
        if sha256_of(path) != sha256:
            raise PegwiseError(f"The stored {path.name} is damaged. Restore the data folder from a backup.")
        return path


def status_of(error: Exception) -> int | None:
    return error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None


def is_final(error: httpx.HTTPError) -> bool:
    """The server has read the request and refused it, so sending it again is of no use."""
    return status_of(error) in (403, 404, 409, SUPERSEDED, 413, 422)
