"""All calls of ur_rtde. Only the driver's process may make them, from one thread."""

import importlib
import math
import signal
import time
from typing import Any, TypeVar

import numpy as np

from pegwise.cell.interface import Floats, Limits
from pegwise.cell.poses import between
from pegwise.core.setup import RATE_HZ, Setup
from pegwise.hardware import problems
from pegwise.hardware.mount import metres
from pegwise.hardware.problems import Blocker, NotReady

_ACCELERATION_M_S2 = 2.0
_SENDING_S, _READY_AGAIN_S = 0.11, 0.02
_Answer = TypeVar("_Answer")
_UPLOAD, _EXTERNAL_CONTROL, _UPPER_REGISTERS, _NO_WAIT, _NO_EXTERNAL_FORCE = 0x01, 0x02, 0x08, 0x10, 0x40
_SCRIPT_PORT = 50002
_TICKET, _RESULT, _UPPER = 12, 18, 24  # integer registers, among those that ur_rtde leaves free
_NO_PRIORITY = -1
_STOPPED, _PLAYING = 1, 2
_VARIABLES = [
    *("timestamp", "actual_TCP_pose", "actual_TCP_speed", "actual_TCP_force"),
    *("runtime_state", "robot_mode", "safety_mode", "target_speed_fraction"),
]


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        text = "A real arm needs ur_rtde, which is built for Python 3.11 and 3.12 on x86-64 Linux."
        raise NotReady([Blocker("library", text)]) from error


def _settled(answer: _Answer) -> _Answer:
    """After a command that is acknowledged, the controller is ready again a tick or two later. The next call
    would spin until then, and at real-time priority that can starve the thread that hears the news."""
    time.sleep(_READY_AGAIN_S)
    return answer


def _refused(error: RuntimeError) -> NotReady:
    if "in use" not in str(error):
        return NotReady([Blocker("control", f"The robot refused control: {error}")])
    advice = "Close other clients, and turn off EtherNet/IP and PROFINET or use the upper registers."
    return NotReady([Blocker("registers", f"The robot's registers are in use. {advice}")])


def fit_for_wire(velocity: Floats, position_m: Floats, limits: Limits) -> bool:
    """The last check before ur_rtde, which would send anything."""
    values = velocity.tolist()
    if len(values) != 6 or not math.isfinite(sum(values)):
        return False
    bounds = zip(values, position_m.tolist(), limits.workspace_low_m, limits.workspace_high_m, strict=False)
    return (
        math.hypot(*values[:3]) <= limits.speed_m_s * (1 + 1e-9)
        and math.hypot(*values[3:]) <= limits.turn_rad_s * (1 + 1e-9)
        and not any((v < 0 and at <= low) or (v > 0 and at >= high) for v, at, low, high in bounds)
    )


class Receiver:
    """Reads the robot, and leaves whatever it is doing alone. On a dead link its values go stale."""

    def __init__(self, setup: Setup) -> None:
        robot = setup.robot
        self._ticket = _TICKET + _UPPER * robot.upper_registers
        variables = [*_VARIABLES, f"output_int_register_{self._ticket}"]
        try:
            self._rtde = _library("rtde_receive").RTDEReceiveInterface(
                robot.host, RATE_HZ[robot.model], variables, False, robot.upper_registers, _NO_PRIORITY
            )
        except RuntimeError as error:
            raise NotReady([problems.unreachable(robot.host)]) from error
        self.timestamp, self.pose = self._rtde.getTimestamp, self._rtde.getActualTCPPose
        self.velocity, self.wrench = self._rtde.getActualTCPSpeed, self._rtde.getActualTCPForce

    def ticket(self) -> int:
        return int(self._rtde.getOutputIntRegister(self._ticket))

    def playing(self) -> bool:
        return bool(self._rtde.getRuntimeState() == _PLAYING)

    def stopped(self) -> bool:
        return bool(self._rtde.getRuntimeState() == _STOPPED)

    def blockers(self, *, in_control: bool | None) -> list[Blocker]:
        """With None, the user's own program may run or not."""
        rtde = self._rtde
        if not rtde.isConnected():
            return [problems.LINK_CLOSED]
        program = rtde.getRuntimeState()  # first, so that what stopped it is in the values read next
        found = problems.of_state(rtde.getSafetyMode(), rtde.getRobotMode(), rtde.getTargetSpeedFraction())
        if in_control is not None and program != (_PLAYING if in_control else _STOPPED):
            found.append(problems.PROGRAM_STOPPED if in_control else problems.PROGRAM_RUNNING)
        return found


