"""The one trial loop, for every skill and cell: jobs, proofs and benchmarks all run this."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from pegwise.cell.interface import TICK_S, Observation, Pixels, Setpoint, Station
from pegwise.cell.messages import ImageMessage, SkillMessage
from pegwise.core.results import Failure, Phase, TrialResult

FORCE_LIMIT_N = 30.0


class Decision(NamedTuple):
    setpoints: Sequence[Setpoint | None]
    phase: Phase
    depth_m: float  # the skill's own reading of the tip below the mouth
    outcome: Failure | Literal["seated"] | None = None
    seam_image: Pixels | None = None
    sight: ImageMessage | None = None
    action: tuple[float, ...] | None = None


class Skill(Protocol):
    decision_s: float
    time_limit_s: float

    def begin(self, observation: Observation) -> None:
        """Forget the last trial."""

    def decide(self, observation: Observation) -> Decision: ...


def run_trial(station: Station, skill: Skill) -> TrialResult:
    """From the start pose until the skill ends it or time is up. The arm is left standing."""
    station.begin_trial()
    observation = station.tare()
    began_s, felt_n = observation.samples[0][0].time_s - TICK_S, 0.0
    start_m = observation.arm.pose[:2]
    station.publish(SkillMessage(began_s, "tare", None))
    skill.begin(observation)
    while True:
        decision, now_s = skill.decide(observation), observation.time_s
        station.publish(SkillMessage(now_s, decision.phase, 1000 * decision.depth_m, decision.action))
        if decision.sight is not None:
            station.publish(decision.sight)
        if decision.seam_image is not None:
            station.publish(ImageMessage.now("seam", now_s, decision.seam_image))
        felt_n = max(felt_n, *(math.hypot(*sample.wrench[:3]) for sample in observation.samples[0]))
        if (
            decision.outcome
            or felt_n > FORCE_LIMIT_N
            or now_s + skill.decision_s > began_s + skill.time_limit_s
        ):
            break
        observation = station.step(decision.setpoints, skill.decision_s)
    station.step([None] * len(decision.setpoints))

    verdict, claimed = station.verdict(), decision.outcome == "seated"
    peak_n = verdict.peak_force_n if verdict else felt_n
    failure: Failure | None = None
    if max(peak_n, felt_n) > FORCE_LIMIT_N:
        failure = "overload"
    elif decision.outcome != "seated":
        failure = decision.outcome or "not_found"
    elif verdict and not verdict.seated:
        failure = "not_seated"
    # Without a judge, only a seated peg shows where the hole is.
    offset_m = (
        verdict.start_offset_m if verdict else tuple(start_m - observation.arm.pose[:2]) if claimed else None
    )
    return TrialResult(
        success=failure is None,
        claimed=claimed and felt_n <= FORCE_LIMIT_N,
        failure=failure,
        cycle_s=now_s - began_s,
        peak_force_n=peak_n,
        depth_mm=1000 * (verdict.depth_m if verdict else decision.depth_m),
        start_offset_mm=offset_m and (1000 * offset_m[0], 1000 * offset_m[1]),
    )
