"""The faults, the wait for the plant to settle, and the row of figures."""

import json
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import httpx

from pegwise.bench.faults import audit
from pegwise.bench.faults.people import People
from pegwise.bench.faults.plant import CELLS, LOST_AFTER_S, PATIENCE_S, Machine, Plant, await_
from pegwise.core.errors import PegwiseError
from pegwise.core.files import sha256_of
from pegwise.core.jobs import ACTIVE
from pegwise.core.settings import DataFolder

DECK = (
    *(("kill", victim) for victim in ("backend", "cell", "trainer", "database")),
    *((kind, victim) for kind in ("cut", "silence") for victim in ("cell", "trainer")),
    *(("fill", victim) for victim in ("backend", "cell", "trainer", "database")),
)
GAP_S = 2.0
OVERLAP_SHARE, WORKING_SHARE = 0.25, 0.6
_EVENTS = ("job started", "trial started", "trial ended", "halted", "link lost")


@dataclass(frozen=True)
class Plan:
    faults: int
    seed: int
    postgres: bool
    volumes: bool
    longest_s: float
    break_outbox: bool
    finish_training: bool


def _inserting(cell: Machine) -> bool:
    trials = cell.events("trial started", "trial ended")
    return bool(trials) and trials[-1]["message"] == "trial started" and trials[-1]["pid"] == cell.pid


class _Faults:
    def __init__(self, plant: Plant, plan: Plan) -> None:
        self._plant, self._plan, self._random = plant, plan, random.Random(plan.seed)
        self.breaks: dict[str, list[float]] = {cell_id: [] for cell_id in CELLS.values()}
        self.done: Counter[str] = Counter()
        self.in_insertion = 0

    def inject(self, say: Callable[[str], None]) -> None:
        with ThreadPoolExecutor(len(self._plant.machines)) as pool:
            mending = []
            for number, (kind, victim) in enumerate(islice(self._deal(), self._plan.faults), 1):
                choice, overlapping = self._random.random(), self._random.random() < OVERLAP_SHARE
                gap_s, lasts_s = self._random.uniform(0, GAP_S), self._random.uniform(0, self._plan.longest_s)
                if not overlapping:  # or most faults would meet a plant that is standing
                    with suppress(PegwiseError):
                        await_(lambda: any(map(_inserting, self._plant.cells)), "an insertion")
                time.sleep(gap_s)
                machine = self._victim(victim, choice)
                machine.faulted.acquire()
                say(f"Fault {number}: {kind} {machine.name} for {lasts_s:.1f} s")
                self.done[f"{kind} {victim}"] += 1
                self.in_insertion += any(map(_inserting, self._plant.cells))
                self._begin(kind, machine)
                mending.append(pool.submit(self._mend, kind, machine, lasts_s))
        for each in mending:
            each.result()

    def _deal(self) -> Iterator[tuple[str, str]]:
        """Shuffled rounds of every kind. SQLite is a file of the backend's, and dies and fills with it."""
        plan = self._plan
        deck = [c for c in DECK if (plan.volumes or c[0] != "fill") and (plan.postgres or c[1] != "database")]
        while True:
            yield from self._random.sample(deck, len(deck))

    def _victim(self, victim: str, choice: float) -> Machine:
        """Of two, mostly the one that is at work."""
        plant = self._plant
        if victim == "cell":
            cells = list(filter(_inserting, plant.cells)) or plant.cells
            return cells[int(choice * len(cells))]
        if victim == "trainer":
            trainers = sorted(plant.trainers, key=lambda t: [e["time"] for e in t.events("job started")][-1:])
            return trainers[choice < WORKING_SHARE]
        return plant.database if victim == "database" and plant.database else plant.backend

    def _begin(self, kind: str, machine: Machine) -> None:
        if kind == "kill":
            machine.kill()
        elif kind == "fill" and machine.volume is not None:
            machine.volume.fill()
        else:
            for relay in machine.relays:
                relay.cut(silently=kind == "silence")
        for name, cell_id in CELLS.items():
            if kind in ("kill", "cut") and machine.name in (name, "backend"):
                self.breaks[cell_id].append(time.time())

    @staticmethod
    def _mend(kind: str, machine: Machine, after_s: float) -> None:
        try:
            time.sleep(after_s)
            if kind == "fill" and machine.volume is not None:
                machine.volume.free()
            for relay in machine.relays:
                relay.mend()
        finally:
            machine.faulted.release()


