"""A recording, thinned and packed for the console's player. Times count from its first message."""

import base64
import json
import math
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgpack
from fastapi import Response
from mcap.exceptions import McapError
from mcap.reader import McapReader, make_reader
from zstandard import ZstdError

from pegwise.core import arrows
from pegwise.server.problems import Refusal

MAX_FRAMES = 600
"""Of each camera and finger, however long the recording is."""
MAX_SAMPLES = 4000
_CURVES = ["/arms/0", "/skill"]
_PICTURES = {f"/images/{name}" for name in ("wrist", "fixed", "overview", "seam", "sight")}


class Replay(Response):
    media_type = "application/vnd.msgpack"


def replay(path: Path, *, pictures: bool = True) -> Replay:
    try:
        with path.open("rb") as file:
            return Replay(
                msgpack.packb(_thinned(make_reader(file, validate_crcs=True), None if pictures else _CURVES))
            )
    except (McapError, ZstdError, struct.error, ValueError, KeyError) as error:
        raise Refusal(422, "This file is not a whole recording, so it cannot be replayed.") from error


def _thinned(reader: McapReader, topics: list[str] | None) -> dict[str, Any]:
    summary = reader.get_summary()
    if summary is None or summary.statistics is None:
        raise ValueError("the summary is missing")
    start_ns = summary.statistics.message_start_time
    duration_s = (summary.statistics.message_end_time - start_ns) / 1e9
    frame_s, sample_s = max(arrows.PERIOD_S, duration_s / MAX_FRAMES), max(0.001, duration_s / MAX_SAMPLES)
    pictures: dict[str, list[dict[str, Any]]] = defaultdict(list)
    fingers: dict[str, list[dict[str, Any]]] = defaultdict(list)
    forces: dict[int, tuple[float, float, float]] = {}
    decisions: dict[int, dict[str, Any]] = {}
    slots: dict[str, int] = {}
    for _, channel, record in reader.iter_messages(topics):
        topic, time_s = channel.topic, (record.log_time - start_ns) / 1e9
        if topic == "/arms/0":
            x, y, z = json.loads(record.data)["wrench"][:3]
            slot, force = int(time_s / sample_s), (math.hypot(x, y, z), math.hypot(x, y), time_s)
            forces[slot] = max(force, forces.get(slot, force))  # so that no peak is lost
        elif topic == "/skill":
            told = json.loads(record.data)
            decision = {"time_s": time_s, "phase": told["phase"], "depth_mm": told.get("depth_mm")}
            decisions[int(time_s / sample_s)] = decision
        elif (topic in _PICTURES or topic.startswith("/tactile/")) and slots.get(topic) != time_s // frame_s:
            slots[topic], body = int(time_s // frame_s), json.loads(record.data)
            name = topic.rpartition("/")[2]
            if topic in _PICTURES:
                data = base64.b64decode(body["data"])
                pictures[name].append({"time_s": time_s, "format": body["format"], "data": data})
            else:
                drawn = arrows.finger_arrows(name, body["rest_px"], body["flow_px"])
                fingers[name].append({"time_s": time_s, **drawn})
    return {
        "about": {key: text for entry in reader.iter_metadata() for key, text in entry.metadata.items()},
        "duration_s": duration_s,
        "pictures": pictures,
        "fingers": [fingers[name] for name in sorted(fingers)],
        "decisions": list(decisions.values()),
        "forces": [{"time_s": t, "total_n": total, "sideways_n": side} for total, side, t in forces.values()],
    }
