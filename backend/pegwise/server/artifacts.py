"""Photos, recipes, weights and recordings, each in a file named by its SHA-256."""

import hashlib
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from uuid import uuid4

import anyio
from fastapi import Request
from fastapi.responses import FileResponse

from pegwise.core.files import move_durably, sha256_of, write_durably
from pegwise.server.problems import Refusal

_BINARY = {"schema": {"type": "string", "format": "binary"}}
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _BINARY}}}


class ArtifactStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._incoming = root / "incoming"
        shutil.rmtree(self._incoming, ignore_errors=True)  # uploads that a crash cut short
        self._incoming.mkdir(parents=True)

    def path(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def existing(self, sha256: str) -> Path:
        path = self.path(sha256)
        if not path.is_file():
            raise Refusal(404, f"The file {sha256} is missing from the data folder.")
        return path

    def add(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self.path(sha256).parent.mkdir(exist_ok=True)
        write_durably(self.path(sha256), content)
        return sha256

    def keep(self, upload: Path, sha256: str) -> None:
        self.path(sha256).parent.mkdir(exist_ok=True)
        move_durably(upload, self.path(sha256))

    @asynccontextmanager
    async def receive(self, request: Request, sha256: str | None = None) -> AsyncIterator[Path]:
        """Stream a request's body to a file, which is removed afterwards unless it was kept."""
        upload = self._incoming / uuid4().hex
        try:
            async with await anyio.open_file(upload, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            if sha256 is not None and await anyio.to_thread.run_sync(sha256_of, upload) != sha256:
                raise Refusal(422, "The file does not match its hash.")
            yield upload
        finally:
            upload.unlink(missing_ok=True)
            request.state.after_upload(request.state.services)  # from `retention`

    def download(self, sha256: str, name: str) -> FileResponse:
        return FileResponse(self.existing(sha256), media_type="application/octet-stream", filename=name)
