"""The simulated cell: physics, the shared controller and guard, a camera, and tactile fingers."""

import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pegwise.cell import fixed_camera
from pegwise.cell.control import command
from pegwise.cell.interface import (
    DECISION_S,
    TICK_S,
    WRIST,
    Box,
    Floats,
    Limits,
    Observation,
    Pixels,
    Sample,
    Setpoint,
    Verdict,
)
from pegwise.cell.messages import ArmMessage, Flow, Message, Sink
from pegwise.cell.poses import between
from pegwise.core.errors import Halted
from pegwise.core.scene import Scene
from pegwise.core.sensors import SEAM_SENSORS, Sensors
from pegwise.sim.broadcast import Broadcast
from pegwise.sim.fingers import Fingers
from pegwise.sim.model import FIXTURE_M, TIP_CHECK_M
from pegwise.sim.physics import DELAY_S, Physics
from pegwise.sim.piece import Piece, draw_piece, seated_poses
from pegwise.sim.render import FULL_FRAME, CameraView, FixedView, Snapshot, WristView

_FRAME_S = 1 / 30
_TARE_S = 0.048
_SLACK_S = 1e-7  # so that a tie between two times does not hang on rounding
_LIMITS = Limits(
    workspace_low_m=tuple(FIXTURE_M - np.array([0.06, 0.06, 0.05])),
    workspace_high_m=tuple(FIXTURE_M + np.array([0.13, 0.06, 0.12])),
)
_TOUCH_LIMITS = _LIMITS.model_copy(update={"speed_m_s": 0.05})


@dataclass(frozen=True, slots=True)
class SimFrame:
    time_s: float
    snapshot: Snapshot
    cell: "SimCell"

    @property
    def bounds(self) -> Box:
        return FULL_FRAME if self.cell.sensors.camera == WRIST else fixed_camera.BOUNDS

    def crop(self, box: Box) -> Pixels:
        return self.cell.render(self.snapshot, box)


