"""MCAP recordings of a cell's messages: the one writer and the one reader.

Messages are JSON. A message's log time is the cell's clock, and an image's publish time is its Unix time.
"""

import base64
import json
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import cv2
import numpy as np
from mcap.exceptions import McapError
from mcap.reader import McapReader, make_reader
from mcap.writer import Writer
from zstandard import ZstdError

from pegwise.cell.messages import LOSSLESS, ArmMessage, Flow, ImageMessage, ImageTopic, Message, SkillMessage
from pegwise.core.errors import BadInput

FORMAT_VERSION = "1"
JPEG_QUALITY = 75
_POSE_PERIOD_S = 0.03  # the copy of the pose that Foxglove's 3-D panel draws needs no more


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


_NUMBER, _TEXT, _INTEGER = {"type": "number"}, {"type": "string"}, {"type": "integer"}
_SIX = {"type": "array", "items": _NUMBER, "minItems": 6, "maxItems": 6}
_XYZ = dict.fromkeys("xyz", _NUMBER)
_STAMPED = {"timestamp": _object(sec=_INTEGER, nsec=_INTEGER) | {"title": "time"}, "frame_id": _TEXT}
_PLACES = {"type": "array", "items": {"type": "array", "items": _NUMBER, "minItems": 2, "maxItems": 2}}
_IMAGE, _POSE = "foxglove.CompressedImage", "foxglove.PoseInFrame"
_ARM, _FLOW, _SKILL = "pegwise.Arm", "pegwise.Flow", "pegwise.Skill"
_SCHEMAS = {
    _IMAGE: _object(**_STAMPED, data=_TEXT | {"contentEncoding": "base64"}, format=_TEXT),
    _POSE: _object(
        **_STAMPED, pose=_object(position=_object(**_XYZ), orientation=_object(**_XYZ, w=_NUMBER))
    ),
    _ARM: _object(arm=_INTEGER, pose=_SIX, velocity=_SIX, wrench=_SIX),
    _FLOW: _object(finger=_TEXT, rest_px=_PLACES, flow_px=_PLACES),
    _SKILL: _object(phase=_TEXT, depth_mm=_NUMBER, action=_SIX),
}


@dataclass(frozen=True, slots=True)
class EncodedImage:
    """An image compressed once, for the recording and the live view alike."""

    topic: ImageTopic
    time_s: float
    wall_s: float
    format: Literal["jpeg", "png"]
    data: bytes


def encode_image(message: ImageMessage) -> EncodedImage:
    pixels = message.pixels if message.pixels.ndim == 2 else cv2.cvtColor(message.pixels, cv2.COLOR_RGB2BGR)
    if message.topic in LOSSLESS:
        data = cv2.imencode(".png", pixels)[1].tobytes()
        return EncodedImage(message.topic, message.time_s, message.wall_s, "png", data)
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    return EncodedImage(message.topic, message.time_s, message.wall_s, "jpeg", data)


def _nanoseconds(time_s: float) -> int:
    return round(time_s * 1e9)


def _stamped(time_s: float, frame_id: str) -> dict[str, Any]:
    sec, nsec = divmod(_nanoseconds(time_s), 10**9)
    return {"timestamp": {"sec": sec, "nsec": nsec}, "frame_id": frame_id}


def _pose_in_frame(pose: list[float]) -> dict[str, Any]:
    angle = math.hypot(*pose[3:])
    scale = math.sin(angle / 2) / angle if angle else 0.5
    quaternion = [scale * part for part in pose[3:]] + [math.cos(angle / 2)]
    position, orientation = zip("xyz", pose[:3], strict=True), zip("xyzw", quaternion, strict=True)
    return {"pose": {"position": dict(position), "orientation": dict(orientation)}}


