"""The line around a simulated cell: a feeder, the fingers, and pieces of which some are bad."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self, get_args

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.part_setup import PartSetup
from pegwise.sim.cell import SimCell

Flaw = Literal["slip", "no_peg", "occupied", "grasp"]

_SURFACE_M, _LENGTH_M = 0.0003, 0.0005  # every piece's surface and grasp length vary by this much
_BAD_LENGTH_M = 0.0015, 0.005
_SLIP_N = 1.5, 14.0
_REACH_M = 0.002  # within which the fingers find a peg
_STROKE_S = 0.3


class SimLine:
    """Stands as `setup` says. `present` changes the piece, and leaves the arm where it is."""

    def __init__(self, cell: SimCell, setup: PartSetup, seed: Sequence[int], bad_share: float = 0) -> None:
        self._cell, self._physics, self._seed, self._bad_share = cell, cell.physics, seed, bad_share
        self._setup, self._presented = setup, 0
        self._pegs_m = np.array([setup.slot(index).tip_mm for index in range(setup.slots or 1)]) / 1000
        self._let_go_at_m: Floats | None = None
        self._rng = np.random.default_rng(seed)
        self.flaw: Flaw | None = None
        """Of the piece in the cell."""
        self._peg_flaw: Flaw | None = None  # of the next peg alone

    @property
    def holding(self) -> bool:
        return self._physics.holding

    def at_rest(self) -> Self:
        """With the arm above the feeder and its fingers empty."""
        above_m = np.array(self._setup.pick.raised(self._setup.clear_mm).tip_mm) / 1000
        piece = self._cell.piece
        self._cell.place(piece, self._rng, poses=np.pad([above_m, piece.hole_m], ((0, 0), (0, 3))))
        self._physics.let_go()
        return self

    def present(self, hole: int, flaw: Flaw | None = None) -> None:
        """The next piece, at the set-up's hole with this index. A `flaw` replaces the drawn one."""
        rng = self._rng = np.random.default_rng([*self._seed, self._presented])
        self._presented += 1
        drawn: Flaw = get_args(Flaw)[rng.integers(4)]
        self.flaw = self._peg_flaw = (drawn if rng.random() < self._bad_share else None) or flaw
        piece, spot = self._cell.draw_piece(rng), self._setup.holes[hole]
        off_m = np.append(-piece.start_m[:2], rng.uniform(-_SURFACE_M, _SURFACE_M))
        turn = np.array([0, 0, np.radians(spot.turn_deg or 0)])
        piece = replace(piece, hole_m=np.array(spot.tip_mm) / 1000 + off_m, hold_rad=piece.hold_rad + turn)
        self._cell.piece, self._let_go_at_m = piece, None
        self._physics.fix(piece, piece.hole_m)
        depth_m = self._cell.scene.part.depth_mm / 1000
        if self.flaw == "occupied" and rng.random() < 0.5:  # by a whole peg
            self._physics.occupy(self._physics.peg_length_m - self._physics.part.floor_m)
        elif self.flaw in ("occupied", "slip"):  # by a stub or a burr, against which an oily peg slides
            self._physics.occupy(-rng.uniform(0.1, 0.95) * depth_m)

    def grip(self) -> bool:
        self.close_fingers()
        self._wait()
        return self.holding

    def release(self) -> None:
        self.open_fingers()
        self._wait()

    def close_fingers(self) -> None:
        tool_m, rng = self._physics.arms[0].position, self._rng
        if self.holding:
            return
        if self._let_go_at_m is not None and np.linalg.norm(tool_m - self._let_go_at_m) < _REACH_M:
            self._physics.occupy(None)
            return self._physics.hold(self._cell.piece)
        away_m = np.linalg.norm(self._pegs_m - tool_m, axis=1)
        if away_m.min() > _REACH_M:
            return
        flaw, self._peg_flaw = self._peg_flaw, None
        if self._setup.tray is not None:
            self._pegs_m[away_m.argmin()] = np.inf
        if flaw == "no_peg":
            return
        length_m = rng.uniform(-_LENGTH_M, _LENGTH_M)
        if flaw == "grasp":
            length_m = np.sign(length_m) * rng.uniform(*_BAD_LENGTH_M)
        peg = self._cell.draw_piece(rng)
        peg = replace(peg, grasp_m=peg.grasp_m + np.array([0, 0, -length_m]))
        self._physics.hold(peg, rng.uniform(*_SLIP_N) if flaw == "slip" else None)

    def open_fingers(self) -> None:
        if self.holding:
            if (verdict := self._cell.verdict()).seated:
                self._physics.occupy(self._physics.peg_length_m - verdict.depth_m)
            self._let_go_at_m = self._physics.arms[0].position.copy()
            self._physics.let_go()

    def _wait(self) -> None:
        for _ in range(round(_STROKE_S / 0.1)):
            self._cell.step([None], 0.1)
