"""A real cell: one UR arm, its force sensor, a camera and perhaps tactile fingers."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self

import numpy as np

from pegwise.cell.control import COMPLIANCE
from pegwise.cell.interface import DECISION_S, TICK_S, Floats, Observation, Sample, Setpoint, Verdict
from pegwise.cell.messages import ArmMessage, Message, Sink
from pegwise.cell.poses import stepped
from pegwise.core.errors import Halted
from pegwise.core.setup import Setup
from pegwise.hardware.arm import CLOSED, Arm
from pegwise.hardware.mount import limits_of, metres
from pegwise.hardware.preflight import controller_blockers
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.reports import Order, Reading
from pegwise.hardware.senses import Senses

ON_TIME_S = 0.004

_SETTLE_S, _TARE_S = 0.04, 0.048
_KEPT_READINGS, _KEPT_TICKS = 4096, 1_000_000
_JOG_LEAD_S, _JOG_GIVE_N = 0.15, 8.0


class RealCell:
    """Making one takes control of the robot and moves nothing. It raises `NotReady` with what blocks that.

    Use it on one thread; only `stop` may be set from another. A halt is for good: after a person's reset,
    close this cell and make a new one.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        sink: Sink | None = None,
        watched: bool = True,
        shared: bool = False,
        stop: threading.Event | None = None,
        on_halt: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_halt` gets the cause from another thread, also when no `step` is under way to raise it.

        A `shared` arm belongs to the robot's own program, and obeys `step` only while it is `handed_over`.
        """
        self.setup, self.limits = setup, limits_of(setup)
        self.stage = np.array([*metres(setup.stage_mm), 0, 0, math.radians(setup.stage_turn_deg)])
        self.tip_check_m = metres(setup.tip_check_mm)
        self.exposure = setup.camera.exposure or 0.0
        self.lateness_s: deque[float] = deque(maxlen=_KEPT_TICKS)
        """For each control tick, from its time until its command had been sent."""
        self._sink, self._on_halt = sink, on_halt
        self._readings: deque[Reading] = deque(maxlen=_KEPT_READINGS)
        self._zero: Floats | None = None
        self._origin_s, self._due_s, self._orders, self._open = time.monotonic(), 0.0, 0, False
        with ExitStack() as stack:
            self._senses = stack.enter_context(Senses(setup))
            if blockers := controller_blockers(setup) + self._senses.check():
                raise NotReady(blockers)
            self.sensors = self._senses.sensors
            self.worn = [worn for tracker in self._senses.trackers.values() if (worn := tracker.worn)]
            """A sentence for each gel that should be replaced."""
            arm = Arm(
                setup,
                control=True,
                shared=shared,
                cameras=self._senses.cameras,
                stop=stop,
                on_reading=self._record,
                on_end=self._ended,
            )
            self._arm = stack.enter_context(arm)
            self._senses.start(self._origin_s, sink, watched, arm.end)
            arm.wait(lambda reading: not reading.held)
            if not shared:
                self.tare()
            self._stack, self._open = stack.pop_all(), True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def time_s(self) -> float:
        return time.monotonic() - self._origin_s

    @property
    def halt(self) -> Blocker | None:
        return self._arm.ended[0] if self._arm.ended else None

    @property
    def driver_pid(self) -> int:
        return self._arm.pid

    @property
    def handed_over(self) -> bool:
        return self._arm.newest is not None and self._arm.newest.ticket > 0

    @property
    def program_stopped(self) -> bool:
        """Of a shared arm."""
        return self._arm.newest is not None and self._arm.newest.ticket < 0

    def hand_back(self, code: int) -> None:
        """The robot's own program goes on, and reads this result. The arm stays still until the next tare."""
        assert self._arm.newest is not None
        self._zero = None
        self._pass(TICK_S, hand_back=[self._arm.newest.ticket, code])

    def begin_trial(self) -> None:
        """A real cell has no truth to reset."""

    def verdict(self) -> Verdict | None:
        return None

    def publish(self, message: Message) -> None:
        if self._sink:
            self._sink(message)

    def step(self, setpoints: Sequence[Setpoint | None], duration_s: float = DECISION_S) -> Observation:
        """Steps that follow each other keep their rate, whatever the skill computes in between.

        One lasts longer while a late sensor holds the arm.
        """
        (setpoint,) = setpoints
        return self._pass(duration_s, setpoint)

    def tare(self) -> Observation:
        self._pass(_SETTLE_S)
        observation = self._pass(_TARE_S)
        samples = list(observation.samples[0])
        while len(samples) < 5:
            samples += (observation := self._pass(TICK_S)).samples[0]
        drift = np.mean([sample.wrench for sample in samples], axis=0)
        self._zero = drift if self._zero is None else self._zero + drift
        self._send(None)
        return replace(observation, samples=[[each._replace(wrench=each.wrench - drift) for each in samples]])

    def jog(self, velocity: Floats, duration_s: float = DECISION_S) -> Observation:
        """One step at a tool velocity (6,) in the base frame. It gives way to contact."""
        assert self._arm.newest is not None
        goal = stepped(np.array(self._arm.newest.pose), _JOG_LEAD_S * velocity)
        linear = np.array([1.0, 1, 1, 0, 0, 0])
        speed_m_s = float(np.linalg.norm(velocity[:3]))
        return self._pass(
            duration_s, Setpoint(goal, speed_m_s, COMPLIANCE * linear, give=_JOG_GIVE_N * linear)
        )

    def freedrive(self, duration_s: float = DECISION_S) -> Observation:
        """A person may move the arm by hand for as long as this keeps being called. No limit holds then."""
        return self._pass(duration_s, freedrive=True)

    def _pass(self, duration_s: float, setpoint: Setpoint | None = None, **more: Any) -> Observation:
        now_s = time.monotonic()
        self._due_s = (self._due_s if now_s < self._due_s + duration_s / 2 else now_s) + duration_s
        self._send(setpoint, **more)
        due_s, number = max(now_s, self._due_s - TICK_S / 2), self._orders
        try:
            last = self._arm.wait(lambda new: new.time_s > due_s and new.order == number and not new.held)
        except NotReady as error:
            raise Halted(str(error)) from None
        samples = []
        while self._readings and self._readings[0].time_s <= last.time_s:
            samples.append(self._sample(self._readings.popleft()))
        return Observation(samples[-1].time_s, [samples], self._senses.frames(), dict(self._senses.flows))

    def _send(self, setpoint: Setpoint | None, **more: Any) -> None:
        """`more` has further fields of an `Order`."""
        self._orders += 1
        zero = None if self._zero is None else self._zero.tolist()
        order = Order(self._orders, time.monotonic(), zero, **more)
        if setpoint is not None:
            arrays = setpoint.pose, setpoint.compliance, setpoint.push, setpoint.give
            asked = [np.ravel(array).tolist() for array in arrays]
            order = order._replace(setpoint=asked, speed_m_s=float(setpoint.speed_m_s))
        self._arm.send(order)

    def _sample(self, reading: Reading) -> Sample:
        wrench = np.array(reading.wrench) - (0.0 if self._zero is None else self._zero)
        return Sample(reading.time_s - self._origin_s, np.array(reading.pose), wrench)

    def _record(self, reading: Reading) -> None:
        self._readings.append(reading)
        self.lateness_s.extend(reading.lateness_s)
        if self._sink and self._open:
            time_s, pose, wrench = self._sample(reading)
            self._sink(ArmMessage(0, time_s, pose, np.array(reading.velocity), wrench))

    def _ended(self, cause: Blocker) -> None:
        if self._open and cause != CLOSED:
            self._on_halt(cause.text)
