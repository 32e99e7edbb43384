"""The figures of a group of trials."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from pegwise.core.protocol import TrialFailure
from pegwise.core.results import ADVICE as SKILL_ADVICE
from pegwise.core.statistics import wilson
from pegwise.core.tables.outcomes import TallyRow

Key = TypeVar("Key")

ADVICE: dict[TrialFailure, str] = dict(SKILL_ADVICE.items()) | {
    "fault": "A fault halted the cell. The job's message names the cause.",
    "stopped": "The trial was stopped before its end, and is not counted.",
}


class FailureCount(BaseModel):
    failure: TrialFailure
    count: int
    advice: str


class Figures(BaseModel):
    trials: int
    successes: int
    false_successes: int
    success_rate: float
    interval: tuple[float, float] = Field(description="95% Wilson interval of the success rate")
    mean_cycle_s: float | None = Field(description="Over successes")
    mean_peak_force_n: float
    peak_force_n: float = Field(description="The highest of any trial")


class Summary(Figures):
    failures: list[FailureCount] = Field(description="Most frequent first")


def read_sums(session: Session, where: Iterable[ColumnElement[bool]], *keys: Any) -> Sequence[Any]:
    """A row for each value of the keys and each outcome that counts."""
    added = (TallyRow.trials, TallyRow.claimed, TallyRow.cycle_s, TallyRow.force_n)
    sums = [func.sum(column).label(column.key) for column in added]
    query = select(*keys, TallyRow.outcome, *sums, func.max(TallyRow.peak_force_n).label("peak_force_n"))
    query = query.where(*where, TallyRow.outcome != "stopped").group_by(*keys, TallyRow.outcome)
    return session.execute(query).all()


def summarise(rows: Iterable[Any], key: Callable[[Any], Key]) -> dict[Key, dict[str, Any]]:
    """The fields of a `Summary` for each key among rows from `read_sums`."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {name: _fields(group) for name, group in groups.items()}


def _fields(rows: Sequence[Any]) -> dict[str, Any]:
    seated, failed = [r for r in rows if r.outcome == "seated"], [r for r in rows if r.outcome != "seated"]
    trials, successes = sum(row.trials for row in rows), sum(row.trials for row in seated)
    return {
        "trials": trials,
        "successes": successes,
        "false_successes": sum(row.claimed for row in failed),
        "success_rate": successes / trials,
        "interval": wilson(successes, trials),
        "mean_cycle_s": sum(row.cycle_s for row in seated) / successes if successes else None,
        "mean_peak_force_n": sum(row.force_n for row in rows) / trials,
        "peak_force_n": max(row.peak_force_n for row in rows),
        "failures": [
            {"failure": row.outcome, "count": row.trials, "advice": ADVICE[row.outcome]}
            for row in sorted(failed, key=lambda row: (-row.trials, row.outcome))
        ],
    }
