"""Every refusal has one shape: a sentence for a person, and the fields at fault."""

import errno
import logging
import time
from functools import lru_cache
from typing import Any, TypeVar, get_args

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import DataError, OperationalError
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from pegwise.core.database import cause_of
from pegwise.core.errors import BadInput
from pegwise.core.jobs import JobKind

Row = TypeVar("Row")
MAX_FIELDS_NAMED = 10


class Problem(BaseModel):
    detail: str = Field(description="The cause, and what to do")
    fields: dict[str, str] = Field(default={}, description="Messages by dotted path, such as spec.size_mm")


class Refusal(HTTPException):
    def __init__(self, status: int, detail: str, field: str | None = None) -> None:
        super().__init__(status, detail)
        self.fields = {field: detail} if field else {}


def problem(status: int, detail: str, fields: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse(Problem(detail=detail, fields=fields or {}).model_dump(), status)


def find(session: Session, table: type[Row], key: object, noun: str) -> Row:
    row = session.get(table, key)
    if row is None:
        raise Refusal(404, f"There is no {noun} {key}.")
    return row


def _explain(error: dict[str, Any]) -> tuple[str, str]:
    if error["type"] == "json_invalid":
        return "body", "Should be valid JSON"
    place = list(error["loc"][1:])
    if place and place[0] in get_args(JobKind):  # a union's tag is not a field
        place.pop(0)
    path = ".".join(map(str, place)) or "body"
    message: str = error["msg"]
    if error["type"] == "extra_forbidden":
        message = "Not a known key"
    elif error["type"] == "model_attributes_type" and path == "body":
        message = "Should be a JSON object, sent with Content-Type: application/json"
    elif error["type"] == "string_too_short":
        message = "Should not be empty"
    elif error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"].startswith("^#"):
        message = "Should be a colour such as #ebebeb"
    elif error["type"].startswith("union_tag"):
        path, message = "kind", f"Should be one of {', '.join(get_args(JobKind))}"
    message = message.removeprefix("Value error, ").replace("Input should", "Should")
    return path[:200].encode(errors="replace").decode(), message


@lru_cache(8)
def _warn_once(text: str, minute: float) -> None:
    """Every worker and browser keeps asking through an outage."""
    logging.getLogger(__name__).warning("%s", text)


def outage(error: OperationalError) -> Refusal:
    _warn_once(f"The database failed: {cause_of(error)}", time.monotonic() // 60)
    return Refusal(503, "The server cannot use its database. Check that it runs and has free disk.")


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(OperationalError)
    async def no_database(request: Request, error: OperationalError) -> JSONResponse:
        return await refused(request, outage(error))

    @app.exception_handler(OSError)
    async def no_room(_: Request, error: OSError) -> JSONResponse:
        if error.errno != errno.ENOSPC:
            raise error
        _warn_once("The data folder's disk is full.", time.monotonic() // 60)
        return problem(507, "The data folder's disk is full. Free some space.")

    @app.exception_handler(ClientDisconnect)
    async def cut_off(*_: object) -> JSONResponse:
        return problem(400, "The upload was cut short.")

    @app.exception_handler(DataError)
    async def unstorable(*_: object) -> JSONResponse:
        return problem(422, "The database cannot hold a value in this request, such as a NUL character.")

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        fields = dict(map(_explain, error.errors()[:MAX_FIELDS_NAMED]))
        return problem(422, " ".join(f"{path}: {message}." for path, message in fields.items()), fields)

    @app.exception_handler(BadInput)
    async def bad_input(_: Request, error: BadInput) -> JSONResponse:
        return problem(422, str(error))

    @app.exception_handler(AnyHTTPException)
    async def refused(_: Request, error: AnyHTTPException) -> JSONResponse:
        response = problem(error.status_code, error.detail, getattr(error, "fields", None))
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def broken(_: Request, error: Exception) -> JSONResponse:
        return problem(500, "The server met an error. Its terminal shows the cause.")
