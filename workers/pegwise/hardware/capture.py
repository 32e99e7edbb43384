"""A camera's own process: reads the device, and puts each new frame on its shelf as RGB."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import cv2
import numpy as np

from pegwise.cell.interface import Pixels
from pegwise.core.setup import Video
from pegwise.hardware.child import Channel, join
from pegwise.hardware.shelf import Shelf

_V4L2_MANUAL = 1
_SETTLING_FRAMES = 5  # a new exposure takes a few frames to show


class _Unusable(Exception):
    """Its text completes a sentence that begins with the camera's name."""


def _read(capture: cv2.VideoCapture) -> Iterator[Pixels]:
    if not capture.isOpened():
        raise _Unusable("cannot be opened. Check its source, and that no other program has it.")
    while (read := capture.read())[0]:
        yield np.asarray(read[1], np.uint8)


def _usb(video: Video) -> Iterator[Pixels]:
    capture = cv2.VideoCapture(
        f"/dev/video{video.source}" if video.source.isdigit() else video.source, cv2.CAP_V4L2
    )
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, video.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, video.height)
    capture.set(cv2.CAP_PROP_FPS, video.fps)
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
    capture.set(cv2.CAP_PROP_AUTO_WB, 0)
    if capture.isOpened() and video.exposure is not None:
        capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL)
        capture.set(cv2.CAP_PROP_EXPOSURE, video.exposure)
        manual = capture.get(cv2.CAP_PROP_AUTO_EXPOSURE) == _V4L2_MANUAL
        if not manual or abs(capture.get(cv2.CAP_PROP_EXPOSURE) - video.exposure) > 1 + 0.05 * video.exposure:
            raise _Unusable(f"does not hold an exposure of {video.exposure:g}. Choose one within its range.")
    for _ in range(_SETTLING_FRAMES):
        capture.grab()
    return _read(capture)


def _stream(video: Video) -> Iterator[Pixels]:
    # Probing and decoding threads would each hold frames back.
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "fflags;nobuffer|analyzeduration;1|fpsprobesize;0"
    return _read(cv2.VideoCapture(video.source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]))


def _file(video: Video) -> Iterator[Pixels]:
    """Over and over, at the set-up's rate."""
    due_s, played = time.monotonic(), Path(video.source).is_file()
    while played:
        played = False
        for frame in _read(cv2.VideoCapture(video.source, cv2.CAP_FFMPEG)):
            due_s, played = max(due_s + 1 / video.fps, time.monotonic()), True
            time.sleep(max(0.0, due_s - time.monotonic()))
            yield frame
    raise _Unusable(f"cannot be opened: {video.source} is not a video or a picture.")


def _realsense(video: Video) -> Iterator[Pixels]:
    try:
        import pyrealsense2 as rs
    except ImportError as error:
        raise _Unusable(f"needs libusb, and the extra: pip install '.[realsense]' ({error}).") from error
    try:
        pipeline, config = rs.pipeline(), rs.config()
        config.enable_device(video.source)
        config.enable_stream(rs.stream.color, video.width, video.height, rs.format.bgr8, video.fps)
        # A D405 takes its colour from the depth sensor, so look for the stream and not the sensor's kind.
        for sensor in pipeline.start(config).get_device().query_sensors():
            if video.exposure and any(each.stream_type() == rs.stream.color for each in sensor.profiles):
                sensor.set_option(rs.option.enable_auto_exposure, 0)
                sensor.set_option(rs.option.enable_auto_white_balance, 0)
                sensor.set_option(rs.option.exposure, video.exposure)
        for _ in range(_SETTLING_FRAMES):
            pipeline.wait_for_frames()
        while True:
            yield np.array(pipeline.wait_for_frames().get_color_frame().get_data())
    except RuntimeError as error:
        raise _Unusable(f"cannot be used ({error}). Check its cable and its serial number.") from error


def _serve(order: dict[str, Any]) -> None:
    video, (left, top, width, height) = Video.model_validate(order["video"]), order["crop"]
    shelf, last = Shelf(order["shelf"], *order["size"]), None
    for frame in {"usb": _usb, "stream": _stream, "file": _file, "realsense": _realsense}[video.kind](video):
        arrived_s = time.monotonic()
        if frame.shape[:2] != (video.height, video.width):
            given = f"{frame.shape[1]}x{frame.shape[0]}"
            raise _Unusable(f"gives {given} pictures, but the set-up says {video.width}x{video.height}.")
        # A live sensor's noise makes every frame differ.
        if video.may_repeat or video.kind == "file" or last is None or not np.array_equal(frame, last):
            upright = np.rot90(frame[top : top + height, left : left + width], video.quarter_turns)
            scaled = cv2.resize(upright, order["size"], interpolation=cv2.INTER_AREA)
            shelf.put(arrived_s, np.asarray(cv2.cvtColor(scaled, cv2.COLOR_BGR2RGB), np.uint8))
        last = frame


def _end_with_owner(channel: Channel) -> NoReturn:
    with suppress(EOFError):
        channel.receive(None)
    os._exit(0)


def main() -> None:
    channel, order = join()
    threading.Thread(target=_end_with_owner, args=(channel,), daemon=True).start()
    try:
        _serve(order)
    except _Unusable as error:
        channel.send(str(error))
    os._exit(0)


if __name__ == "__main__":
    main()
