"""The virtual cell's cameras as JPEG frames, drawn on one thread and only while someone watches."""

import queue
import threading
import time
from collections.abc import Generator
from typing import NamedTuple

import cv2
import numpy as np

from pegwise.cell.interface import WRIST, Floats, Pixels
from pegwise.sim.fingers import Fingers
from pegwise.sim.render import CameraView, FixedView, Snapshot, WristView
from pegwise.sim.virtual.controller import Controller
from pegwise.sim.virtual.rig import FINGER_SIZE, FIXED_SIDE

_PERIOD_S = 1 / 30
_MARKER_PX, _FINE = 6, 4  # a marker's radius; bits of subpixel place
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 95)


class _Shot(NamedTuple):
    due_s: float
    jpeg: bytes
    fresh: bool


class Streams:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._cell = controller, controller.world.cell
        self._camera = self._cell.sensors.camera
        self._viewers: dict[str, list[queue.Queue[_Shot]]] = {
            name: [] for name in (self._camera, *self._cell.sensors.fingers)
        }
        self.names = set(self._viewers)
        self.last_fresh_s = 0.0
        """When the camera's last new picture left, by the wall clock."""
        self._fingers = Fingers(self._cell.physics.part, self._cell.sensors)
        self._rng, self._jpeg = np.random.default_rng(0), b""
        self._lit: tuple[Snapshot, Pixels] | None = None
        self._gel = np.linspace((190, 120, 200), (140, 190, 170), FINGER_SIZE[1])[:, None].astype(np.uint8)
        self.ready = threading.Event()

    def watch(self, name: str) -> Generator[bytes, None, None]:
        """Each frame, after the scene's latency."""
        shots: queue.Queue[_Shot] = queue.Queue(30)
        self._viewers[name].append(shots)
        try:
            while True:
                shot = shots.get()
                time.sleep(max(0.0, shot.due_s - time.monotonic()))
                if shot.fresh:
                    self.last_fresh_s = time.monotonic()
                yield shot.jpeg
        finally:
            self._viewers[name].remove(shots)

    def run(self) -> None:
        model, spec = self._cell.physics.model, self._cell.scene.camera
        view = WristView(model, spec) if self._camera == WRIST else FixedView(model, spec, FIXED_SIDE)
        self._jpeg, due_s = self._picture(view, self._controller.world.instant.snapshot), time.monotonic()
        self.ready.set()
        while True:
            due_s = max(due_s + _PERIOD_S, time.monotonic())
            time.sleep(max(0.0, due_s - time.monotonic()))
            (wall_s, snapshot, strains), switches = self._controller.world.instant, self._controller.switches
            for name, flow in self._fingers.flows(0.0, strains, self._rng).items():
                if self._viewers[name]:
                    self._hand_out(name, _Shot(wall_s, self._finger(flow.rest_px + flow.flow_px), False))
            if self._viewers[self._camera] and not switches.camera_silent:
                if fresh := not switches.camera_frozen:
                    self._jpeg = self._picture(view, snapshot)
                self._hand_out(self._camera, _Shot(wall_s + spec.latency_ms / 1000, self._jpeg, fresh))

    def _hand_out(self, name: str, shot: _Shot) -> None:
        for shots in self._viewers[name].copy():
            if not shots.full():
                shots.put(shot)

    def _picture(self, view: CameraView, snapshot: Snapshot) -> bytes:
        lit = self._lit
        if lit is None or lit[0].look is not snapshot.look or abs(lit[0].qpos - snapshot.qpos).max() > 1e-7:
            lit = self._lit = snapshot, view.light(snapshot, view.bounds)
        pixels = cv2.cvtColor(view.expose(lit[1], self._rng), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", pixels, _QUALITY)[1].tobytes()

    def _finger(self, places_px: Floats) -> bytes:
        pixels = np.repeat(self._gel, FINGER_SIZE[0], axis=1)
        for place in np.round(places_px * 2**_FINE).astype(int).tolist():
            cv2.circle(pixels, place, _MARKER_PX << _FINE, (35, 30, 40), -1, cv2.LINE_AA, _FINE)
        return cv2.imencode(".jpg", pixels, _QUALITY)[1].tobytes()
