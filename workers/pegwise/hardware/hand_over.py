"""Sharing the arm with the user's own robot program, through ur_rtde's External Control mode.

The program writes a new ticket to an output register and enters the node that runs ur_rtde's script. Pegwise
writes its result to an input register and ends that script. The program then clears the ticket.
"""

import time

from pegwise.core.setup import Setup
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.ur import Controller, Receiver, ResultRegister

_RETURN_S = 1.0
_MOST_TICKET = 1_000_000
_NOT_TAKEN_BACK = Blocker(
    "hand_over", "The robot's program did not take the arm back. It must clear its ticket after the node."
)


class HandOver:
    def __init__(self, setup: Setup, arm: Receiver, controller: Controller) -> None:
        self.ticket = 0
        """Of the hand-over in force. With 0, the program has the arm."""
        self._arm, self._controller, self._results = arm, controller, ResultRegister(setup)
        self._seen = arm.ticket()

    def wait(self) -> None:
        """One tick while the program has the arm. Only a ticket that changes hands over: registers outlive
        the program that wrote them."""
        before, self._seen = self._seen, self._arm.ticket()
        if self._arm.stopped():
            self._controller.forget_watchdog()
        elif not (
            self._arm.playing() and self._controller.playing()
        ):  # each connection hears of it by itself
            self._seen = before
        elif 0 < self._seen <= _MOST_TICKET and self._seen != before:
            self._controller.prepare()
            self.ticket = self._seen
        else:
            self._controller.feed_watchdog()

    def hand_back(self, code: int) -> None:
        self._results.write(code, self.ticket)
        self._controller.end_motion()  # it would outlast the script, and fight the program's next move
        deadline_s = time.monotonic() + _RETURN_S
        # ur_rtde takes the command back after 2 ms, and a CB3 looks only every 8.
        while self._arm.ticket() == self.ticket:
            if time.monotonic() > deadline_s or not self._arm.playing():
                raise NotReady([_NOT_TAKEN_BACK])
            self._controller.stop_script()
        self.ticket = 0
