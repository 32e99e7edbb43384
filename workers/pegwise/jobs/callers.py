"""Where a production job's pieces come from: a count, the line's requests, or the robot's own program."""

from pegwise.cell.interface import TICK_S
from pegwise.core.line import RESULT_CODES, Answer
from pegwise.core.orders import Order, Production
from pegwise.core.results import Progress
from pegwise.hardware.cell import RealCell
from pegwise.jobs.motion import Motion
from pegwise.skills.production.cycle import PieceResult

_TARE_EVERY_S = 60.0
_IDLE_LOOK_S = 0.05
_LAST_MOVES_S = 120.0


class Numbered:
    """Orders that never keep the cell waiting: the line changes the piece while the arm fetches a peg."""

    def __init__(self, production: Production) -> None:
        self._production, self._done = production, 0

    def take(self, progress: Progress) -> Order | None:
        return self._production.order(self._done)

    def done(self, order: Order, result: PieceResult) -> None:
        self._done += 1


class FromLine:
    def __init__(self, motion: Motion, production: Production, *, realtime: bool) -> None:
        self._motion, self._usual, self._realtime, self._ticket = motion, production.order(0), realtime, 0

    def take(self, progress: Progress) -> Order | None:
        motion, link, tared_s = self._motion, self._motion.link, self._motion.rig.time_s
        waiting = progress.model_copy(update={"stage": f"{progress.stage}. Waiting for the line"})
        link.inbox.open(motion.task.assignment.job_id)
        link.send_status()
        try:
            while (request := link.inbox.take(0 if self._realtime else _IDLE_LOOK_S)) is None:
                motion.report(waiting, log_stage=False)
                if motion.rig.time_s > tared_s + _TARE_EVERY_S:  # drift would pass for a bump
                    tared_s = motion.cell.tare().time_s
                elif self._realtime:
                    motion.cell.step([None], TICK_S)
        finally:
            link.inbox.open(None)
            link.send_status()
        motion.report(progress, log_stage=False)
        assert request.order is not None
        self._ticket = request.ticket
        return self._usual.model_copy(update=request.order.model_dump(exclude_none=True))

    def done(self, order: Order, result: PieceResult) -> None:
        answer = Answer(ticket=self._ticket, failure=result.failure, attempts=result.attempts)
        self._motion.task.hand_in("answer", answer)


class FromRobot(Numbered):
    def __init__(self, motion: Motion, production: Production) -> None:
        super().__init__(production)
        assert isinstance(motion.cell, RealCell)
        self._motion, self._cell = motion, motion.cell

    def take(self, progress: Progress) -> Order | None:
        waiting = progress.model_copy(update={"stage": f"{progress.stage}. Waiting for the robot's program"})
        while not self._cell.handed_over:
            self._motion.report(waiting, log_stage=False)
            self._cell.step([None], TICK_S)
        self._motion.report(progress, log_stage=False)
        return super().take(progress)

    def done(self, order: Order, result: PieceResult) -> None:
        super().done(order, result)
        self._cell.hand_back(RESULT_CODES[result.failure or "seated"])

    def let_finish(self) -> None:
        """The job's end stops the program, so that first gets to its next hand-over or its own end."""
        cell, deadline_s = self._cell, self._cell.time_s + _LAST_MOVES_S
        while not (cell.handed_over or cell.program_stopped) and cell.time_s < deadline_s:
            self._motion.latch.check()
            cell.step([None])


Caller = Numbered | FromLine
