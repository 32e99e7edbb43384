"""Where production goes on after an alarm."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pegwise.core.part_setup import PartSetup
from pegwise.core.tables import JobRow, PartSetupRow, TrialRow
from pegwise.server.production.store import production_of


def seated_by(session: Session, job: JobRow) -> int:
    return session.scalars(select(func.count(TrialRow.serial)).filter_by(job_id=job.id, claimed=True)).one()


def resumed(session: Session, job: JobRow, *, skip: bool) -> dict[str, Any]:
    """The request's `production`, from the piece that was not seated, or with `skip` from the next one.

    A tray that ran out is taken to have been replaced.
    """
    production = production_of(job)
    assert production is not None
    setup = PartSetup(**session.get_one(PartSetupRow, (job.cell_id, job.part_id)).setup)
    last = session.scalar(select(TrialRow).filter_by(job_id=job.id).order_by(TrialRow.serial.desc()).limit(1))
    done, slot = int(skip), production.first_slot
    if last is not None and last.evidence is not None:
        done += last.number - (not last.claimed)
        slot = 1 if last.failure == "no_peg" else last.evidence["slot"] + 1
    return production.model_dump(mode="json") | {
        "first_serial": production.serial(done),
        "first_hole": (production.first_hole - 1 + done) % len(setup.holes) + 1,
        "first_slot": slot if slot <= (setup.slots or 1) else 1,
    }
