"""The PLC cycle of one cell, apart from any transport."""

import math
from dataclasses import dataclass, fields, replace
from typing import Literal

SILENT_S = 3.0
Edge = Literal["start", "abort", "reset"]


@dataclass(frozen=True)
class FromPlc:
    part_id: int = 0
    request_id: int = 0
    serial: str = ""
    lot: str = ""
    work_order: str = ""
    start: bool = False
    result_ack: bool = False
    abort: bool = False
    reset: bool = False
    plc_heartbeat: int = 0


@dataclass(frozen=True)
class ToPlc:
    """Published in this order, so that a result is whole before it is valid."""

    result_id: int = 0
    result_code: int = 0
    start_ack: bool = False
    busy: bool = False
    result_valid: bool = False
    ready: bool = False
    fault: bool = False
    robot_clear: bool = False
    current_part_id: int = 0
    state: str = ""
    heartbeat: int = 0


INPUTS = frozenset(field.name for field in fields(FromPlc))


class Handshake:
    def __init__(self) -> None:
        self.heard, self.said = FromPlc(), ToPlc()
        self._beat_s = -math.inf

    def hear(self, heard: FromPlc, now_s: float) -> list[Edge]:
        """The rising edges to act on. Whether a start may move anything is `said.ready` before this call."""
        before, self.heard, said = self.heard, heard, self.said
        if heard.plc_heartbeat != before.plc_heartbeat:
            self._beat_s = now_s
        if heard.result_ack and not before.result_ack:
            said = replace(said, result_valid=False)
        edges: list[Edge] = []
        if heard.abort and not before.abort:
            edges.append("abort")
        if heard.reset and not before.reset and not heard.abort:
            edges.append("reset")
        if heard.start and not before.start and not (said.busy or said.result_valid or heard.abort):
            said = replace(said, start_ack=True, busy=True, ready=False, robot_clear=False)
            edges.append("start")
        self.said = replace(said, start_ack=said.start_ack and heard.start)
        return edges

    def finish(self, request_id: int, code: int) -> None:
        self.said = replace(self.said, result_id=request_id, result_code=code, busy=False, result_valid=True)

    def see_cell(self, now_s: float, *, waiting: bool, fault: bool) -> None:
        heard, said = self.heard, self.said
        clear = waiting and not (fault or said.busy)
        unsettled = said.result_valid or heard.start or heard.result_ack or heard.abort
        ready = clear and not unsettled and now_s - self._beat_s < SILENT_S
        self.said = replace(said, ready=ready, robot_clear=clear, fault=fault, heartbeat=int(now_s) % 2**15)
