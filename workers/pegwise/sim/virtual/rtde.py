"""The controller's side of RTDE, version 2."""

import re
import socket
import struct
from collections.abc import Mapping
from typing import Any, Protocol

from pegwise.sim.virtual.sockets import Peer

PORT = 30004

_OUTPUTS = {
    "VECTOR6D": r"(target|actual)_(q|qd|current|TCP_pose|TCP_speed)|target_(qdd|moment)|actual_TCP_force"
    r"|joint_(control_output|temperatures)|actual_(joint_voltage|current_as_torque)|ft_raw_wrench"
    r"|payload_inertia",
    "VECTOR3D": r"actual_tool_accelerometer|payload_cog",
    "VECTOR6INT32": r"joint_mode",
    "UINT64": r"actual_digital_(in|out)put_bits",
    "UINT32": r"runtime_state|(robot|safety)_status_bits",
    "INT32": r"(robot|safety)_mode|output_int_register_\d\d?",
    "DOUBLE": r"timestamp|speed_scaling|target_speed_fraction|payload|output_double_register_\d\d?"
    r"|actual_(execution_time|momentum|main_voltage|robot_voltage|robot_current)"
    r"|standard_analog_(in|out)put[01]",
}
_INPUTS = {
    "INT32": r"input_int_register_\d\d?",
    "DOUBLE": r"input_double_register_\d\d?|speed_slider_fraction|standard_analog_output_[01]",
    "UINT8": r"(standard|tool|configurable)_digital_output(_mask)?|standard_analog_output_(mask|type)",
    "UINT32": r"speed_slider_mask",
    "VECTOR6D": r"external_force_torque",
}
_CODES = {
    **{"VECTOR6D": "dddddd", "VECTOR3D": "ddd", "VECTOR6INT32": "iiiiii"},
    **{"UINT64": "Q", "UINT32": "I", "UINT8": "B", "INT32": "i", "DOUBLE": "d"},
}


class Host(Protocol):
    @property
    def version(self) -> tuple[int, int]: ...

    def in_use(self, name: str, asker: "RtdePeer") -> bool: ...

    def take(self, values: dict[str, float]) -> None: ...

    def complain(self, error: str) -> None: ...


def _types(names: list[str], table: dict[str, str]) -> list[str]:
    return [next((kind for kind in table if re.fullmatch(table[kind], name)), "NOT_FOUND") for name in names]


def _names(payload: bytes) -> list[str]:
    return payload.decode().rstrip(",").split(",")


def _layout(types: list[str]) -> struct.Struct:
    return struct.Struct(">B" + "".join(_CODES.get(kind, "") for kind in types))


class RtdePeer(Peer):
    def __init__(self, link: socket.socket, host: Host, rate_hz: int) -> None:
        super().__init__(link)
        self.owned: set[str] = set()
        self._host, self._rate_hz, self._every, self._started = host, rate_hz, 1, False
        self._outputs: list[tuple[str, tuple[int, ...]]] = []
        self._output_layout = _layout([])
        self._recipes: dict[int, tuple[list[str], struct.Struct]] = {}

    def hear(self) -> None:
        while len(self.waiting) >= 3 and len(self.waiting) >= (size := int.from_bytes(self.waiting[:2])):
            if size < 3:
                raise ValueError("not an RTDE frame")
            kind, payload, self.waiting = self.waiting[2:3], self.waiting[3:size], self.waiting[size:]
            if kind == b"U":
                self._write(payload)
            else:
                self._frame(kind, self._answer(kind, payload))

    def publish(self, tick: int, state: Mapping[str, Any]) -> None:
        """What is not in `state`, such as the joints, reads as zero."""
        if self._started and tick % self._every == 0:
            values = [1]
            for name, zeros in self._outputs:
                values += state.get(name, zeros) if len(zeros) > 1 else (state.get(name, 0),)
            self._frame(b"U", self._output_layout.pack(*values))

    def _frame(self, kind: bytes, payload: bytes) -> None:
        self.send(struct.pack(">Hc", 3 + len(payload), kind) + payload)

    def _answer(self, kind: bytes, payload: bytes) -> bytes:
        match kind:
            case b"V":
                return bytes([payload == b"\x00\x02"])
            case b"v":
                return struct.pack(">4I", *self._host.version, 0, 1)
            case b"O":
                (rate_hz,), names = struct.unpack_from(">d", payload), _names(payload[8:])
                types = _types(names, _OUTPUTS)
                self._every = round(self._rate_hz / rate_hz) if 1 <= rate_hz <= self._rate_hz else 1
                known = [(name, each) for name, each in zip(names, types, strict=True) if each in _CODES]
                self._outputs = [(name, (0,) * len(_CODES[each])) for name, each in known]
                self._output_layout = _layout(types)
                return b"\x01" + ",".join(types).encode()
            case b"I":
                return self._add_recipe(_names(payload))
            case b"S" | b"P":
                self._started = kind == b"S"
                return b"\x01"
        raise ValueError("not an RTDE request")

    def _add_recipe(self, names: list[str]) -> bytes:
        known = zip(names, _types(names, _INPUTS), strict=True)
        types = ["IN_USE" if self._host.in_use(name, self) else kind for name, kind in known]
        number = len(self._recipes) + 1 if set(types) <= set(_CODES) else 0
        if number:
            self._recipes[number] = names, _layout(types)
            self.owned.update(names)
        return bytes([number]) + ",".join(types).encode()

    def _write(self, payload: bytes) -> None:
        if not payload or payload[0] not in self._recipes:
            return  # ur_rtde sends such packets while it reconnects
        names, layout = self._recipes[payload[0]]
        if len(payload) != layout.size:
            return self._host.complain(f"Recipe {payload[0]} takes {layout.size} bytes, not {len(payload)}.")
        self._host.take(dict(zip(names, layout.unpack(payload)[1:], strict=False)))
