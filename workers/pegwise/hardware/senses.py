"""A real cell's camera and tactile fingers: frames for the skill, and pictures and flow for the sink."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

import cv2
import numpy as np

from pegwise.cell import fixed_camera
from pegwise.cell.interface import WRIST, Frame
from pegwise.cell.messages import Flow, ImageMessage, Sink
from pegwise.core.errors import BadInput
from pegwise.core.sensors import Sensors
from pegwise.core.setup import Setup
from pegwise.hardware.cameras import LiveCamera, Picture
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.tactile.tracker import Tracker

_LOOK_S = 0.008
_LOST_FRAMES = 2


class Senses:
    """Opens all devices at once. `check` then says which of them do not work."""

    def __init__(self, setup: Setup) -> None:
        self._place, self._origin_s = setup.camera.place, 0.0
        self._stack, self._closed = ExitStack(), threading.Event()
        self._camera = self._stack.enter_context(LiveCamera(setup.camera))
        by_name = sorted(setup.fingers, key=lambda finger: finger.name)
        self._fingers: dict[str, LiveCamera] = {
            finger.name: self._stack.enter_context(LiveCamera(finger)) for finger in by_name
        }
        self.cameras = [self._camera, *self._fingers.values()]
        self.trackers: dict[str, Tracker] = {}
        self.flows: dict[str, Flow] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._stack.close()

    @property
    def sensors(self) -> Sensors:
        markers = max((len(tracker.rest_px) for tracker in self.trackers.values()), default=0)
        return Sensors(camera=self._place, fingers=tuple(self._fingers), markers=markers)

    def check(self) -> list[Blocker]:
        """Also zeroes the fingers: what they show now counts as rest."""
        blockers = []
        for name, camera in {"": self._camera, **self._fingers}.items():
            try:
                picture = camera.wait()
                if name:
                    self.trackers[name] = Tracker(picture.pixels, f"The {camera.label}")
            except NotReady as error:
                blockers += error.blockers
            except BadInput as error:
                blockers.append(Blocker("gel", f"{error}."))
        if len(counts := {len(tracker.rest_px) for tracker in self.trackers.values()}) > 1:
            shown = " and ".join(map(str, sorted(counts)))
            blockers.append(Blocker("gel", f"The fingers show {shown} markers. Crop them to the same grid."))
        return blockers

    def start(
        self, origin_s: float, sink: Sink | None, watched: bool, halt: Callable[[Blocker], None]
    ) -> None:
        """`origin_s` is the zero of the cell's clock."""
        self._origin_s = origin_s
        for name, tracker in self.trackers.items():
            self.flows[name] = Flow(name, 0.0, tracker.rest_px, np.zeros_like(tracker.rest_px))
        if self.trackers or (sink and watched):
            thread = threading.Thread(
                target=self._run, args=(sink or (lambda _: None), watched, halt), name="senses", daemon=True
            )
            thread.start()
            self._stack.callback(thread.join)

    def frames(self) -> dict[str, Frame]:
        picture = self._camera.newest()
        pixels = picture.pixels
        if self._place != WRIST:
            scaled = cv2.resize(pixels, (fixed_camera.SIDE,) * 2, interpolation=cv2.INTER_AREA)
            pixels = np.asarray(scaled, np.uint8)
        return {self._place: Picture(picture.time_s - self._origin_s, pixels)}

    def _run(self, sink: Sink, watched: bool, halt: Callable[[Blocker], None]) -> None:
        shown_s, lost = 0.0, dict.fromkeys(self.trackers, 0)
        try:
            while not self._closed.wait(_LOOK_S):
                if watched and (picture := self._camera.newest()).time_s != shown_s:
                    shown_s, wall_s = picture.time_s, time.time() - time.monotonic() + picture.time_s
                    sink(ImageMessage(self._place, shown_s - self._origin_s, wall_s, picture.pixels))
                for name in self.trackers:
                    if (seen := self._feel(name, sink)) is not None:
                        lost[name] = 0 if seen else lost[name] + 1
                    if lost[name] > _LOST_FRAMES:
                        text = f"The {name} tactile sensor has lost sight of its markers. Check its gel."
                        return halt(Blocker("gel", text))
        finally:  # with this thread gone, the skill would act on old flow
            halt(Blocker("senses", "The cell's pictures could not be processed. See the worker's log."))

    def _feel(self, name: str, sink: Sink) -> bool | None:
        """Whether most markers were found. None without a new frame."""
        picture, tracker = self._fingers[name].newest(), self.trackers[name]
        if (time_s := picture.time_s - self._origin_s) <= self.flows[name].time_s:
            return None
        flow_px, found = tracker.track(picture.pixels)
        self.flows[name] = Flow(name, time_s, tracker.rest_px, flow_px)
        sink(self.flows[name])
        return bool(found.mean() > 0.5)
