"""`pegwise virtual-ur`: the controller's loop, and the HTTP panel with its switches and camera streams."""

import gc
import json
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import cv2
import numpy as np
from pydantic import TypeAdapter, ValidationError

from pegwise.core.errors import BadInput, PegwiseError
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.core.setup import Model, Setup, explain
from pegwise.sim.virtual.controller import Controller
from pegwise.sim.virtual.program import STOPPED
from pegwise.sim.virtual.rig import part_setup, setup_for
from pegwise.sim.virtual.streams import Streams
from pegwise.sim.virtual.switches import PANEL_PORT, HandPush, NewPiece, Since
from pegwise.sim.virtual.world import World

_MOST_BYTES = 10_000
_CATCH_UP_S = 0.012
_OBJECT = TypeAdapter(dict[str, Any])


class VirtualUr:
    def __init__(self, scene: Scene, sensors: Sensors, host: str, model: Model) -> None:
        self._world = World(scene, sensors)
        try:
            self._controller = Controller(self._world, host, model)
            self._http = ThreadingHTTPServer((host, PANEL_PORT), _Panel)
        except (OSError, UnicodeError) as error:
            advice = "Choose another address, such as 127.0.0.2"
            raise BadInput(f"The controller's ports cannot be opened on {host}: {error}. {advice}") from error
        self.setup: Setup = setup_for(self._world.cell, host, model)
        self.streams = Streams(self._controller)
        self._errands: queue.SimpleQueue[tuple[Callable[[], object], Future[object]]] = queue.SimpleQueue()
        self._lost_s = 0.0
        self.actions: dict[str, Callable[[dict[str, Any]], object]] = {
            "/setup": lambda _: self.setup.model_dump(),
            "/part-setup": lambda _: part_setup().model_dump(),
            "/state": self._state,
            "/commands": self._commands,
            "/switches": self._switch,
            "/piece": lambda body: self._world.present(NewPiece.model_validate(body)),
            "/push": lambda body: np.copyto(self._world.hand_n, HandPush.model_validate(body).force_n),
            "/hand-over": lambda _: self._controller.hand_over(),
            "/trial": lambda _: self._world.cell.begin_trial(),
        }

    def run(self, on_ready: Callable[[], None], keep_going: Callable[[], bool]) -> None:
        with suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, 0, -10)  # a real controller has a computer of its own
        sys.setswitchinterval(0.0005)
        cv2.setNumThreads(1)
        _Panel.robot = self
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        (drawing := threading.Thread(target=self.streams.run, daemon=True)).start()
        while not self.streams.ready.wait(0.05):
            if not drawing.is_alive():
                raise PegwiseError("The virtual cell's cameras could not be drawn.")
        gc.freeze()
        on_ready()
        due_s = time.monotonic()
        while keep_going():
            due_s += self._controller.period_s
            if (early_s := due_s - time.monotonic()) > 0:
                time.sleep(early_s)
            # After a stall its clock goes on from where it was, since racing would trip the watchdog.
            if (late_s := time.monotonic() - due_s) > _CATCH_UP_S:
                due_s, self._lost_s = due_s + late_s, self._lost_s + late_s
            self._controller.tick()
            while not self._errands.empty():
                errand, result = self._errands.get()
                try:
                    result.set_result(errand())
                except (ValidationError, OSError) as error:
                    result.set_exception(error)

    def between_ticks(self, errand: Callable[[], object]) -> object:
        result: Future[object] = Future()
        self._errands.put((errand, result))
        return result.result()

    def _switch(self, changes: dict[str, Any]) -> object:
        self._controller.switch(changes)
        return self._controller.switches.model_dump() | {"wall_s": time.monotonic()}

    def _commands(self, body: dict[str, Any]) -> object:
        since_s = Since.model_validate(body).since_s
        return [command for command in self._controller.commands if command[0] > since_s]

    def _state(self, body: dict[str, Any]) -> object:
        controller, world = self._controller, self._world
        return {
            "time_s": controller.time_s,
            "lost_s": self._lost_s,
            "tcp_pose": world.pose().tolist(),
            "moving": bool(world.velocity.any()),
            "moved_for_s": world.moved_for_s(Since.model_validate(body).since_s),
            "last_picture_s": self.streams.last_fresh_s,
            "program_running": controller.program.state != STOPPED,
            "watchdog_trips": controller.program.watchdog_trips,
            "handed_back": list(controller.program.results),
            "unlocks": controller.unlocks,
            "errors": list(controller.program.errors),
            "verdict": world.cell.verdict()._asdict(),
        }


class _Panel(BaseHTTPRequestHandler):
    robot: VirtualUr
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if (name := self.path.removeprefix("/camera/")) in self.robot.streams.names:
            return self._stream(name)
        self._act(self.path in ("/setup", "/part-setup", "/state", "/commands", "/switches"), b"")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or len(length) > 9 or int(length) > _MOST_BYTES:
            return self._reply(413, {"error": f"A request holds at most {_MOST_BYTES:,} bytes."})
        self._act(self.path in self.robot.actions, self.rfile.read(int(length)))

    def log_message(self, *_: Any, **__: Any) -> None:
        pass

    def _act(self, known: bool, body: bytes) -> None:
        if not known:
            return self._reply(404, {"error": f"Send a POST to one of {', '.join(self.robot.actions)}."})
        try:
            action, values = self.robot.actions[self.path], _OBJECT.validate_json(body or b"{}")
            answer = self.robot.between_ticks(lambda: action(values))
        except (ValidationError, OSError) as error:
            return self._reply(
                422, {"error": explain(error) if isinstance(error, ValidationError) else str(error)}
            )
        self._reply(200, {} if answer is None else answer)

    def _reply(self, status: int, answer: object) -> None:
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode() + b"\n")

    def _stream(self, name: str) -> None:
        with suppress(OSError), closing(self.robot.streams.watch(name)) as frames:
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for jpeg in frames:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