class RecordingWriter:
    """Writing compresses and waits for the disk, so keep it off the control thread."""

    def __init__(self, path: Path, about: dict[str, str]) -> None:
        self._file = path.open("wb")
        self._writer = Writer(self._file)
        self._writer.start(library="pegwise")
        self._writer.add_metadata("pegwise", about | {"format_version": FORMAT_VERSION})
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._pose_due_s: dict[int, float] = {}

    def write(self, message: EncodedImage | ArmMessage | Flow | SkillMessage) -> None:
        time_s = message.time_s
        if isinstance(message, EncodedImage):
            image = {"format": message.format, "data": base64.b64encode(message.data).decode()}
            body = _stamped(time_s, message.topic) | image
            self._add(f"/images/{message.topic}", _IMAGE, time_s, body, message.wall_s)
        elif isinstance(message, SkillMessage):
            depth = {} if message.depth_mm is None else {"depth_mm": float(message.depth_mm)}
            action = {} if message.action is None else {"action": message.action}
            self._add("/skill", _SKILL, time_s, {"phase": message.phase, **depth, **action})
        elif isinstance(message, Flow):
            markers = {"rest_px": message.rest_px.tolist(), "flow_px": message.flow_px.tolist()}
            self._add(f"/tactile/{message.finger}", _FLOW, time_s, {"finger": message.finger, **markers})
        else:
            pose, topic = message.pose.tolist(), f"/arms/{message.arm}"
            body = {"pose": pose, "velocity": message.velocity.tolist(), "wrench": message.wrench.tolist()}
            self._add(topic, _ARM, time_s, {"arm": message.arm, **body})
            if time_s >= self._pose_due_s.get(message.arm, 0.0):
                self._pose_due_s[message.arm] = time_s + _POSE_PERIOD_S
                self._add(f"{topic}/pose", _POSE, time_s, _stamped(time_s, "base") | _pose_in_frame(pose))

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]

    def _add(self, topic: str, schema: str, time_s: float, body: object, wall_s: float | None = None) -> None:
        if schema not in self._schemas:
            text = json.dumps({"title": schema} | _SCHEMAS[schema]).encode()
            self._schemas[schema] = self._writer.register_schema(schema, "jsonschema", text)
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "json", self._schemas[schema])
        data = json.dumps(body).encode()
        self._writer.add_message(
            self._channels[topic], _nanoseconds(time_s), data, _nanoseconds(wall_s or time_s)
        )


@contextmanager
def _opened(path: Path) -> Iterator[McapReader]:
    try:
        with path.open("rb") as file:
            yield make_reader(file, validate_crcs=True)
    except (OSError, McapError, ZstdError, struct.error, ValueError, KeyError) as error:
        raise BadInput(f"{path}: this is not a whole recording. Download it again.") from error


def read_about(path: Path) -> dict[str, str]:
    """What the writer was told about the recording."""
    with _opened(path) as reader:
        return {k: v for entry in reader.iter_metadata() for k, v in entry.metadata.items()}


def read_recording(path: Path, topics: list[str] | None = None) -> Iterator[Message]:
    """The messages that were written, in the order of the cell's clock. Other topics are passed over."""
    with _opened(path) as reader:
        for schema, channel, record in reader.iter_messages(topics):
            name, time_s = schema and schema.name, record.log_time / 1e9
            if name not in (_IMAGE, _ARM, _FLOW, _SKILL):
                continue
            body = json.loads(record.data)
            if name == _IMAGE:
                topic = cast(ImageTopic, channel.topic.removeprefix("/images/"))
                yield ImageMessage(topic, time_s, record.publish_time / 1e9, _decode(body["data"]))
            elif name == _ARM:
                vectors = (np.array(body[key], float) for key in ("pose", "velocity", "wrench"))
                yield ArmMessage(body["arm"], time_s, *vectors)
            elif name == _FLOW:
                yield Flow(body["finger"], time_s, np.array(body["rest_px"]), np.array(body["flow_px"]))
            else:
                action = tuple(body["action"]) if "action" in body else None
                yield SkillMessage(time_s, body["phase"], body.get("depth_mm"), action)


def _decode(text: str) -> np.typing.NDArray[np.uint8]:
    pixels = cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("an image is damaged")
    return np.asarray(pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)