class Controller:
    """Making one replaces the robot's program with ur_rtde's script. If the arm is `shared`, that script is
    served instead, for the user's own program to fetch as it starts."""

    def __init__(self, setup: Setup, *, shared: bool = False) -> None:
        robot, self._tool = setup.robot, setup.tool
        flags = _EXTERNAL_CONTROL | _NO_WAIT if shared else _UPLOAD
        flags |= _NO_EXTERNAL_FORCE | _UPPER_REGISTERS * robot.upper_registers
        self._period_s, self._free = 1 / RATE_HZ[robot.model], False
        self._watchdog_hz, self._watched, self._shared = robot.watchdog_hz, False, shared
        try:
            self._rtde = _library("rtde_control").RTDEControlInterface(
                robot.host, RATE_HZ[robot.model], flags, _SCRIPT_PORT, _NO_PRIORITY
            )
        except RuntimeError as error:
            raise _refused(error) from error

    def prepare(self) -> None:
        tool, rtde = self._tool, self._rtde
        # Checked and not set: poses that were read without control must mean the same point.
        active = np.array(_settled(rtde.getTCPOffset()))
        gap = between(active, np.concatenate([metres(tool.tcp_mm), tool.tcp_rad]))
        if np.linalg.norm(gap[:3]) > 0.0001 or np.linalg.norm(gap[3:]) > 0.002:
            shown = f"{(1000 * active[:3]).round(2).tolist()} mm, {active[3:].round(4).tolist()} rad"
            raise NotReady([Blocker("tcp", f"The pendant's active TCP is {shown}. Enter it in the set-up.")])
        if tool.payload_kg and not self._shared:  # a program of the user's keeps its own payload
            self._require(rtde.setPayload(tool.payload_kg, metres(tool.payload_centre_mm).tolist()))
        if not self._watched:
            self._require(rtde.setWatchdog(self._watchdog_hz))
        self._watched = True

    @staticmethod
    def _require(done: bool) -> None:
        if not _settled(done):
            raise NotReady([problems.PROGRAM_STOPPED])

    def feed_watchdog(self) -> None:
        """Once armed, it lasts as long as the robot's program."""
        if self._watched:
            self._rtde.kickWatchdog()

    def forget_watchdog(self) -> None:
        self._watched = False

    def end_motion(self) -> None:
        self._require(self._rtde.speedStop(_ACCELERATION_M_S2))

    def playing(self) -> bool:
        return bool(self._rtde.isProgramRunning())

    def connected(self) -> bool:
        return bool(self._rtde.isConnected())

    def send(self, velocity: Floats | None) -> bool:
        """One command, as they all share a register. None leaves the arm free to be moved by hand."""
        rtde, free = self._rtde, velocity is None
        if free != self._free:
            self._free = free
            if free and not _settled(rtde.speedStop(_ACCELERATION_M_S2)):
                return False
            return bool(_settled(rtde.teachMode() if free else rtde.endTeachMode()))
        if velocity is None:
            return bool(rtde.kickWatchdog())
        # If the link closes within this call, ur_rtde reconnects, uploads its script and sends the motion
        # again, with no watchdog. That takes longer than this timer, which ends the process.
        left_s, _ = signal.setitimer(signal.ITIMER_REAL, _SENDING_S)
        try:
            return bool(rtde.speedL(velocity.tolist(), _ACCELERATION_M_S2, self._period_s))
        except RuntimeError as error:
            raise NotReady([problems.LINK_CLOSED]) from error
        finally:
            signal.setitimer(signal.ITIMER_REAL, left_s)

    def stop_script(self) -> None:
        """Rather than let the watchdog trip, which a controller may turn into a protective stop."""
        self._rtde.stopScript()


class ResultRegister:
    def __init__(self, setup: Setup) -> None:
        robot = setup.robot
        self._offset = _UPPER * robot.upper_registers
        try:
            self._rtde = _library("rtde_io").RTDEIOInterface(robot.host, False, robot.upper_registers)
        except RuntimeError as error:
            raise _refused(error) from error

    def write(self, code: int, ticket: int) -> None:
        """In one register, since ur_rtde's socket holds a second write back for 40 ms."""
        self._rtde.setInputIntRegister(self._offset + _RESULT, 100 * ticket + code)
