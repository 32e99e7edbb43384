"""What a line asks of a cell, and the answers that it gets: over HTTP, OPC UA or a robot's registers."""

from typing import Literal

from pydantic import BaseModel, Field

from pegwise.core.results import Failure

Refused = Literal["not_ready", "wrong_part", "id_used", "bad_request"]
Outcome = Literal["seated", "interrupted", Failure]
"""`interrupted`: the job ended first, so only a look at the piece tells its state."""

RESULT_CODES: dict[Outcome | Refused, int] = {
    "seated": 1,
    "not_ready": 10,
    "wrong_part": 11,
    "id_used": 12,
    "bad_request": 13,
    "interrupted": 20,
    "not_found": 30,
    "blocked": 31,
    "overload": 32,
    "not_seated": 33,
    "no_peg": 34,
    "bad_grasp": 35,
    "occupied": 36,
    "slipped": 37,
    "wrong_force": 38,
    "no_match": 39,
}
"""PLC programs rely on these numbers. From 10 nothing moved, and from 30 the piece is rejected."""


class Answer(BaseModel):
    """A worker's, to a request."""

    ticket: int = Field(description="The request's number on the server")
    failure: Failure | None
    attempts: int
