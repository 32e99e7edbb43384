"""Where a part stands on its way to running with the touch skill, and what may be done next."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from pegwise.core.jobs import ACTIVE, SIMULATED_CELL, USUAL_ARMS, RowId
from pegwise.core.sensors import Arms
from pegwise.core.tables import CellRow, JobRow, LightingRow, PartRow
from pegwise.server.cells.state import Action, describe_cell, unless
from pegwise.server.context import Server
from pegwise.server.demonstrations import kept_demonstrations, unfit_for_training
from pegwise.server.jobs.schemas import Job, show_job
from pegwise.server.problems import Refusal, find
from pegwise.server.recipes import recipe_in_use

WANTED_DEMONSTRATIONS = 20

router = APIRouter(tags=["guide"])


class Step(BaseModel):
    done: bool
    job: Job | None = Field(description="The newest for this step")
    action: Action


class Guide(BaseModel):
    arms: Arms = Field(description="As asked, or else as in the newest job")
    kept: int = Field(description="Demonstrations")
    wanted: int
    trained: Job | None = Field(description="The newest train job that succeeded for these arms")
    lineup: Step
    demonstrate: Step
    train: Step
    prove: Step
    run: Step


def _newest(session: Session, arms: int | None, **filters: object) -> Job | None:
    query = select(JobRow).filter_by(skill="touch", **filters)
    if arms is not None:
        query = query.where(JobRow.request["arms"].as_integer() == arms)
    row = session.scalar(query.order_by(JobRow.number.desc()).limit(1))
    return None if row is None else show_job(row)


@router.get("/touch-guide")
def get_touch_guide(
    server: Server, part_id: RowId, lighting_id: RowId, cell_id: str = SIMULATED_CELL, arms: int | None = None
) -> Guide:
    if arms not in (None, 1, 2):
        raise Refusal(422, "A cell has one arm or two.", "arms")
    place = {"part_id": part_id, "lighting_id": lighting_id}
    with server.database.read() as session:
        find(session, PartRow, part_id, "part")
        find(session, LightingRow, lighting_id, "lighting")
        cell = find(session, CellRow, cell_id, "cell")
        described = describe_cell(session, server.hub, cell, part_id, lighting_id, "touch")
        actions, arms = described.actions, arms if cell.simulated else 1
        told = JobRow.request["arms"].as_integer()
        usual = select(told).select_from(JobRow).filter_by(skill="touch", **place).where(told.is_not(None))
        count: Arms = (
            1
            if (arms or session.scalar(usual.order_by(JobRow.number.desc()).limit(1)) or USUAL_ARMS) == 1
            else 2
        )
        lineup = _newest(session, count, kind="lineup", cell_id=cell_id, **place)
        demonstrate, prove, run = (
            _newest(session, None, kind=kind, cell_id=cell_id, **place)
            for kind in ("demonstrate", "teach", "run")
        )
        train = _newest(session, count, kind="train", **place)
        trained = _newest(session, count, kind="train", state="succeeded", **place)
        kept = kept_demonstrations(session, part_id, lighting_id)
        proven = recipe_in_use(session, cell_id, part_id, lighting_id, "touch") is not None
    training = f"Job {train.number} is training for this part." if train and train.state in ACTIVE else None
    return Guide(
        arms=count,
        kept=len(kept),
        wanted=WANTED_DEMONSTRATIONS,
        trained=trained,
        lineup=Step(
            done=lineup is not None and lineup.state == "succeeded", job=lineup, action=actions.teach
        ),
        demonstrate=Step(done=len(kept) >= WANTED_DEMONSTRATIONS, job=demonstrate, action=actions.teach),
        train=Step(
            done=trained is not None, job=train, action=unless(training or unfit_for_training(kept, count))
        ),
        prove=Step(done=proven and not described.needs_proof, job=prove, action=actions.teach),
        run=Step(done=run is not None and run.state == "succeeded", job=run, action=actions.run),
    )
