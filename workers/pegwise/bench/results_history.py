"""A made-up production history, written straight into a database. It measures speed, and nothing else."""

import math
import random
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import insert
from sqlalchemy.orm import Session

from pegwise.core.jobs import SIMULATED_CELL, RunRequest
from pegwise.core.results import Progress, Report
from pegwise.core.scene import PlainPart
from pegwise.core.tables import JobRow, PartRow, RecipeInUseRow, RecipeRow, TrialRow, now
from pegwise.core.tables.outcomes import local_hour
from pegwise.core.tallies import tally

PARTS, LIGHTINGS, VERSIONS = 20, 5, 3
RUN = 500
SPAN = timedelta(days=365)
BUSIEST = (1, 1)
"""The part and lighting that have half of all trials."""


class _History:
    def __init__(self, session: Session, trials: int, seed: int) -> None:
        self.session, self.trials, self.random = session, trials, random.Random(seed)
        self.start, self.recipes = now() - SPAN, dict[tuple[int, int, int], UUID]()

    def new_id(self) -> UUID:
        return UUID(int=self.random.getrandbits(128), version=4)

    def add_run(self, first: int, count: int) -> None:
        draw, number = self.random.randint, first // RUN
        part, lighting = BUSIEST if number % 2 == 0 else (draw(1, PARTS), draw(1, LIGHTINGS))
        place: dict[str, Any] = {
            "cell_id": SIMULATED_CELL,
            "part_id": part,
            "lighting_id": lighting,
            "skill": "seam",
        }
        job_id, version = self.new_id(), 1 + VERSIONS * first // self.trials
        recipe_id = self.recipes.get((part, lighting, version)) or self.new_id()
        shared: dict[str, Any] = place | {
            "job_id": job_id,
            "recipe_id": recipe_id,
            "simulated": True,
            "purpose": "production",
        }
        rows = [shared | row for row in self._trials(first, count, version)]
        began, ended = rows[0]["started_at"], rows[-1]["started_at"]
        request = RunRequest(kind="run", count=count, **place).model_dump(mode="json", exclude={"id"})
        job = JobRow(
            id=job_id, kind="run", title=f"Run Part {part}", request=request, seed=0, user_id=1, **place
        )
        job.state, job.stage, job.fraction, job.recipe_id = "succeeded", "Done", 1, recipe_id
        job.trials, job.successes = count, sum(row["success"] for row in rows)
        job.created_at, job.started_at, job.ended_at = began, began, ended
        self.session.add(job)
        self.session.flush()
        if (part, lighting, version) not in self.recipes:
            self.recipes[part, lighting, version] = recipe_id
            made = {
                "method": "default",
                "version": version,
                "status": "proven",
                "sha256": "0" * 64,
                "card": {},
            }
            parent = self.recipes.get((part, lighting, version - 1))
            self.session.add(
                RecipeRow(id=recipe_id, job_id=job_id, parent_id=parent, created_at=began, **place, **made)
            )
            self.session.flush()
            self.session.merge(RecipeInUseRow(recipe_id=recipe_id, since=began, **place))
            self.session.flush()
        self.session.connection().execute(insert(TrialRow), rows)

    def _trials(self, first: int, count: int, version: int) -> Iterator[dict[str, Any]]:
        draw = self.random
        for number in range(count):
            start = [draw.uniform(-5, 5), draw.uniform(-5, 5)]
            far, failure = math.hypot(*start) / 5, None
            if draw.random() < 0.06 * far**4 / version:
                failure = draw.choices(("not_found", "not_seated", "blocked", "overload"), (60, 25, 14, 1))[0]
            started_at = self.start + SPAN * ((first + number) / self.trials)
            yield {
                "id": self.new_id(),
                "number": number + 1,
                "started_at": started_at,
                "hour": local_hour(started_at),
                "success": failure is None,
                "claimed": failure in (None, "not_seated"),
                "failure": failure,
                "cycle_s": 25 if failure == "not_found" else draw.gauss(3.6 + far - 0.2 * version, 0.2),
                "peak_force_n": 31 if failure == "overload" else draw.lognormvariate(2, 0.2),
                "depth_mm": 0 if failure else 10,
                "start_offset_mm": start,
            }


def fill(session: Session, trials: int, seed: int, report: Report) -> None:
    """A year of runs, evenly spread, in a database that has no parts yet."""
    spec = PlainPart().model_dump()
    session.add_all(PartRow(name=f"Part {n}", name_key=f"part {n}", spec=spec) for n in range(1, PARTS + 1))
    session.flush()
    history = _History(session, trials, seed)
    for first in range(0, trials, RUN):
        report(Progress(stage="Storing trials", fraction=first / trials))
        history.add_run(first, min(RUN, trials - first))
    tally(session.connection())
