"""`pegwise bench shift`: teach, qualify on fresh pieces, then run the production cycle with nobody there."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

from pegwise.bench.trials import one_thread, rounded
from pegwise.cell.interface import Hand, Station
from pegwise.core.errors import Halted, PegwiseError
from pegwise.core.evidence import Baseline
from pegwise.core.orders import QUALIFYING_PIECES, Order
from pegwise.core.part_setup import SIMULATED_SETUP, PartSetup
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.scene import Scene
from pegwise.core.statistics import wilson
from pegwise.sim.cell import SimCell
from pegwise.sim.line import SimLine
from pegwise.skills.production.cycle import Attempt, Cycle, FeederEmpty, PieceResult
from pegwise.skills.production.drift import baseline_of
from pegwise.skills.production.placing import Choice
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.teach import teach
from pegwise.skills.trial import run_trial

BAD_SHARE = 0.02
SPEED_M_S = 0.005


class Line(Hand, Protocol):
    @property
    def flaw(self) -> str | None: ...

    def present(self, hole: int) -> None: ...


def _resident_mb() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


class Shift:
    """The cycle's host and source. It keeps counts alone, so that its own memory stays flat."""

    def __init__(
        self,
        cell: Station,
        line: Line,
        pieces: int,
        report: Report = lambda _: None,
        on_trial: Callable[[Attempt, TrialResult], None] = lambda *_: None,
    ) -> None:
        self._cell, self._line, self._pieces, self._report, self._on_trial = (
            cell,
            line,
            pieces,
            report,
            on_trial,
        )
        self.counts: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.flaws: Counter[str] = Counter()
        self.halts: list[str] = []
        self.warnings: list[tuple[int, str]] = []
        self.memory_mb: list[float] = []
        self.peak_force_n, self._truly_seated = 0.0, False

    def run(self, setup: PartSetup, choices: Sequence[Choice], *, stubborn: bool = False) -> None:
        """A `stubborn` shift has a person who starts the cell again after each halt."""
        while self.counts["pieces"] < self._pieces:
            before = self.counts["pieces"]
            try:
                Cycle(self._cell, self._line, setup, choices, self).run(self)
            except (Halted, FeederEmpty) as error:
                self.halts.append(str(error))
                if not stubborn or self.counts["pieces"] == before:
                    return

    def take(self) -> Order | None:
        done = self.counts["pieces"]
        if done % max(1, self._pieces // 20) == 0:
            self.memory_mb.append(_resident_mb())
        self._report(Progress(stage="Making pieces", fraction=done / self._pieces, metrics=dict(self.counts)))
        return Order() if done < self._pieces else None

    def present(self, hole: int) -> None:
        self._line.present(hole)
        self.counts.update(pieces=1, good_pieces=self._line.flaw is None)
        self.flaws.update([self._line.flaw] if self._line.flaw else [])

    def trial(self, attempt: Attempt) -> TrialResult:
        result = run_trial(self._cell, attempt.placing)
        self._truly_seated, self.peak_force_n = result.success, max(self.peak_force_n, result.peak_force_n)
        self.counts.update(
            trials=1,
            false_successes=result.claimed and not result.success,
            overruled=attempt.placing.evidence.overruled,
            retries_of_good=attempt.attempt > 1 and self._line.flaw is None,
        )
        self.failures.update([result.failure] if result.failure else [])
        self._on_trial(attempt, result)
        return result

    def done(self, order: Order, result: PieceResult) -> None:
        seated = result.failure is None and self._truly_seated
        self.counts["rejected" if not seated else "recovered" if self._line.flaw else "seated"] += 1

    def warn(self, text: str) -> None:
        self.warnings.append((self.counts["trials"], text))


class Released(NamedTuple):
    recipe: Recipe
    baseline: Baseline

    def choice(self) -> Choice:
        return Choice(uuid4(), self.recipe, self.baseline, SPEED_M_S)


def taught(scene: Scene, seed: int) -> Recipe:
    with SimCell(scene) as cell:
        cell.load_piece([seed, 0], seated=True)
        return teach(cell, METHODS["default"])[0]


def qualify(cell: Station, line: Line, setup: PartSetup, recipe: Recipe) -> Released:
    passed = []

    def keep(attempt: Attempt, result: TrialResult) -> None:
        if result.failure is not None:
            raise PegwiseError(f"The recipe did not pass on fresh pieces: {result.failure}.")
        passed.append(attempt.placing.evidence)

    shift = Shift(cell, line, QUALIFYING_PIECES, on_trial=keep)
    shift.run(setup, [Choice(uuid4(), recipe, None, SPEED_M_S)])
    if shift.halts:
        raise Halted(shift.halts[0])
    return Released(recipe, baseline_of(passed))


def released(scene: Scene, seed: int, recipe: Recipe | None = None) -> Released:
    """Taught on one piece unless a recipe is given, and qualified on fresh ones."""
    recipe = recipe or taught(scene, seed)
    with SimCell(scene) as cell:
        return qualify(cell, SimLine(cell, SIMULATED_SETUP, [seed, 2]).at_rest(), SIMULATED_SETUP, recipe)


def row(shift: Shift, scene: Scene, cell: str, cell_s: float) -> dict[str, Any]:
    counts, settled_mb = shift.counts, shift.memory_mb[1:] or shift.memory_mb
    names = ("pieces", "good_pieces", "seated", "false_successes", "recovered", "rejected", "overruled")
    return {
        "scene": scene.name,
        "cell": cell,
        **{name: counts[name] for name in (*names, "trials", "retries_of_good")},
        "interval": [round(bound, 4) for bound in wilson(counts["seated"], counts["good_pieces"])],
        "halts": len(shift.halts),
        "halt_reasons": shift.halts,
        "drift_alarms": len(shift.warnings),
        "bad_pieces": dict(shift.flaws),
        "failures": dict(shift.failures),
        "mean_cycle_s": round(cell_s / max(counts["pieces"], 1), 2),
        "peak_force_n": round(shift.peak_force_n, 1),
        "memory_mb": rounded(settled_mb, max, 1),
        "memory_growth": round(max(settled_mb) / settled_mb[0] - 1, 4) if settled_mb else None,
    }


def bench_shift(scene: Scene, pieces: int, seed: int, bad_share: float, report: Report) -> dict[str, Any]:
    one_thread()
    report(Progress(stage="Teaching, and qualifying on fresh pieces", fraction=0))
    choice, began_s = released(scene, seed).choice(), time.process_time()
    with SimCell(scene) as cell:
        shift = Shift(cell, SimLine(cell, SIMULATED_SETUP, [seed, 3], bad_share).at_rest(), pieces, report)
        shift.run(SIMULATED_SETUP, [choice], stubborn=True)
        return row(shift, scene, "simulated", cell.time_s) | {"cpu_s": round(time.process_time() - began_s)}