class SimCell:
    """Create, use and close it on one thread. Only `stop` may be set from another."""

    stage = np.concatenate([FIXTURE_M, np.zeros(3)])
    tip_check_m = TIP_CHECK_M
    _frozen: Pixels | None
    _flows: dict[str, Flow] | None

    def __init__(
        self,
        scene: Scene,
        *,
        sensors: Sensors = SEAM_SENSORS,
        sink: Sink | None = None,
        watched: bool = True,
        realtime: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        """A sink also gets full pictures for people, if the cell is `watched`."""
        self.limits = _LIMITS if sensors.camera == WRIST else _TOUCH_LIMITS
        self.exposure = scene.camera.gain
        self.physics = Physics(scene, sensors)
        self.scene, self.sensors = scene.model_copy(update={"part": self.physics.part.spec}), sensors
        self._fingers = Fingers(self.physics.part, sensors)
        self.blind = False
        """The camera and the fingers repeat each piece's first frame, with fresh noise and time stamps."""
        self.render_s = 0.0
        """Wall time spent drawing for the skill, which a real camera would not cost."""
        self._sink, self._realtime, self._stop = sink, realtime, stop or threading.Event()
        self._ticks = 0
        self._due_s = self._wall_origin_s = 0.0
        self.load_piece(0)
        self._broadcast = None
        if sink and watched:
            model = self.physics.model
            self._broadcast = Broadcast(model, sensors.camera, scene.camera, lambda: self._newest, sink)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._broadcast:
            self._broadcast.close()
        if view := self.__dict__.pop("view", None):
            view.close()

    @property
    def time_s(self) -> float:
        return self._ticks * TICK_S

    @cached_property
    def view(self) -> CameraView:
        return (WristView if self.sensors.camera == WRIST else FixedView)(
            self.physics.model, self.scene.camera
        )

    def render(self, snapshot: Snapshot, box: Box) -> Pixels:
        began = time.perf_counter()
        if self.blind:
            if self._frozen is None:
                self._frozen = self.view.light(self._first, self.view.bounds)
            light = self._frozen[box.top : box.top + box.height, box.left : box.left + box.width]
        else:
            light = self.view.light(snapshot, box)
        pixels = self.view.expose(light, self._camera_rng)
        self.render_s += time.perf_counter() - began
        return pixels

    def load_piece(self, seed: int | Sequence[int], *, seated: bool = False, blocked: bool = False) -> None:
        """A new piece, with the peg at a drawn start pose, or seated anywhere within the clearance."""
        rng = np.random.default_rng(seed)
        piece, part = self.draw_piece(rng), self.scene.part
        if seated and self.sensors.camera != WRIST:
            return self.place(piece, rng, poses=seated_poses(piece, part.depth_mm / 1000, self.sensors.arms))
        if seated:
            angle, reach = rng.uniform(0, 2 * np.pi), np.sqrt(rng.random()) * part.clearance_mm / 2
            home_mm = max(part.depth_mm, 1000 * self.physics.part.floor_m - 1)  # a person pushes it home
            tip_m = np.array([reach * np.cos(angle), reach * np.sin(angle), -home_mm]) / 1000
            piece = replace(piece, start_m=tip_m - piece.grasp_m, grasp_rad=np.zeros(3))
        # A seated peg fills its hole, so what blocks it falls in once the peg is out.
        self.place(piece, rng, blocked=blocked and not seated)
        self._blocks_later = blocked and seated

    def draw_piece(self, rng: np.random.Generator) -> Piece:
        return draw_piece(self.scene, self.physics.part.plate_radius_m, rng, self.sensors.camera != WRIST)

    def place(
        self, piece: Piece, rng: np.random.Generator, *, blocked: bool = False, poses: Floats | None = None
    ) -> None:
        """At the piece's own start, or with the peg's tool and the hole's holder at `poses`."""
        sensor_rng, self._camera_rng, self._finger_rng = rng.spawn(3)
        self.physics.place(piece, piece.start_poses if poses is None else poses, sensor_rng)
        self.piece, self._blocks_later = piece, False
        if blocked:
            self.physics.block()
        resting = [np.zeros(6)] * len(self.physics.arms)
        self._samples = self.physics.tick(resting, self.time_s)
        self._zeros = resting
        self._halt: str | None = None
        self._due_s = self._exposed_s = self._delivered_s = self.time_s
        self._first = self._newest = self.snapshot()
        self._frozen, self._flows = None, None
        self._touched = self.time_s, self.physics.strains()
        self._in_flight: deque[SimFrame] = deque()
        self._frame: SimFrame | None = None
        self.begin_trial()

    def in_holder(self, poses: Floats) -> Floats:
        """The first of two poses in the frame that a skill knows: the second arm's, or else the stage's."""
        return between(poses[0], poses[1] if self.sensors.arms == 2 else self.stage)

    def snapshot(self) -> Snapshot:
        data = self.physics.data
        fixture = np.concatenate([data.mocap_pos, data.mocap_quat], axis=1)
        return Snapshot(self.time_s, data.qpos.copy(), fixture, self.piece.look)

    def frame_at(self, tool_m: Floats) -> SimFrame:
        """What the camera would see with the tool there. For training data: no arm could do this."""
        snapshot = self.snapshot()
        snapshot.qpos[:3] = tool_m
        return SimFrame(self.time_s, snapshot, self)

    def begin_trial(self) -> None:
        self._start_m = self.physics.tip_from_mouth_m()
        self.physics.peak_force_n = 0.0
        if self._blocks_later and self._start_m[2] > 0:
            self.physics.block()

    def verdict(self) -> Verdict:
        x_m, y_m, z_m = self.physics.tip_from_mouth_m().tolist()
        part = self.scene.part
        seated = -z_m >= part.depth_mm / 1000 and math.hypot(x_m, y_m) < self.physics.part.seat_radius_m
        start = (float(self._start_m[0]), float(self._start_m[1]))
        return Verdict(-z_m, seated, self.physics.peak_force_n, start)

    def publish(self, message: Message) -> None:
        if self._sink:
            self._sink(message)

    def tare(self) -> Observation:
        observation = self.step([None] * len(self._samples), _TARE_S)
        drift = [np.mean([sample.wrench for sample in arm], axis=0) for arm in observation.samples]
        self._zeros = [zero + mean for zero, mean in zip(self._zeros, drift, strict=True)]
        samples = [
            [sample._replace(wrench=sample.wrench - mean) for sample in arm]
            for arm, mean in zip(observation.samples, drift, strict=True)
        ]
        self._samples = [arm[-1] for arm in samples]
        return replace(observation, samples=samples)

    def step(self, setpoints: Sequence[Setpoint | None], duration_s: float = DECISION_S) -> Observation:
        began_s = self.time_s
        ticks: list[list[Sample]] = []
        self._due_s += duration_s
        while not ticks or self.time_s < self._due_s - TICK_S / 2 + _SLACK_S:
            commands = [
                command(
                    sample,
                    setpoint,
                    self.limits,
                    setpoint_age_s=self.time_s - began_s,
                    frame_age_s=self.time_s - self._delivered_s,
                )
                for sample, setpoint in zip(self._samples, setpoints, strict=True)
            ]
            for _, fault in commands:
                self._halt = self._halt or fault
            if self._halt or self._stop.is_set():
                self._come_to_rest()
                raise Halted(self._halt or "Stop was pressed.")
            ticks.append(self._tick([velocity for velocity, _ in commands]))
        frames: dict[str, SimFrame] = {self.sensors.camera: self._frame} if self._frame else {}
        return Observation(self.time_s, list(zip(*ticks, strict=True)), frames, self._newest_flows())

    def _newest_flows(self) -> dict[str, Flow]:
        if self._flows is None:
            self._flows = self._fingers.flows(*self._touched, self._finger_rng)
        return self._flows

    def _come_to_rest(self) -> None:
        for _ in range(round(DELAY_S / TICK_S) + 1):
            self._tick([np.zeros(6)] * len(self._samples))
        self._due_s = self.time_s

    def _tick(self, velocities: Sequence[Floats]) -> list[Sample]:
        self._ticks += 1
        now_s = self.time_s
        if self._realtime:
            self._keep_pace()
        self._samples = self.physics.tick(velocities, now_s)
        for sample, zero in zip(self._samples, self._zeros, strict=True):
            np.subtract(sample.wrench, zero, out=sample.wrench)
        if now_s + _SLACK_S >= self._exposed_s:
            self._exposed_s += _FRAME_S
            self._in_flight.append(
                SimFrame(now_s + self.scene.camera.latency_ms / 1000, self.snapshot(), self)
            )
            if self.sensors.fingers:
                strains = self._touched[1] if self.blind else self.physics.strains()
                self._touched, self._flows = (now_s, strains), None
                for flow in self._newest_flows().values() if self._sink else ():
                    self.publish(flow)
        while self._in_flight and self._in_flight[0].time_s <= now_s + _SLACK_S:
            self._frame, self._delivered_s = self._in_flight.popleft(), now_s
        if self._sink:
            self._newest = self.snapshot()
            for index, (sample, arm) in enumerate(zip(self._samples, self.physics.arms, strict=True)):
                self._sink(ArmMessage(index, now_s, sample.pose, arm.moving, sample.wrench))
        return self._samples

    def _keep_pace(self) -> None:
        early_s = self._wall_origin_s + self.time_s - time.monotonic()
        if early_s > 0:
            time.sleep(early_s)
        elif early_s < -0.2:  # after a pause, go on from here rather than race to catch up
            self._wall_origin_s = time.monotonic() - self.time_s
