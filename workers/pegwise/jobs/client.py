"""A worker's way to the server. Workers never write the product's tables."""

import ssl
from pathlib import Path

import httpx

from pegwise.core.errors import PegwiseError
from pegwise.core.files import sha256_of
from pegwise.core.settings import WorkerSettings

# The server closes a connection after 5 idle seconds, and a request sent just then would be lost.
_LIMITS = httpx.Limits(keepalive_expiry=2)


class ServerClient:
    def __init__(self, settings: WorkerSettings) -> None:
        self.url = f"{settings.server_url}/api/worker"
        self.headers = {"Authorization": f"Bearer {settings.token}"}
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if settings.certificate is not None:
            # A worker beside the server dials an address that the certificate need not name,
            # so it trusts that certificate file and no public authority.
            self.tls.load_verify_locations(settings.certificate)
            self.tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            self.tls.check_hostname = False
        # No proxy from the environment may see the token.
        self._http = httpx.Client(
            base_url=self.url,
            headers=self.headers,
            verify=self.tls,
            trust_env=False,
            timeout=30,
            limits=_LIMITS,
        )

    def post(self, route: str, body: str = "") -> httpx.Response:
        return self._http.post(
            route, content=body, headers={"Content-Type": "application/json"}
        ).raise_for_status()

    def upload(self, path: Path, sha256: str) -> None:
        with path.open("rb") as file:
            self._http.put(f"/artifacts/{sha256}", content=file).raise_for_status()

    def download(self, sha256: str, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._http.stream("GET", f"/artifacts/{sha256}") as response, path.open("wb") as file:
                file.writelines(response.raise_for_status().iter_bytes())
        except httpx.HTTPError as error:
            raise PegwiseError(
                f"The server could not supply the {path.name} ({error!r}). Check its data folder."
            ) from error
        if sha256_of(path) != sha256:
            raise PegwiseError(f"The stored {path.name} is damaged. Restore the data folder from a backup.")
        return path


def is_final(error: httpx.HTTPError) -> bool:
    """The server has read the request and refused it, so sending it again is of no use."""
    return isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (
        403,
        404,
        409,
        413,
        422,
    )
