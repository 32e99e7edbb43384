"""Parts from CAD files, and their rehearsals. The geometry is all done by workers."""

import hashlib
import json
from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from pegwise.core.cad import HOLE_FILE, PEG_FILE, REPORT_FILE, ImportReport, PartCad
from pegwise.core.files import sha256_of
from pegwise.core.jobs import ImportRequest, RehearseRequest
from pegwise.core.protocol import Assignment
from pegwise.core.rehearsal import MOST_LIGHTINGS, REHEARSAL_FILE, Rehearsal
from pegwise.core.scene import LightingSpec, PartSpec, Scene
from pegwise.core.tables import JobFileRow, JobRow, LightingRow, PartRow
from pegwise.server.artifacts import FILE_BODY
from pegwise.server.auth.roles import needs
from pegwise.server.context import PathId, Server, Services
from pegwise.server.problems import Refusal, find

router = APIRouter(tags=["parts"])


class CadUpload(BaseModel):
    id: str
    size: int = Field(description="Bytes")


class RehearsalNow(Rehearsal):
    outdated: bool = Field(description="The part has been changed or deleted since")


@router.post("/cad-files", status_code=201, openapi_extra=FILE_BODY | needs("operator"))
async def upload_cad_file(server: Server, request: Request) -> CadUpload:
    """The body is an STL, OBJ or STEP file. An `import` job reads it."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Refusal(415, "Send the CAD file itself as the body, not a form (curl: --data-binary @FILE).")
    async with server.artifacts.receive(request) as upload:
        if not (size := upload.stat().st_size):
            raise Refusal(422, "The file is empty.")
        sha256 = await run_in_threadpool(sha256_of, upload)
        await run_in_threadpool(server.artifacts.keep, upload, sha256)
    return CadUpload(id=sha256, size=size)


def _made(server: Services, session: Session, job_id: UUID, name: str) -> bytes:
    row = session.get(JobFileRow, (job_id, name))
    if row is None:
        raise Refusal(404, f"Job {job_id} has made no {name}.")
    return server.artifacts.existing(row.sha256).read_bytes()


@router.get("/jobs/{job_id}/import")
def get_import_report(server: Server, job_id: UUID) -> ImportReport:
    """There is one after a refusal too, unless a file could not be read."""
    with server.database.read() as session:
        return ImportReport.model_validate_json(_made(server, session, job_id, REPORT_FILE))


@router.get("/jobs/{job_id}/rehearsal")
def get_rehearsal(server: Server, job_id: UUID) -> RehearsalNow:
    with server.database.read() as session:
        found = Rehearsal.model_validate_json(_made(server, session, job_id, REHEARSAL_FILE))
        part = session.scalar(select(PartRow).join(JobRow).where(JobRow.id == job_id))
        return RehearsalNow(**dict(found), outdated=part is None or _subject(part) != found.subject)


@router.get("/parts/{part_id}/meshes/{which}", response_class=FileResponse)
def download_part_mesh(server: Server, part_id: PathId, which: Literal["peg", "hole"]) -> FileResponse:
    """Binary STL in millimetres, assembled, with the hole's mouth at the origin and the push along -z."""
    with server.database.read() as session:
        cad = find(session, PartRow, part_id, "part").cad
    if cad is None:
        raise Refusal(404, "This part was not imported from CAD files.")
    return server.artifacts.download(cad[which], f"{which}.stl")


def imported_by(server: Services, session: Session, job_id: UUID) -> PartCad:
    job = session.scalar(select(JobRow).filter_by(id=job_id, kind="import", state="succeeded"))
    if job is None:
        raise Refusal(422, "The meshes must come from an import job that succeeded.", "import_job_id")
    files = {file.name: file.sha256 for file in job.files}
    figures = ImportReport.model_validate_json(_made(server, session, job_id, REPORT_FILE)).figures
    assert figures is not None
    sources = [file.name for file in ImportRequest.model_validate(job.request).files]
    return PartCad(peg=files[PEG_FILE], hole=files[HOLE_FILE], sources=sources, figures=figures)


def prepare_import(server: Services, request: ImportRequest, job: JobRow) -> None:
    for file in request.files:
        if not server.artifacts.path(file.id).is_file():
            raise Refusal(422, f"{file.name} is not on the server. Upload it first.", "files")
    job.skill, job.title = "seam", f"Import {' and '.join(file.name for file in request.files)}"


def _lightings(session: Session, request: RehearseRequest) -> list[LightingRow]:
    query = select(LightingRow).order_by(LightingRow.id).limit(MOST_LIGHTINGS)
    if request.lighting_ids is not None:
        query = query.where(LightingRow.id.in_(request.lighting_ids))
    return list(session.scalars(query))


def prepare_rehearsal(session: Session, request: RehearseRequest, job: JobRow) -> None:
    part = find(session, PartRow, request.part_id, "part")
    for lighting_id in request.lighting_ids or ():
        find(session, LightingRow, lighting_id, "lighting")
    if not _lightings(session, request):
        raise Refusal(409, "There is no lighting to rehearse under. Add one first.")
    job.skill, job.part_id, job.title = "seam", part.id, f"Rehearse {part.name}"


def _subject(part: PartRow) -> str:
    return hashlib.sha256(
        json.dumps([part.spec, part.photo_id, part.cad], sort_keys=True).encode()
    ).hexdigest()


def assign_rehearsal(session: Session, request: RehearseRequest, assignment: Assignment) -> Assignment:
    part = session.get_one(PartRow, request.part_id)
    assignment.scene, assignment.subject = Scene(name=part.name, part=PartSpec(**part.spec)), _subject(part)
    assignment.photo, assignment.cad = part.photo_id, cad_of(part)
    assignment.lightings = [LightingSpec(name=row.name, **row.spec) for row in _lightings(session, request)]
    return assignment


def cad_of(part: PartRow) -> PartCad | None:
    return None if part.cad is None else PartCad.model_validate(part.cad)