def _break_outbox(plant: Plant) -> list[str]:
    """Cut a cell off in an insertion, and delete that trial from its outbox. Returns what was deleted."""
    cell, deleted = plant.cells[0], list[str]()
    while not deleted:
        await_(lambda: _inserting(cell), "an insertion")
        cell.relays[0].cut(silently=False)
        earlier = {event["trial_id"] for event in cell.events("trial ended")}  # which the server may have
        deadline_s = time.monotonic() + 2 * LOST_AFTER_S
        while not deleted and time.monotonic() < deadline_s:
            time.sleep(0.1)
            for path in cell.folder.glob("outbox/*.json"):
                with suppress(FileNotFoundError):
                    letter = json.loads(path.read_bytes())
                    trial = json.loads(letter["body"]) if str(letter["route"]).endswith("/trials") else None
                    if trial is not None and trial["recording"] and trial["id"] not in earlier:
                        path.unlink()
                        deleted.append(trial["id"])
        cell.relays[0].mend()
    return deleted


def _settle(plant: Plant, people: People, plan: Plan) -> int:
    """Returns how many jobs are stuck. A cell that then cannot do a new job counts as one."""
    api, reached, changed_s = plant.api, set[float](), time.monotonic()
    people.asking, untried, tries = False, set(CELLS.values()), dict[str, str]()
    cut_short = ("run", "teach") if plan.finish_training else ("run", "teach", "train")
    unfinished: list[Any] = []
    while time.monotonic() < changed_s + PATIENCE_S:
        time.sleep(0.5)
        with suppress(httpx.HTTPError, PegwiseError):
            unfinished = [job for state in ACTIVE for job in api.get("/jobs", state=state)["items"]]
            if (now := {job["fraction"] for job in unfinished}) - reached:
                reached, changed_s = reached | now, time.monotonic()
            for job in unfinished:
                if job["state"] == "running" and job["kind"] in cut_short and job["id"] not in tries.values():
                    api.post(f"/jobs/{job['id']}/cancel")
            for cell in api.get("/cells"):
                if cell["id"] in untried and cell["state"] == "idle":
                    if cell["id"] in tries and api.get(f"/jobs/{tries[cell['id']]}")["trials"]:
                        untried.remove(cell["id"])
                    else:
                        tries[cell["id"]] = people.run(cell["id"], 1)["id"]
            healths = [worker["state"] == "online" and worker["health"] for worker in api.get("/workers")]
            if not unfinished and not untried and all(h and not h["outbox"] for h in healths):
                return 0
    return len(unfinished) + len(untried)


def _evidence(plant: Plant, people: People, faults: _Faults) -> audit.Evidence:
    return audit.Evidence(
        logs={CELLS[cell.name]: cell.events(*_EVENTS) for cell in plant.cells},
        breaks=faults.breaks,
        asked=people.asked,
        jobs=[job for job in plant.everything("/jobs") if job["id"] not in plant.made_up],
        trials=[trial for trial in plant.everything("/trials") if trial["job_id"] not in plant.made_up],
        tallied=sum(entry["trials"] for entry in plant.api.get("/results")["entries"]),
    )


def bench_faults(plan: Plan, say: Callable[[str], None], logs: Path | None = None) -> dict[str, Any]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pegwise-faults-")))
        if logs is not None:
            stack.callback(lambda: [shutil.copy(log, logs) for log in root.glob("*.log")])
        plant = Plant(stack, root, postgres=plan.postgres, volumes=plan.volumes)
        people, faults = stack.enter_context(closing(People(plant, plan.seed))), _Faults(plant, plan)
        say("Starting the plant")
        if plan.finish_training:  # so that there is something to resume from
            await_(
                lambda: any(plant.backend.folder.glob("artifacts/checkpoints/*/index.json")), "a checkpoint"
            )
        deleted = _break_outbox(plant) if plan.break_outbox else []
        faults.inject(say)
        say("Waiting for the plant to settle")
        stuck = _settle(plant, people, plan)
        evidence = _evidence(plant, people, faults)
        trainings = Counter(job["state"] for job in evidence.jobs if job["kind"] == "train")
        alone, cut_short = audit.finished_alone(evidence)
        files = DataFolder(plant.backend.folder).stored_files()
        return {
            "database": "postgresql" if plan.postgres else "sqlite",
            "faults": faults.done.total(),
            "lost": len(audit.lost(evidence)),
            "duplicated": audit.duplicated(evidence),
            "stuck": stuck,
            "unasked_motion": audit.unasked_motion(evidence),
            "deleted_on_purpose": len(deleted),
            "faults_in_an_insertion": faults.in_insertion,
            "jobs": len(evidence.jobs),
            "trials": len(evidence.trials),
            "finished_alone": alone,
            "cut_short_alone": cut_short,
            "without_recording": sum(not trial["has_recording"] for trial in evidence.trials),
            "damaged_files": sum(sha256_of(file) != file.name for file in files),
            "trainings_succeeded": trainings["succeeded"],
            "trainings_failed": trainings["failed"],
            "checkpoints_fetched": sum(len(each.events("checkpoint fetched")) for each in plant.trainers),
            "kinds": dict(sorted(faults.done.items())),
            "simulated": True,
        }
