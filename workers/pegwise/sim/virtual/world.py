"""The simulated cell as a UR reports it: base frame, the pendant's TCP, and raw force readings."""

import math
import time
from collections import deque
from typing import NamedTuple

import numpy as np

from pegwise.cell.interface import TICK_S, Floats
from pegwise.core.part_setup import SIMULATED_SETUP
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.sim.cell import SimCell
from pegwise.sim.line import SimLine
from pegwise.sim.render import Snapshot
from pegwise.sim.virtual import rig
from pegwise.sim.virtual.switches import NewPiece

_FREEDRIVE_M_S_N = 0.0005
_FLIP_TICKS = 20
_BROUGHT_MM = 15
_WAITING_M = np.array(SIMULATED_SETUP.pick.raised(SIMULATED_SETUP.clear_mm).tip_mm) / 1000
"""Once the arm is back here, above the feeder, the line brings the next piece."""
_ARRIVED_M, _AT_PIECE_M = 0.003, 0.015


class Instant(NamedTuple):
    """What the cameras need of one tick."""

    wall_s: float
    snapshot: Snapshot
    strains: Floats


class World:
    def __init__(self, scene: Scene, sensors: Sensors) -> None:
        self.cell = SimCell(scene, sensors=sensors)
        self.line = SimLine(self.cell, SIMULATED_SETUP, [0])
        self._used = False  # the tool has been at this piece
        self.hand_n = np.zeros(3)
        self.history: deque[tuple[float, bool]] = deque(maxlen=round(60 / TICK_S))
        """For each tick, the wall time and whether the arm moved."""
        self._ticks = 0
        self.present(NewPiece(seated=True))

    def present(self, piece: NewPiece) -> None:
        """The arm is at the new piece at once, as if another program had taken it there."""
        self.cell.load_piece(piece.seed, seated=piece.seated, blocked=piece.blocked)
        self._felt = np.zeros(6)
        self.tick(np.zeros(6))

    def bring(self) -> None:
        """The line's next piece, with the arm above it and a fresh peg in its fingers."""
        self.line.present(0)
        piece, above_mm = self.cell.piece, SIMULATED_SETUP.holes[0].raised(_BROUGHT_MM).tip_mm
        poses = np.pad([np.array(above_mm) / 1000, piece.hole_m], ((0, 0), (0, 3)))
        self.cell.place(piece, np.random.default_rng(self._ticks), poses=poses)
        self.tick(np.zeros(6))

    def tick(self, velocity: Floats | None) -> None:
        """With None, the arm is in freedrive: it follows the hand, and gives way to contact."""
        physics, self._ticks = self.cell.physics, self._ticks + 1
        if velocity is None:
            velocity = np.concatenate([_FREEDRIVE_M_S_N * self._felt[:3] * self.hand_n.any(), np.zeros(3)])
        (sample,) = physics.tick([rig.turned(velocity, rig.CELL.T)], self._ticks * TICK_S)
        if math.dist(sample.pose[:3], _WAITING_M) < _ARRIVED_M and self._used:
            self.line.present(0)
            self._used = False
        self._used |= math.dist(sample.pose[:2], self.cell.piece.hole_m[:2]) < _AT_PIECE_M
        self._felt = rig.turned(sample.wrench, rig.CELL)
        self._felt[:3] += self.hand_n
        axes, arm = rig.tcp_axes(sample.pose), physics.arms[0]
        flipped = self._ticks // _FLIP_TICKS % 2 == 1
        self._pose = np.concatenate([rig.CELL @ sample.pose[:3], rig.rotation_vector(axes, flipped)])
        self.velocity = rig.turned(arm.moving, rig.CELL)
        self._next_m_s = np.concatenate([rig.CELL @ arm.commands[0][:3], np.zeros(3)])
        self.wrist, self.ft300 = rig.readings(axes, self._felt)
        self.instant = Instant(time.monotonic(), self.cell.snapshot(), physics.strains())
        self.history.append((self.instant.wall_s, bool(arm.moving.any())))

    def pose(self, after_s: float = 0.0) -> Floats:
        """The TCP, up to a tick after the last one. The arm's delay has already decided where it goes."""
        pose: Floats = self._pose + after_s * self._next_m_s
        return pose

    def moved_for_s(self, since_s: float) -> float:
        """From a wall time to the arm's last motion, by this cell's own clock."""
        moved = [moving for wall_s, moving in self.history if wall_s > since_s]
        return TICK_S * (len(moved) - moved[::-1].index(True)) if True in moved else 0.0
