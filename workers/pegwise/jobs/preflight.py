"""What a real cell's jobs tell the server of whatever blocks them, and of the space that Teach needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from pegwise.cell.interface import Floats
from pegwise.core.errors import Halted
from pegwise.core.protocol import Finding, Preflight, TeachSpace
from pegwise.core.setup import Setup
from pegwise.hardware.mount import limits_of, metres
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.task import Task
from pegwise.skills.seam.space import LEAN_DEG, TURN_DEG, teach_space, why_not_teach


def space_from(pose: Floats, setup: Setup) -> TeachSpace:
    card_m = metres(setup.tip_check_mm)
    low, high, tip = (tuple((1000 * place).round(1)) for place in (*teach_space(pose, card_m), pose[:3]))
    refusal = why_not_teach(pose, card_m, limits_of(setup))
    return TeachSpace(
        low_mm=low,
        high_mm=high,
        tip_mm=tip,
        tip_check_mm=setup.tip_check_mm,
        turn_deg=TURN_DEG,
        lean_deg=LEAN_DEG,
        refusal=refusal,
    )


def tell(
    task: Task, blockers: Sequence[Blocker] = (), space: TeachSpace | None = None, *, asking: bool = False
) -> None:
    listed = [Finding(code=code, text=text) for code, text in blockers]
    job_id, now = task.assignment.job_id, datetime.now(UTC)
    task.hand_in("preflight", Preflight(job_id=job_id, time=now, blockers=listed, space=space, asking=asking))


@contextmanager
def telling_blockers(task: Task, latch: HaltLatch) -> Iterator[None]:
    """A device that is not ready fails the job. Nothing has moved, so the cell is not halted."""
    try:
        yield
    except NotReady as error:
        if latch.halt is not None:
            raise Halted(latch.halt.reason) from None
        tell(task, error.blockers)
        raise
