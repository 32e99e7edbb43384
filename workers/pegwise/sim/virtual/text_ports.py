"""The controller's ports that speak text: dashboard, script upload, and Robotiq's two."""

import socket
from collections.abc import Callable
from itertools import takewhile

from pegwise.sim.line import SimLine
from pegwise.sim.virtual.sockets import Peer

DASHBOARD_PORT, SCRIPT_PORT, FORCE_PORT, GRIPPER_PORT = 29999, 30003, 63351, 63352
EXTERNAL_CONTROL_PORT = 50002  # on the client
GREETING = b"Connected: Universal Robots Dashboard Server\n"

_ON_THE_PEG = 200


def fetch_script(client: str) -> bytes:
    with socket.create_connection((client, EXTERNAL_CONTROL_PORT), 1.0) as link, link.makefile("rb") as lines:
        link.sendall(b"request_program\n")
        return b"".join(takewhile(lambda line: b"NODE_CONTROL_LOOP_ENDS" not in bytes(line), lines))


class LinePeer(Peer):
    def __init__(self, link: socket.socket, answer: Callable[[str], str], greeting: bytes = b"") -> None:
        super().__init__(link)
        self._answer = answer
        self.send(greeting)

    def hear(self) -> None:
        for line in self.lines():
            self.send(self._answer(line).encode())


class ScriptPeer(Peer):
    def __init__(self, link: socket.socket, run: Callable[[bytes], None]) -> None:
        super().__init__(link)
        self._run = run

    def hear(self) -> None:
        script, end, rest = self.waiting.partition(b"\nend")  # the only one that is not indented
        if end:
            self.waiting = rest
            self._run(script)


class ForcePeer(Peer):
    def publish(self, reading: list[float]) -> None:
        self.send(f"({' , '.join(f'{value:f}' for value in reading)})".encode())


class VirtualGripper:
    """A 2F's registers, whose fingers take and leave the pegs of a simulated line."""

    def __init__(self, line: SimLine) -> None:
        self._line = line
        self._values = {
            "ACT": 1,
            "GTO": 1,
            "STA": 3,
            "PRE": 255,
            "OBJ": 2,
            "FLT": 0,
            "SPE": 0,
            "FOR": 0,
            "ATR": 0,
        }
        self._position, self._activating_s = float(_ON_THE_PEG), 0.0

    def close_at_once(self) -> None:
        self._values["PRE"], self._position = 255, float(_ON_THE_PEG)

    def answer(self, line: str) -> str:
        values = self._values
        match line.split():
            case ["GET", name]:
                return f"{name} {round(self._position) if name == 'POS' else values.get(name, '?')}\n"
            case ["SET", *words]:
                for name, value in zip(words[::2], words[1::2], strict=True):
                    values["PRE" if name == "POS" else name] = min(255, max(0, int(value)))
                if not values["ACT"]:
                    values.update(STA=0, FLT=0, GTO=0)
                elif values["STA"] == 0:
                    values["STA"], self._activating_s = 1, 0.3
                self.tick(0.0)
                return "ack"
        return "?\n"

    def tick(self, period_s: float) -> None:
        values = self._values
        self._activating_s -= period_s
        if values["STA"] == 1 and self._activating_s <= 0:
            values["STA"] = 3
        if values["STA"] == 3 and values["GTO"]:
            reach, asked = period_s * (200 + values["SPE"]), values["PRE"]
            if self._position < _ON_THE_PEG <= min(asked, self._position + reach):
                self._line.close_fingers()
            elif max(asked, self._position - reach) < _ON_THE_PEG <= self._position:
                self._line.open_fingers()
            goal = min(asked, _ON_THE_PEG) if self._line.holding else asked
            self._position = min(max(goal, self._position - reach), self._position + reach)
            values["OBJ"] = 0 if self._position != goal else 2 if asked > goal else 3
