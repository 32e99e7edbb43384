"""Trials as CSV, streamed in constant memory."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.tables import CellRow, LightingRow, PartRow, RecipeRow, TrialRow
from pegwise.server.context import Server
from pegwise.server.names import attachment
from pegwise.server.results.filters import TrialFilter

BATCH = 1000
HEADER = (
    *("trial", "started_at", "source", "cell", "part", "lighting", "skill", "recipe", "purpose", "outcome"),
    *(
        "first_outcome",
        "counted",
        "claimed",
        "cycle_s",
        "peak_force_n",
        "depth_mm",
        "start_x_mm",
        "start_y_mm",
    ),
    *("trial_id", "job_id", "recipe_id", "piece_serial", "lot", "work_order", "attempt"),
)
# Where a formula could begin. In many countries a spreadsheet also splits a line at semicolons.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")

router = APIRouter(tags=["results"])


class Csv(StreamingResponse):
    media_type = "text/csv"


class ExportFilter(TrialFilter):
    simulated: bool = True


def as_text(name: str) -> str:
    """So that a spreadsheet shows a name, and does not run it."""
    return _FORMULA.sub(r"\1'", name)


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _stream(session: Session, wanted: ExportFilter) -> Iterator[bytes]:
    # Later trials may be of parts and recipes that the names below lack.
    before = (session.scalar(select(func.max(TrialRow.serial))) or 0) + 1
    tables: tuple[Any, ...] = (CellRow, PartRow, LightingRow)
    names = [{key: as_text(name) for key, name in session.execute(select(t.id, t.name))} for t in tables]
    cells, parts, lightings = names
    recipes = {
        key: (version, str(key)) for key, version in session.execute(select(RecipeRow.id, RecipeRow.version))
    }
    source = "simulated" if wanted.simulated else "real"

    def line(row: Any) -> tuple[object, ...]:
        serial, started, cell, part, lighting, skill, recipe, purpose, failure, first, claimed = row[:11]
        cycle_s, force_n, depth_mm, start_mm, trial_id, job_id, *labels, attempt = row[11:]
        outcome, counted = failure or "seated", purpose == "production" and failure != "stopped"
        figures = (cycle_s, force_n, depth_mm, *(start_mm or (None, None)))
        return (
            *(serial, started.astimezone().isoformat(timespec="seconds"), source, cells[cell], parts[part]),
            *(lightings[lighting], skill, recipes[recipe][0], purpose, outcome, first or outcome),
            *(int(counted), int(claimed), *("" if value is None else f"{value:.3f}" for value in figures)),
            *(trial_id, job_id, recipes[recipe][1], *(label and as_text(label) for label in labels), attempt),
        )

    t = TrialRow
    columns = select(t.serial, t.started_at, t.cell_id, t.part_id, t.lighting_id, t.skill, t.recipe_id)
    query = columns.add_columns(t.purpose, t.failure, t.first_outcome, t.claimed, t.cycle_s, t.peak_force_n)
    query = query.add_columns(t.depth_mm, t.start_offset_mm, t.id, t.job_id)
    query = query.add_columns(t.piece_serial, t.lot, t.work_order, t.attempt)
    query = wanted.narrow(session, query, before=before).order_by(t.serial)
    yield b"\xef\xbb\xbf" + _lines([HEADER])  # without the mark, Excel does not read UTF-8
    for batch in session.execute(query.execution_options(yield_per=BATCH)).partitions():
        yield _lines(map(line, batch))


def _session(server: Server) -> Iterator[Session]:
    """Open until the answer has been sent, or its reader has gone."""
    with server.database.read() as session:
        yield session


@router.get("/trials.csv", response_class=Csv)
def export_trials(
    session: Annotated[Session, Depends(_session)], wanted: Annotated[ExportFilter, Query()]
) -> Csv:
    """Oldest first, of simulated cells or of real ones."""
    part = None if wanted.part_id is None else session.get(PartRow, wanted.part_id)
    stem = f"{'simulated' if wanted.simulated else 'real'} trials{f' of {part.name}' if part else ''}"
    return Csv(_stream(session, wanted), headers=attachment(stem, "csv"))
