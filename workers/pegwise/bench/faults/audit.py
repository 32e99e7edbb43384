"""What the server has stored, against what the cells' own logs say they did and what people asked for."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

Row = Mapping[str, Any]
RACE_S = 0.5
"""A trial that starts this soon after a halt was already starting, and the guard holds it."""
NOTICE_S = 5.0
"""In which a cell must notice a link that was closed."""


class Evidence(NamedTuple):
    logs: Mapping[str, Sequence[Row]]
    """By cell."""
    breaks: Mapping[str, Sequence[float]]
    """By cell: the Unix times at which the benchmark killed its worker or the backend, or closed its link."""
    asked: Collection[str]
    jobs: Sequence[Row]
    trials: Sequence[Row]
    tallied: int
    """Production trials, as the results count them."""


def _time_s(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _named(evidence: Evidence, name: str) -> list[Row]:
    return [event for log in evidence.logs.values() for event in log if event["message"] == name]


def lost(evidence: Evidence) -> set[str]:
    """Trials that ended in a cell, and that the server lacks or has with another outcome."""
    stored = {(trial["id"], trial["failure"]) for trial in evidence.trials}
    ended = {(event["trial_id"], event["failure"]) for event in _named(evidence, "trial ended")}
    return {trial_id for trial_id, _ in ended - stored}


def duplicated(evidence: Evidence) -> int:
    """Stored trials that no cell started or that repeat one, and any error in the counts of trials."""
    started = {event["trial_id"] for event in _named(evidence, "trial started")}
    real = {(trial["job_id"], trial["number"]) for trial in evidence.trials if trial["id"] in started}
    counted = [trial for trial in evidence.trials if trial["failure"] != "stopped"]
    by_job = Counter(trial["job_id"] for trial in counted)
    miscounted = sum(abs(job["trials"] - by_job[job["id"]]) for job in evidence.jobs)
    miscounted += abs(evidence.tallied - sum(trial["purpose"] == "production" for trial in counted))
    return len(evidence.trials) - len(real) + miscounted


def unasked_motion(evidence: Evidence) -> int:
    """Jobs that started unasked or twice, and trials that started after their job met a break."""
    starts = Counter(event["job_id"] for event in _named(evidence, "job started"))
    unasked = sum(count - (job_id in evidence.asked) for job_id, count in starts.items())
    created_s = {job["id"]: _time_s(job["created_at"]) for job in evidence.jobs}
    for cell_id, log in evidence.logs.items():
        breaks = [(_time_s(e["time"]), RACE_S) for e in log if e["message"] in ("halted", "link lost")]
        breaks += [(time_s, NOTICE_S) for time_s in evidence.breaks[cell_id]]
        for event in log:
            if event["message"] == "trial started":
                since_s, started_s = created_s.get(event["job_id"], 0.0), _time_s(event["time"])
                unasked += any(since_s < time_s < started_s - slack_s for time_s, slack_s in breaks)
    return unasked


def finished_alone(evidence: Evidence) -> tuple[int, int]:
    """Of the insertions under way when a cell lost the backend: how many it finished, and did not."""
    outcomes: list[bool] = []
    for log in evidence.logs.values():
        alone = False
        for event in log:
            if event["message"] == "trial ended" and alone:
                outcomes.append(event["failure"] != "stopped")
            alone = event["message"] == "link lost" or (alone and event["message"] == "halted")
    return sum(outcomes), len(outcomes) - sum(outcomes)
