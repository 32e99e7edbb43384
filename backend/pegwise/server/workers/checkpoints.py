"""The newest checkpoint of each running compute job, from which another worker can go on.

Only the job's present attempt may write, so a worker that was given up for lost cannot undo its successor.
"""

from pathlib import Path
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from pegwise.core.files import move_durably, write_durably
from pegwise.core.protocol import Sha256
from pegwise.core.tables import WorkerRow
from pegwise.core.workers import SUPERSEDED, Checkpoint
from pegwise.server.context import Server, Services, Worker
from pegwise.server.problems import Refusal
from pegwise.server.workers.hand_in import own_job

INDEX = "index.json"

router = APIRouter(prefix="/jobs/{job_id}/checkpoint")


def _folder(server: Services, job_id: UUID) -> Path:
    return server.artifacts.root / "checkpoints" / str(job_id)


def checkpoint_folders(server: Services) -> list[Path]:
    """Each is named by its job's id."""
    return list(server.artifacts.root.glob("checkpoints/*"))


@router.put("/{sha256}", status_code=204)
async def upload_checkpoint_file(
    server: Server, worker: Worker, request: Request, job_id: UUID, sha256: Sha256
) -> None:
    async with server.artifacts.receive(request, sha256) as upload:
        await run_in_threadpool(_keep, server, worker, job_id, upload, sha256)


def _keep(server: Services, worker: WorkerRow, job_id: UUID, upload: Path, sha256: str) -> None:
    with own_job(server, worker, job_id):
        _folder(server, job_id).mkdir(parents=True, exist_ok=True)
    move_durably(upload, _folder(server, job_id) / sha256)


@router.post("", status_code=204)
def set_checkpoint(server: Server, worker: Worker, job_id: UUID, checkpoint: Checkpoint) -> None:
    folder = _folder(server, job_id)
    with own_job(server, worker, job_id) as (_, job):
        if job.state != "running" or job.attempt != checkpoint.attempt:
            raise Refusal(SUPERSEDED, "This attempt at the job is over.")
        if not checkpoint.files or not all((folder / name).is_file() for name in checkpoint.files.values()):
            raise Refusal(409, "Upload the checkpoint's files first.")
        write_durably(folder / INDEX, checkpoint.model_dump_json().encode())
        for path in folder.iterdir():
            if path.name not in (INDEX, *checkpoint.files.values()):
                path.unlink()


@router.get("")
def get_checkpoint(server: Server, job_id: UUID) -> Checkpoint:
    index = _folder(server, job_id) / INDEX
    if not index.is_file():
        return Checkpoint(attempt=0, files={})
    return Checkpoint.model_validate_json(index.read_bytes())


@router.get("/{sha256}")
def download_checkpoint_file(server: Server, job_id: UUID, sha256: Sha256) -> FileResponse:
    if not (path := _folder(server, job_id) / sha256).is_file():
        raise Refusal(404, "The checkpoint has no such file.")
    return FileResponse(path)
