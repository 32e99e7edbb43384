"""The demonstrate job: take the parts apart, replay that in reverse, and save each whole or not at all."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.jobs import DemonstrateRequest
from pegwise.core.protocol import NewDemonstration
from pegwise.core.results import Progress
from pegwise.jobs.motion import Motion
from pegwise.jobs.pendant import Pendant
from pegwise.jobs.task import JobFailed
from pegwise.jobs.teach import touch_recipe
from pegwise.skills.touch.demonstrate import CLEAR_M, Demonstrator, Pilot, policy_pilot
from pegwise.skills.touch.moments import Moment
from pegwise.skills.touch.proof import PROOF_STARTS, start_pose
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.recorded import about
from pegwise.skills.touch.steps import DECISION_S

SIDEWAYS_M = 0.004
FAILURES_IN_A_ROW = 5
IDLE_S, LONGEST_S, WARNING_S = 60, 300, 3
_JOG_SHARE = 0.5  # of the policy's longest step: at most 25 mm/s
_MARGIN_M = 0.002  # the arm may settle a little once it stands


class JogPilot:
    """A person's hand. Once they say that the peg is out, it stands still for a warning, and then ends."""

    def __init__(self, pendant: Pendant, show: Callable[..., None], go_on: Callable[[], None]) -> None:
        """`show` takes the fields of a live `jog` message, and `go_on` raises once the job is cancelled."""
        self._pendant, self._show, self._go_on = pendant, show, go_on
        self._decisions = self._moved_at = 0
        self._done_at: int | None = None
        pendant.forget()

    def __call__(self, moment: Moment, height_m: float) -> Floats | None:
        self._go_on()
        self._decisions += 1
        axes, done = self._pendant.read()
        short_mm = 1000 * (CLEAR_M + _MARGIN_M - height_m)
        if done and short_mm <= 0 and self._done_at is None:
            self._done_at = self._decisions
        if self._done_at is not None:
            left_s = WARNING_S - (self._decisions - self._done_at) * DECISION_S
            state = "warning" if left_s > 0 else "moving"
            self._show(state=state, ticket=None, seconds_left=max(left_s, 0), refusal=None)
            return np.zeros(6) if left_s > 0 else None
        if any(axes):
            self._moved_at = self._decisions
        left_s = min(IDLE_S + self._moved_at * DECISION_S, LONGEST_S) - self._decisions * DECISION_S
        if left_s <= 0:
            cause = (
                f"A demonstration may take {LONGEST_S} s" if any(axes) else f"Nobody jogged for {IDLE_S} s"
            )
            raise JobFailed(f"{cause}, so this one was not saved. Seat the peg, and start again.")
        refusal = f"Raise the peg {np.ceil(short_mm):.0f} mm more." if short_mm > 0 else None
        self._show(state="jogging", ticket=self._pendant.ticket(), seconds_left=left_s, refusal=refusal)
        return np.array([_JOG_SHARE * share for share in axes])


def demonstrate_job(motion: Motion, request: DemonstrateRequest) -> str:
    recipe, saved, tried, failures = touch_recipe(motion), 0, 0, 0
    while saved < request.count:
        progress = Progress(
            stage=f"Demonstration {saved + 1} of {request.count}", fraction=saved / request.count
        )
        go_on = partial(motion.report, progress, log_stage=False)
        go_on()
        seed, tried = (motion.task.assignment.seed, tried), tried + 1
        motion.rig.seat(seed)
        person = (
            JogPilot(motion.link.pendant, partial(motion.stream.show, "jog"), go_on)
            if request.by == "person"
            else None
        )
        if _demonstrate(motion, recipe, person, saved + 1, np.random.default_rng([*seed, 1])):
            saved, failures = saved + 1, 0
            continue
        motion.task.reporter.log(
            f"The replay of demonstration {saved + 1} did not seat the peg, and is not saved."
        )
        if (failures := failures + 1) == FAILURES_IN_A_ROW:
            raise JobFailed(
                f"{failures} replays in a row did not seat the peg. Check the grip. Saved: {saved}."
            )
    return f"{saved} of {request.count} saved."


def _demonstrate(
    motion: Motion, recipe: TouchRecipe, person: Pilot | None, number: int, rng: np.random.Generator
) -> bool:
    """Whether it was saved. A recording that is not handed in goes with the job's folder."""
    reach_m, angle = rng.uniform(0, SIDEWAYS_M), rng.uniform(0, 2 * np.pi)
    sideways_m = reach_m * np.array([np.cos(angle), np.sin(angle)]) if number % 2 == 0 else None
    x_mm, y_mm = rng.uniform(np.min(PROOF_STARTS), np.max(PROOF_STARTS), 2)
    path = motion.start_recording("demonstration.mcap", **about(motion.cell))
    started_at, began_s = datetime.now(UTC), motion.rig.time_s
    try:
        demonstrator = Demonstrator(motion.cell, recipe)
        pilot = person or policy_pilot(recipe, start_pose(demonstrator.seated, (x_mm, y_mm)))
        way_out = demonstrator.take_apart(pilot)
        beats = demonstrator.replay(way_out, sideways_m)
    finally:
        whole = motion.end_recording()
    if not whole:
        raise JobFailed("The demonstration could not be written. Check the worker's disk.")
    if beats is None:
        return False
    shown = NewDemonstration(
        id=uuid4(),
        number=number,
        started_at=started_at,
        sensors=motion.cell.sensors,
        duration_s=motion.rig.time_s - began_s,
        sideways_mm=None if sideways_m is None else 1000 * reach_m,
        start_offset_mm=tuple(1000 * (way_out[-1] - way_out[0])[:2]),
        recording=motion.task.outbox.upload(path),
    )
    motion.task.hand_in("demonstrations", shown)
    motion.task.reporter.log(f"Demonstration {number} ({shown.duration_s:.1f} s) is saved.")
    return True
