"""Tactile flow as the console draws it, in the live view and in a replay: 8 bytes a marker."""

import struct
from collections.abc import Sequence
from typing import Any

PERIOD_S = 1 / 15
_REST_PER_PX, _FLOW_PER_PX = 10, 100
_MOST = 2**15 - 1

Places = Sequence[Sequence[float]]


def _packed(places: Places, per_px: int) -> bytes:
    values = [round(max(-_MOST, min(_MOST, value * per_px))) for place in places for value in place]
    return struct.pack(f"<{len(values)}h", *values)


def finger_arrows(name: str, rest_px: Places, flow_px: Places) -> dict[str, Any]:
    return {"name": name, "rest": _packed(rest_px, _REST_PER_PX), "flow": _packed(flow_px, _FLOW_PER_PX)}
