"""The arm's own process: the force loop and the guard, at the controller's rate. It never reconnects."""

import gc
import os
import signal
import time
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from pegwise.cell.control import command
from pegwise.cell.interface import TICK_S, Floats, Sample, Setpoint
from pegwise.core.setup import RATE_HZ, Setup
from pegwise.hardware import problems
from pegwise.hardware.child import Channel, join
from pegwise.hardware.freshness import Freshness
from pegwise.hardware.hand_over import HandOver
from pegwise.hardware.mount import Mount, limits_of
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.reports import Order, Reading
from pegwise.hardware.robotiq import ForceStream
from pegwise.hardware.shelf import Stamps
from pegwise.hardware.ur import Controller, Receiver, fit_for_wire

STARTING_S = 20
_HUNG_S = 10
_SAMPLE_HOLD_S, _FRAME_HOLD_S = 0.05, 0.1
_STILL = np.zeros(6)
_UNFIT = Blocker("guard", "The skill asked for a motion that cannot be made. Teach the part again.")


class _Driver:
    def __init__(self, channel: Channel, brief: dict[str, Any]) -> None:
        self._channel, self._brief = channel, brief
        self._setup = setup = Setup.model_validate_json(brief["setup"])
        self._limits, self._mount = limits_of(setup), Mount(setup)
        self._period_s = 1 / RATE_HZ[setup.robot.model]
        self._link = Freshness(problems.LINK_SILENT, _SAMPLE_HOLD_S, self._limits.sample_age_s)
        # A little longer, so that a silent link gets the blame for the force that it also silences.
        self._force = Freshness(problems.FORCE_STALE, _SAMPLE_HOLD_S, self._limits.sample_age_s + 0.05)
        self._cameras = {
            Stamps(shelf): Freshness(
                problems.camera_stale(label), max(_FRAME_HOLD_S, 1.9 / fps), self._limits.frame_age_s
            )
            for shelf, label, fps in brief["cameras"]
        }
        self._sources = [self._link, self._force, *self._cameras.values()]
        self._controller: Controller | None = None
        self._shared: HandOver | None = None
        self._order = Order(0, 0.0)
        self._setpoint: Setpoint | None = None
        self._lateness_s: list[float] = []

    def connect(self) -> None:
        setup = self._setup
        self._arm = Receiver(setup)
        self._wrench = (
            ForceStream(setup.robot.host).newest if setup.force.kind == "ft300" else self._arm.wrench
        )
        gc.freeze()  # a full collection would take several ticks
        if self._brief["control"]:
            if blockers := self._arm.blockers(in_control=False):
                raise NotReady(blockers)
            self._controller = Controller(setup, shared=self._brief["shared"])
            if self._brief["shared"]:
                self._shared = HandOver(setup, self._arm, self._controller)
            # This thread alone, and not on one core: ur_rtde spins while it waits for its other threads.
            if len(os.sched_getaffinity(0)) > 1:
                with suppress(PermissionError):
                    os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
            if self._shared is None:
                self._controller.prepare()

    def run(self) -> None:
        """Until the owner ends it. Raises `NotReady` for a fault, and `EOFError` if the owner dies."""
        period_s, due_s, stamp = self._period_s, time.monotonic(), None
        while not self._order.end:
            signal.alarm(_HUNG_S)
            time.sleep(max(0.0, due_s - time.monotonic()))
            # Keep the tick just behind the controller's, so that samples are fresh and their stamps true.
            early = self._arm.timestamp() == stamp
            if early:
                time.sleep(period_s / 16)
            stamp = self._arm.timestamp()
            self._tick(stamp, due_s)
            due_s += period_s * (1 + (1 / 16 if early else -1 / 160))
            while due_s < (now_s := time.monotonic()):
                self._lateness_s.append(now_s - due_s)  # a tick that was missed altogether
                due_s += period_s

    def let_go(self) -> None:
        """A shared script is not ended, or the user's program would go on. The owner stops that program."""
        if self._controller and not self._lent:
            signal.alarm(1)
            self._controller.send(_STILL)
            time.sleep(2 * TICK_S)
            if self._shared is None:
                self._controller.stop_script()

    @property
    def _lent(self) -> bool:
        """The user's own program has the arm."""
        return self._shared is not None and self._shared.ticket == 0

    def _tick(self, stamp: float, due_s: float) -> None:
        self._take_orders()
        now_s, tcp_pose, reading = time.monotonic(), self._arm.pose(), self._wrench()
        fresh = self._link.see(stamp, now_s)
        self._force.see(reading, now_s)  # a live sensor's noise makes every reading differ
        for shelf, camera in self._cameras.items():
            camera.see(arrived_s := shelf.newest_s(), now_s, arrived_s)
        blockers = self._arm.blockers(in_control=None if self._lent else self._controller is not None)
        blockers += [source.blocker for source in self._sources if source.lost]
        if self._link.lost or problems.LINK_CLOSED in blockers or (blockers and self._controller):
            raise NotReady(blockers[:1] if self._controller or not self._link.lost else [self._link.blocker])
        held = any(source.late for source in self._sources)
        pose, wrench = self._mount.convert(tcp_pose, reading or [0.0] * 6)
        if self._shared and self._lent:
            self._shared.wait()
        elif self._shared and (back := self._order.hand_back) and back[0] == self._shared.ticket:
            self._order = self._order._replace(hand_back=None)
            self._shared.hand_back(back[1])
        elif self._controller:
            velocity = self._velocity(Sample(now_s, pose, wrench), held)
            if not self._controller.connected():
                raise NotReady([problems.LINK_CLOSED])
            if not self._controller.send(velocity):
                time.sleep(2 * TICK_S)  # the reason comes on the other connection
                raise NotReady([*self._arm.blockers(in_control=True), problems.PROGRAM_STOPPED][:1])
        self._lateness_s.append(time.monotonic() - due_s)
        if fresh and len(self._lateness_s) >= round(TICK_S / self._period_s):
            state = now_s, pose.tolist(), self._arm.velocity(), wrench.tolist()
            ticket = 0 if self._shared is None else -1 if self._arm.stopped() else self._shared.ticket
            late_s = self._lateness_s[-1000:]
            self._channel.send(Reading(*state, self._order.number, held, late_s, ticket, blockers))
            self._lateness_s = []

    def _take_orders(self) -> None:
        while not self._order.end and (message := self._channel.receive(0)) is not None:
            self._order, self._setpoint = Order(*message), None
            if arrays := self._order.setpoint:
                if any(len(array) != 6 for array in arrays):
                    raise NotReady([_UNFIT])
                pose, compliance, push, give = np.array(arrays, float)
                self._setpoint = Setpoint(pose, self._order.speed_m_s, compliance, push, give)

    def _velocity(self, sample: Sample, held: bool) -> Floats | None:
        order, age_s = self._order, sample.time_s - self._order.sent_s
        if order.zero is None or held:
            return _STILL
        if order.freedrive and age_s < self._limits.setpoint_age_s:
            return None
        tared = sample._replace(wrench=sample.wrench - order.zero)
        velocity, fault = command(tared, self._setpoint, self._limits, setpoint_age_s=age_s)
        if fault or not fit_for_wire(velocity, sample.pose, self._limits):
            raise NotReady([Blocker("guard", fault) if fault else _UNFIT])
        return velocity


def main() -> NoReturn:
    signal.alarm(STARTING_S)  # ends this process even while ur_rtde hangs with the interpreter's lock
    channel, brief = join()
    driver = _Driver(channel, brief)
    try:
        driver.connect()
        driver.run()
    except NotReady as fault:
        channel.send({"blockers": fault.blockers})
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    with suppress(Exception):
        driver.let_go()
    os._exit(0)  # ur_rtde's destructors block, and its threads try to reconnect


if __name__ == "__main__":
    main()
