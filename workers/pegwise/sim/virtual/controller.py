"""The virtual controller: its ports, its program and the simulated cell, ticked in real time."""

import time
from collections import deque
from typing import Any

import numpy as np

from pegwise.cell.interface import TICK_S
from pegwise.core.setup import RATE_HZ, Model
from pegwise.sim.virtual import rtde, text_ports
from pegwise.sim.virtual.program import PLAYING, STOPPED, Program
from pegwise.sim.virtual.rtde import RtdePeer
from pegwise.sim.virtual.sockets import Peer, Ports
from pegwise.sim.virtual.switches import Switches
from pegwise.sim.virtual.text_ports import ForcePeer, LinePeer, ScriptPeer, VirtualGripper
from pegwise.sim.virtual.world import World

_VERSIONS: dict[Model, str] = {"cb3": "3.15", "e-series": "5.15"}
_SAFETY = {1: ("NORMAL", 0x1), 3: ("PROTECTIVE_STOP", 0x404), 5: ("SAFEGUARD_STOP", 0x410)}
_EMERGENCY = ("ROBOT_EMERGENCY_STOP", 0x4C0)
_FT300_S, _SLOW_START_S = 0.01, 2.0


class Controller:
    def __init__(self, world: World, host: str, model: Model) -> None:
        self.world, self.program, self.switches = world, Program(), Switches()
        self.period_s = 1 / RATE_HZ[model]
        self.commands: deque[list[float]] = deque(maxlen=20_000)
        """Each `speedL` as it arrived: wall time, own time, the TCP's position, then the twist."""
        self.unlocks = self._ticks = 0
        self._model, self._gripper, self._force_due_s = model, VirtualGripper(world.line), 0.0
        self._wrist, self._wrist_zero = [0.0] * 6, np.zeros(6)
        self._ports = Ports(
            host,
            {
                rtde.PORT: lambda link: RtdePeer(link, self, RATE_HZ[model]),
                text_ports.DASHBOARD_PORT: lambda link: LinePeer(link, self._dashboard, text_ports.GREETING),
                text_ports.SCRIPT_PORT: lambda link: ScriptPeer(link, self._run_script),
                text_ports.FORCE_PORT: ForcePeer,
                text_ports.GRIPPER_PORT: lambda link: LinePeer(link, self._gripper.answer),
            },
        )

    @property
    def time_s(self) -> float:
        return self._ticks * self.period_s

    @property
    def version(self) -> tuple[int, int]:
        major, minor = (self.switches.version or _VERSIONS[self._model]).split(".")
        return int(major), int(minor)

    def in_use(self, name: str, asker: RtdePeer) -> bool:
        number = name.rpartition("_")[2]
        reserved = self.switches.reserved_registers and number.isdigit() and int(number) < 24
        return reserved or any(
            name in peer.owned for peer in self._ports.peers(RtdePeer) if peer is not asker
        )

    def take(self, values: dict[str, float]) -> None:
        if (twist := self.program.write(values)) is not None:
            self.commands.append(
                [time.monotonic(), self.time_s, *self.world.pose()[:3].tolist(), *twist.tolist()]
            )

    def complain(self, error: str) -> None:
        self.program.errors.append(error)

    def switch(self, changes: dict[str, Any]) -> None:
        new = Switches.model_validate(self.switches.model_dump() | changes)
        for peer in self._ports.peers(Peer):
            if new.link_closed or new.link_reset or (new.control_closed and getattr(peer, "owned", None)):
                self._ports.drop(peer, reset=new.link_reset)
        self._ports.listen(not new.refused)
        if new.protective_stop or new.emergency_stop or new.local_mode > self.switches.local_mode:
            self.program.stop()
        once = dict.fromkeys(("link_closed", "link_reset", "control_closed"), False)
        self.switches = new.model_copy(update=once)

    def hand_over(self) -> None:
        """A stopped program starts first, and fetches its script from the client as the URCap does."""
        if self.program.state == STOPPED:
            clients = [peer.link.getpeername()[0] for peer in self._ports.peers(RtdePeer) if peer.owned]
            if not clients:
                raise OSError("No job is waiting for this robot's program.")
            self.program.play_own(text_ports.fetch_script(clients[0]))
            self._wrist_zero = self.world.wrist
        self.world.bring()
        self._gripper.close_at_once()
        self.program.hand_over()

    def tick(self) -> None:
        """The physics steps every 8 ms, also beneath an e-Series' 2 ms."""
        switches, world = self.switches, self.world
        if not switches.link_silent:
            self._ports.serve()
        velocity = self.program.tick(self.period_s, switches.safeguard_pause)
        self._gripper.tick(self.period_s)
        self._ticks += 1
        within = self._ticks % round(TICK_S / self.period_s)
        sign = -1 if switches.force_reversed else 1
        if within == 0:
            world.tick(None if velocity is None else switches.slider * velocity)
            if not switches.force_frozen:
                self._wrist = (sign * (world.wrist - self._wrist_zero)).tolist()
        if switches.link_silent:
            return
        state = self._state(within * self.period_s)
        for peer in self._ports.peers(RtdePeer):
            peer.publish(self._ticks, state)
        if self.time_s >= self._force_due_s and not switches.force_frozen:
            self._force_due_s = max(self._force_due_s + _FT300_S, self.time_s)
            for reader in self._ports.peers(ForcePeer):
                reader.publish((sign * world.ft300).tolist())

    def _state(self, after_s: float) -> dict[str, Any]:
        switches, program = self.switches, self.program
        return program.registers | {
            "timestamp": self.time_s,
            "actual_TCP_pose": self.world.pose(after_s).tolist(),
            "actual_TCP_speed": self.world.velocity.tolist(),
            "actual_TCP_force": self._wrist,
            "runtime_state": program.state,
            "robot_mode": 5 if switches.emergency_stop else 7,
            "robot_status_bits": 1 | 2 * (program.state == PLAYING),
            "safety_mode": switches.safety_mode,
            "safety_status_bits": _SAFETY.get(switches.safety_mode, _EMERGENCY)[1],
            "speed_scaling": float(program.state == PLAYING),
            "target_speed_fraction": switches.slider,
            "payload": program.payload_kg,
        }

    def _run_script(self, script: bytes) -> None:
        if self.switches.safety_mode == 1 and not self.switches.local_mode:
            self.program.load(script, _SLOW_START_S * self.switches.slow_start)
            self._wrist_zero = self.world.wrist  # an e-Series zeroes its sensor as a program starts

    def _dashboard(self, request: str) -> str:
        if request == "stop":
            self.program.stop()
        elif request == "unlock protective stop":
            self.unlocks += 1
            self.switch({"protective_stop": False})
        safety = _SAFETY.get(self.switches.safety_mode, _EMERGENCY)[0]
        answers = {
            "PolyscopeVersion": "URSoftware {}.{}.0.1".format(*self.version),
            "get serial number": "20195500001",
            "get robot model": "UR5",
            "is in remote control": str(not self.switches.local_mode).lower(),
            "running": f"Program running: {self.program.state != STOPPED}".lower(),
            "safetymode": f"Safetymode: {safety}",
            "safetystatus": f"Safetystatus: {safety}",
            "stop": "Stopped",
            "unlock protective stop": "Protective stop releasing",
        }
        return answers.get(request, "could not understand") + "\n"
