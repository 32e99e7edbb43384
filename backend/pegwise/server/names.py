"""What parts and lightings share: a name that is theirs alone, and a lock once results rest on them."""

import unicodedata
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator
from sqlalchemy import select, union
from sqlalchemy.orm import Session

from pegwise.core import scene
from pegwise.core.jobs import ACTIVE
from pegwise.core.tables import DemonstrationRow, JobRow, LightingRow, PartRow, RecipeRow
from pegwise.server.problems import Refusal

MAX_STEM_BYTES = 200
_NOT_IN_FILE_NAMES = {ord(sign): ord(sign) + 0xFEE0 for sign in '/\\<>:"|?*'}  # to their full-width twins


def attachment(stem: str, suffix: str) -> dict[str, str]:
    """The header of a download whose name holds a user's text, in a form that any file system takes."""
    safe = "".join(c for c in stem.translate(_NOT_IN_FILE_NAMES) if unicodedata.category(c) != "Cf")
    name = f"{safe.encode()[:MAX_STEM_BYTES].decode(errors='ignore')}.{suffix}"
    return {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or Unicode form look like one name, and count as one."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())


def _readable(name: str) -> str:
    if not name_key(name) or any(unicodedata.category(c) == "Cc" for c in name):
        raise ValueError("Should be one line of visible text")
    return name


Name = Annotated[scene.Name, AfterValidator(_readable)]


def _noun(row: PartRow | LightingRow) -> str:
    return "part" if isinstance(row, PartRow) else "lighting"


def set_name(session: Session, row: PartRow | LightingRow, name: str) -> None:
    taken = session.execute(select(type(row).id, type(row).name).filter_by(name_key=name_key(name))).first()
    if taken is not None and taken.id != row.id:
        raise Refusal(
            409, f'There is already a {_noun(row)} named "{taken.name}". Pick another name.', "name"
        )
    row.name, row.name_key = name, name_key(name)


def locked_ids(session: Session, column: str) -> set[int]:
    """The parts or lightings that a recipe, a demonstration or an unfinished job rests on."""
    busy = select(getattr(JobRow, column)).where(JobRow.state.in_(ACTIVE))
    stored = (
        select(getattr(table, column)) for table in (RecipeRow, DemonstrationRow)
    )  # a trial has a recipe
    return set(session.scalars(union(*stored, busy)))


def require_unlocked(session: Session, row: PartRow | LightingRow) -> None:
    noun = _noun(row)
    if row.id in locked_ids(session, f"{noun}_id"):
        raise Refusal(409, f'"{row.name}" has results or a job under way, so it stays. Add a new {noun}.')
