"""Robotiq's FT 300-S and 2F gripper, through the ports that their URCaps open on the controller."""

import re
import socket
import threading
import time
from contextlib import suppress
from typing import Self

from pegwise.core.errors import BadInput, Halted
from pegwise.core.setup import Setup
from pegwise.hardware.problems import Blocker, NotReady

FORCE_PORT, GRIPPER_PORT = 63351, 63352

_RECORD = re.compile(rb"\(([^()]*)\)")
_ACTIVE, _GRASPED = 3, 2
_NEEDS_ACTIVATION = (5, 7)
_PATIENCE_S = 10.0


class ForceRecords:
    """The FT 300-S's text stream, which may break anywhere and need not have line ends."""

    def __init__(self) -> None:
        self.newest: list[float] | None = None  # N and N m, along the sensor's axes
        self._rest = b""

    def feed(self, received: bytes) -> None:
        whole, end, rest = (self._rest + received).rpartition(b")")
        self._rest = rest[-200:]
        for record in reversed(_RECORD.findall(whole + end)):
            with suppress(ValueError):
                if len(values := [float(text) for text in record.split(b",")]) == 6:
                    self.newest = values
                    return


class ForceStream:
    def __init__(self, host: str) -> None:
        try:
            self._link = socket.create_connection((host, FORCE_PORT), 2.0)
        except OSError as error:
            text = "The FT 300-S does not answer. Check its cable, and that its URCap is running."
            raise NotReady([Blocker("force_stale", text)]) from error
        self._link.setblocking(False)
        self._records = ForceRecords()

    def newest(self) -> list[float] | None:
        """Never waits. A broken stream repeats its last record, which the driver takes for stale."""
        with suppress(OSError):
            self._records.feed(self._link.recv(1 << 16))
        return self._records.newest


class Gripper:
    """Needs no control of the arm. Raises `NotReady`, or `Halted` once `stop` is set."""

    def __init__(self, setup: Setup, stop: threading.Event | None = None) -> None:
        if setup.gripper is None:
            raise BadInput("This cell's set-up has no gripper.")
        self._setup, self._stop = setup.gripper, stop or threading.Event()
        try:
            self._link = socket.create_connection((setup.robot.host, GRIPPER_PORT), 2.0)
        except OSError as error:
            raise _trouble("does not answer. Check its cable, and that its URCap is running") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()

    @property
    def holding(self) -> bool:
        return self._get("OBJ") == _GRASPED

    def check(self) -> None:
        fault = self._get("FLT")
        if fault and fault not in _NEEDS_ACTIVATION:
            raise _trouble(f"reports fault {fault}. Activate it again, with nothing in its fingers")
        if fault or self._get("STA") != _ACTIVE:
            raise _trouble("is not active. Activate it, with nothing in its fingers")

    def activate(self) -> None:
        """The fingers make a full stroke, unless the gripper is active already."""
        if self._get("STA") != _ACTIVE or self._get("FLT"):
            self._set("ACT 0 ATR 0")
            self._await("STA", {0})
            self._set("ACT 1")
            self._await("STA", {_ACTIVE})

    def grip(self) -> bool:
        """Whether the fingers closed on something."""
        return self._move(255) == _GRASPED

    def release(self) -> None:
        self._move(self._setup.opening)

    def _move(self, position: int) -> int:
        self.check()
        self._set(f"POS {position} SPE {self._setup.speed} FOR {self._setup.force} GTO 1")
        self._await("PRE", {position})
        return self._await("OBJ", {1, 2, 3})

    def _await(self, name: str, wanted: set[int]) -> int:
        deadline_s = time.monotonic() + _PATIENCE_S
        while (value := self._get(name)) not in wanted:
            if self._stop.wait(0.01) or time.monotonic() > deadline_s:
                self._ask("SET GTO 0")
                raise (
                    Halted("Stop was pressed.") if self._stop.is_set() else _trouble("did not finish moving")
                )
        return value

    def _set(self, pairs: str) -> None:
        if self._stop.is_set():
            raise Halted("Stop was pressed.")
        if self._ask(f"SET {pairs}") != "ack":
            raise _trouble("refused a command. Check its URCap")

    def _get(self, name: str) -> int:
        if not (found := re.fullmatch(rf"{name} (\d+)", self._ask(f"GET {name}"))):
            raise _trouble("cannot be read. Check its cable")
        return int(found[1])

    def _ask(self, request: str) -> str:
        try:
            self._link.sendall(f"{request}\n".encode())
            return self._link.recv(1024).decode(errors="replace").strip()
        except OSError as error:
            raise _trouble("does not answer. Check its cable") from error


def _trouble(text: str) -> NotReady:
    return NotReady([Blocker("gripper", f"The gripper {text}.")])
