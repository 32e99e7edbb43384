"""A camera, as its owner sees it. Opening one moves nothing, so this also serves as a preview."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pegwise.cell.interface import Box, Pixels
from pegwise.core.setup import Camera, Finger, Video
from pegwise.hardware import problems
from pegwise.hardware.child import Child
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.shelf import Shelf

OPENING_S = 10.0
_FINGER_SIDE, _FIXED_SIDE = 320, 480


@dataclass(frozen=True, slots=True)
class Picture:
    """A `Frame` whose pixels are all there."""

    time_s: float
    pixels: Pixels

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    def crop(self, box: Box) -> Pixels:
        return self.pixels[box.top : box.top + box.height, box.left : box.left + box.width].copy()


def _framing(video: Camera | Finger) -> tuple[Box, tuple[int, int]]:
    """What to cut from the device's picture, and the width and height to deliver it in."""
    box = Box(*(video.crop or (0, 0, video.width, video.height)))
    if isinstance(video, Camera) and video.place == "fixed":
        side = min(box.width, box.height)
        square = Box(box.left + (box.width - side) // 2, box.top + (box.height - side) // 2, side, side)
        return square, (min(side, _FIXED_SIDE),) * 2
    scale = min(1.0, _FINGER_SIDE / max(box.width, box.height)) if isinstance(video, Finger) else 1.0
    width, height = round(scale * box.width), round(scale * box.height)
    return box, (height, width) if video.quarter_turns % 2 else (width, height)


class LiveCamera:
    """Starts at once, so that several can open side by side. `wait` says whether it works."""

    def __init__(self, video: Camera | Finger) -> None:
        self.video = video
        self.label = f"{video.place} camera" if isinstance(video, Camera) else f"{video.name} tactile sensor"
        crop, size = _framing(video)
        self.descriptor = Shelf.allocate(*size)
        self._shelf = Shelf(self.descriptor, *size)
        self._newest: Picture | None = None
        device = video.model_dump(include=set(Video.model_fields))
        order = {"video": device, "crop": crop, "size": size, "shelf": self.descriptor}
        self._child = Child("pegwise.hardware.capture", order, [self.descriptor])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.end()
        self._child.channel.close()
        os.close(self.descriptor)

    def wait(self, within_s: float = OPENING_S) -> Picture:
        """Until pictures keep coming. Raises `NotReady`."""
        stamps, deadline_s = {0.0}, time.monotonic() + within_s
        with suppress(EOFError):
            while time.monotonic() < deadline_s:
                if complaint := self._child.channel.receive(0.02):
                    raise NotReady([Blocker("camera", f"The {self.label} {complaint}")])
                if (stamp := self._shelf.newest_s()) not in stamps:
                    stamps.add(stamp)
                    deadline_s = time.monotonic() + 1.5
                if len(stamps) > 3:
                    return self.newest()
        raise NotReady([problems.camera_stale(self.label)])

    def newest(self) -> Picture:
        """After `wait`. It never blocks, so check its `time_s` against `time.monotonic`."""
        picture = self._newest
        if picture is None or picture.time_s != self._shelf.newest_s():
            picture = self._newest = Picture(*self._shelf.take())
        return picture
