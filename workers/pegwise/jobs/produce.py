"""A run job as production: the cycle with a fresh peg for each piece, its counts, and its records."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from pegwise.core.errors import Cancelled, Halted
from pegwise.core.evidence import Evidence
from pegwise.core.jobs import RunRequest
from pegwise.core.orders import Order, Production
from pegwise.core.plans import NewWarning, Plan, Qualified
from pegwise.core.results import ADVICE, Progress, TrialResult
from pegwise.hardware.problems import NotReady
from pegwise.jobs.callers import Caller, FromLine, FromRobot, Numbered
from pegwise.jobs.line import open_line
from pegwise.jobs.motion import Motion
from pegwise.jobs.task import JobFailed
from pegwise.skills.production.cycle import Attempt, Cycle, PieceResult
from pegwise.skills.production.drift import baseline_of
from pegwise.skills.production.lent import LentCycle
from pegwise.skills.production.placing import Choice
from pegwise.skills.seam.recipe import Recipe

_FIRST_TRAVEL_M_S, _FIRST_INSERT_M_S = 0.008, 0.003


class _Job:
    """The cycle's host. It also stands between the cycle and the source of its orders, to count and end."""

    def __init__(
        self, motion: Motion, request: RunRequest, orders: Caller, present: Callable[[int], None]
    ) -> None:
        assert request.production is not None and motion.task.assignment.plan is not None
        self._motion, self._quantity, self._orders, self._present = motion, request.count, orders, present
        self._on_trial = request.production.mode != "produce"
        self._titles = {recipe.id: recipe.title for recipe in motion.task.assignment.plan.recipes}
        self._recipe_id = next(iter(self._titles))
        self.seated = self.rejected = 0
        self.cancelled = False
        self.passed: list[Evidence] = []
        self.failure: str | None = None
        """Of a recipe or a set-up that is on trial."""

    @property
    def counts(self) -> str:
        return f"{self.seated} of {self._quantity} seated, {self.rejected} rejected"

    def take(self) -> Order | None:
        if self.seated >= self._quantity or self.failure is not None:
            return None
        try:
            progress = Progress(stage=self.counts, fraction=self.seated / self._quantity)
            self._motion.report(progress, log_stage=False)
            return self._orders.take(progress)
        except Cancelled:
            self.cancelled = True
            return None

    def done(self, order: Order, result: PieceResult) -> None:
        self.seated += result.failure is None
        if result.failure is not None:
            self.rejected += 1
            self._motion.task.reporter.log(f"Piece {order.piece_serial or result.piece} is rejected.")
        self._orders.done(order, result)

    def present(self, hole: int) -> None:
        self._present(hole)

    def trial(self, attempt: Attempt) -> TrialResult:
        placing = attempt.placing

        def facts() -> dict[str, Any]:
            known = {"recipe_id": placing.choice.id, "attempt": attempt.attempt, "evidence": placing.evidence}
            pegless = {"depth_mm": None, "start_offset_mm": None} if placing.outcome == "no_peg" else {}
            return attempt.order.model_dump() | known | pegless

        result = self._motion.trial(placing, attempt.piece, facts)
        if placing.choice.id != self._recipe_id:
            self._recipe_id = placing.choice.id
            self._motion.task.reporter.log(f"The light now fits {self._titles[self._recipe_id]}.")
        if self._on_trial and result.failure is None:
            self.passed.append(placing.evidence)
        elif self._on_trial and result.failure not in (None, "no_peg"):
            self.failure = self.failure or f"Piece {attempt.piece} failed. {ADVICE[result.failure]}"
            if (surface_mm := placing.evidence.surface_mm) is not None and result.failure == "bad_grasp":
                self.failure += f" It touched {surface_mm:+.1f} mm from the set-up's height."
        return result

    def warn(self, text: str) -> None:
        self._motion.task.reporter.log(text)
        self._motion.task.hand_in("warnings", NewWarning(id=uuid4(), text=text))


def _choices(motion: Motion, plan: Plan, speed_m_s: float) -> list[Choice]:
    if not plan.recipes:
        raise JobFailed("No recipe of this part is released and in use any more.")
    files = (motion.task.client.download(each.sha256, motion.task.folder / "recipe") for each in plan.recipes)
    return [
        Choice(each.id, Recipe.from_bytes(file.read_bytes()), each.baseline, speed_m_s)
        for each, file in zip(plan.recipes, files, strict=True)
    ]


def _caller(motion: Motion, production: Production, realtime: bool) -> Caller:
    if production.source == "line":
        return FromLine(motion, production, realtime=realtime)
    return FromRobot(motion, production) if production.source == "robot" else Numbered(production)


def produce_job(motion: Motion, request: RunRequest) -> str:
    """Makes pieces until `count` are seated, or the job is cancelled."""
    production, plan = request.production, motion.task.assignment.plan
    assert production is not None and plan is not None
    slow, setup = production.mode == "first_piece", plan.setup
    choices = _choices(motion, plan, min(request.speed_mm_s / 1000, _FIRST_INSERT_M_S if slow else 1))
    if production.mode != "produce":  # the first failure decides
        setup = setup.model_copy(
            update={"rule": setup.rule.model_copy(update={"retries": 0, "halt_after": 2})}
        )
    with open_line(motion, setup, production.bad_share) as (hand, present):
        orders = _caller(motion, production, request.realtime)
        job, cycle = (
            _Job(motion, request, orders, present),
            LentCycle if production.source == "robot" else Cycle,
        )
        start = {"slot": production.first_slot - 1, "hole": production.first_hole - 1}
        top_m_s = _FIRST_TRAVEL_M_S if slow else motion.cell.limits.speed_m_s
        try:
            cycle(motion.cell, hand, setup, choices, job, top_m_s=top_m_s, **start).run(job)
        except NotReady as error:  # the gripper, in mid-cycle
            raise Halted(str(error)) from None
        if isinstance(orders, FromRobot):
            orders.let_finish()
    if job.cancelled:
        raise Cancelled(f"Stopped after a cycle: {job.counts}.")
    if job.failure is not None:
        raise JobFailed(job.failure)
    if production.mode == "qualify":
        motion.task.hand_in("qualified", Qualified(baseline=baseline_of(job.passed)))
        return f"The recipe passed on {job.seated} fresh pieces. An engineer can now release it."
    return "The first piece is seated. Check it before you produce." if slow else f"{job.counts}."
