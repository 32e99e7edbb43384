import json
import uuid

import numpy as np
import pytest
from mcap.reader import make_reader
from scipy.spatial.transform import Rotation

from pegwise.cell.messages import ArmMessage, ImageMessage, SkillMessage
from pegwise.cell.recording import read_recording
from pegwise.core.errors import BadInput
from pegwise.jobs.stream import Stream

RNG = np.random.default_rng(0)


def record(path, messages):
    live = []
    stream = Stream(uuid.uuid4(), live.append)
    stream(SkillMessage(0.0, "idle", None))  # before the recording
    stream.start_recording(path, {"part": "轴套"})
    for message in messages:
        stream(message)
    assert stream.end_recording()
    stream.close()
    return live


def arm(time_s):
    return ArmMessage(0, time_s, *RNG.normal(size=(3, 6)))


def test_what_a_skill_learns_from_comes_back_exactly(tmp_path):
    written = []
    for tick in range(1, 101):
        colour, grey = RNG.integers(0, 256, (40, 50, 3), np.uint8), RNG.integers(0, 256, (22, 22), np.uint8)
        written += [
            arm(tick),
            ImageMessage("sweep", tick, 1.7e9, colour),
            ImageMessage("seam", tick, 1.7e9, grey),
        ]
        written += [SkillMessage(tick, "search", None if tick % 2 else -0.5)]
    live = record(tmp_path / "a.mcap", written)
    for before, after in zip(written, read_recording(tmp_path / "a.mcap"), strict=True):
        for field in before.__slots__:
            assert np.array_equal(getattr(before, field), getattr(after, field))
    assert {message["stream"] for message in live} == {"seam", "samples"}
    forces = [force for message in live for force in message.get("force_n", [])]
    assert forces == [message.wrench[:3].tolist() for message in written[::4]]


def test_pictures_and_poses_use_foxgloves_schemas(tmp_path):
    tick, red = arm(1.5), np.full((480, 640, 3), (200, 20, 20), np.uint8)
    record(tmp_path / "a.mcap", [tick, ImageMessage("wrist", 1.5, 1.7e9, red)])
    with (tmp_path / "a.mcap").open("rb") as file:
        reader = make_reader(file)
        found = {schema.name: json.loads(message.data) for schema, _, message in reader.iter_messages()}
        assert next(reader.iter_metadata()).metadata == {"part": "轴套", "format_version": "1"}
    image, turn = found["foxglove.CompressedImage"], found["foxglove.PoseInFrame"]["pose"]["orientation"]
    assert (image["format"], image["timestamp"]) == ("jpeg", {"sec": 1, "nsec": 500_000_000})
    assert [turn[axis] for axis in "xyzw"] == pytest.approx(Rotation.from_rotvec(tick.pose[3:]).as_quat())
    assert np.abs(list(read_recording(tmp_path / "a.mcap"))[-1].pixels.astype(int) - red).max() <= 3


def test_a_cut_or_damaged_recording_is_refused_by_name(tmp_path):
    path = tmp_path / "a.mcap"
    record(path, [arm(tick) for tick in range(1, 200)])
    whole = path.read_bytes()
    for content in (
        b"",
        b"text",
        whole[:20],
        whole[: len(whole) // 2],
        whole[:900] + bytes(50) + whole[950:],
    ):
        path.write_bytes(content)
        with pytest.raises(BadInput, match=r"a\.mcap"):
            list(read_recording(path))
