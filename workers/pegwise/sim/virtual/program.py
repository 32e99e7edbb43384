"""What ur_rtde's control script does on a controller, for the commands that Pegwise sends.

Times are the virtual controller's own.
"""

import math
import re
from collections import defaultdict, deque

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.sim.virtual.rig import TCP

STOPPED, PLAYING, PAUSED = 1, 2, 4
_READY, _DONE = 1, 2
_CLEAR, _SPEED_L, _SPEED_STOP, _PAYLOAD, _TEACH, _END_TEACH = 0, 10, 15, 17, 18, 19
_WATCHDOG, _GET_TCP, _STOP_SCRIPT = 35, 40, 255
_STILL = np.zeros(6)


class Program:
    def __init__(self) -> None:
        self.registers: defaultdict[str, float] = defaultdict(int)
        self.state, self.payload_kg = STOPPED, 0.0
        self.errors: deque[str] = deque(maxlen=100)
        """What a real controller would have refused, or this one cannot do."""
        self.results: deque[int] = deque(maxlen=100)
        """What each hand-over ended with."""
        self.watchdog_trips = self._offset = self._tickets = 0
        self._silent_s = 0.0
        self.stop()

    def load(self, script: bytes, delay_s: float) -> None:
        self.stop()
        if found := re.search(rb"reg_offset_int =\D*(\d+)", script):
            self._offset, self._starts_in_s = int(found[1]), delay_s
        else:
            self.errors.append("Only ur_rtde's control script can run here.")

    def play_own(self, script: bytes) -> None:
        """As `examples/hand_over.script`, but it stands still until each `hand_over`."""
        self.load(script, 0.0)
        self._own, self._ticket = True, 0

    def hand_over(self) -> None:
        self._tickets += 1
        self._ticket = self._tickets

    @property
    def _ticket(self) -> int:
        return int(self.registers[f"output_int_register_{self._offset + 12}"])

    @_ticket.setter
    def _ticket(self, ticket: int) -> None:
        self.registers[f"output_int_register_{self._offset + 12}"] = ticket

    def _take_back(self) -> None:
        echo, code = divmod(int(self.registers[f"input_int_register_{self._offset + 18}"]), 100)
        if self._speed is not None or echo != self._ticket:
            return self._abort("The arm was handed back in motion, or with no result.")
        self.results.append(code)
        self._ticket = 0

    def stop(self) -> None:
        self.state, self._busy, self._free = STOPPED, False, False
        self._own = False  # a program of the user's, with ur_rtde's script as one of its nodes
        self._speed: Floats | None = None
        self._watchdog_s = self._starts_in_s = math.inf

    def write(self, values: dict[str, float]) -> Floats | None:
        """Gives the twist, if this is a `speedL`."""
        self.registers.update(values)
        if (command := values.get(f"input_int_register_{self._offset}")) is not None:
            self._silent_s = 0.0
        return self._doubles(6) if command == _SPEED_L else None

    def tick(self, period_s: float, paused: bool) -> Floats | None:
        """The tool's velocity, or None in freedrive. After a pause the old velocity holds again."""
        self._starts_in_s -= period_s
        if self._starts_in_s <= 0:
            self.state, self._starts_in_s = PLAYING, math.inf
        if self.state != STOPPED:
            self.state = PAUSED if paused else PLAYING
        if self.state == PLAYING:
            self._silent_s += period_s
            if self._silent_s > self._watchdog_s:
                self.watchdog_trips += 1
                self.stop()
            elif not self._own or self._ticket:
                self._obey(int(self.registers[f"input_int_register_{self._offset}"]))
        if self.state != PLAYING:
            return _STILL
        return None if self._free else _STILL if self._speed is None else self._speed

    def _doubles(self, count: int) -> Floats:
        return np.array(
            [self.registers[f"input_double_register_{self._offset + n}"] for n in range(count)], float
        )

    def _obey(self, command: int) -> None:
        if command == _STOP_SCRIPT and self._own:
            return self._take_back()
        streamed = command in (_CLEAR, _SPEED_L)
        if command == _SPEED_L:
            self._speed = self._doubles(6)
        elif not streamed and not self._busy:
            self._execute(command)
        self._busy = not streamed
        self.registers[f"output_int_register_{self._offset}"] = _READY if streamed else _DONE
        if self._speed is not None and (self._free or not np.abs(self._speed).max() <= 3):
            self._abort(f"speedl cannot run with {self._speed.tolist()}{' in freedrive' * self._free}.")

    def _execute(self, command: int) -> None:
        first = float(self._doubles(1)[0])
        if command == _SPEED_STOP:
            self._speed = None
        elif command in (_TEACH, _END_TEACH):
            self._free = command == _TEACH
        elif command == _PAYLOAD:
            self.payload_kg = first
        elif command == _WATCHDOG and first > 0:
            self._watchdog_s = 1 / first
        elif command == _GET_TCP:
            for index, value in enumerate(TCP.tolist()):
                self.registers[f"output_double_register_{self._offset + index}"] = value
        elif command == _STOP_SCRIPT:
            self.stop()
        else:
            self._abort(f"Command {command} is not emulated.")

    def _abort(self, error: str) -> None:
        self.errors.append(error)
        self.stop()
