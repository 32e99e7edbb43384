"""The production cycle: wait for an order, pick, insert, release, retreat, count. And what a jam leads to."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from pegwise.cell.interface import TICK_S, Cell, Floats, Hand
from pegwise.cell.messages import SkillMessage
from pegwise.core.errors import Halted, PegwiseError, TeachRefused
from pegwise.core.evidence import Evidence
from pegwise.core.orders import Order
from pegwise.core.part_setup import PartSetup
from pegwise.core.results import ADVICE, Failure, TrialResult
from pegwise.skills.production.drift import DriftWatch
from pegwise.skills.production.moves import BUMP_N, Moves
from pegwise.skills.production.placing import Choice, Placing
from pegwise.skills.production.route import Route
from pegwise.skills.retract import retract

EMPTY_PICKS = 3
"""In a row, before the feeder counts as empty."""
_NO_RETRY: tuple[Failure, ...] = ("occupied", "overload")
_LIFT_N = 12.0  # a peg may cling to its tray
_CORNER_M = 0.002


class FeederEmpty(PegwiseError):
    """The cycle ended in good order, with the arm clear of the piece."""


class Attempt(NamedTuple):
    order: Order
    piece: int  # from 1
    attempt: int  # from 1, for this piece
    placing: Placing


class PieceResult(NamedTuple):
    """By the cell's own senses, also where a simulator knows better."""

    piece: int
    failure: Failure | None  # None: seated. Otherwise the piece is rejected, for its last attempt's reason
    attempts: int


class Source(Protocol):
    def take(self) -> Order | None:
        """Wait for the next piece, for however long, with the arm clear of it. None ends production."""

    def done(self, order: Order, result: PieceResult) -> None:
        """The arm is clear again."""


class Host(Protocol):
    """What the cycle needs from the job or benchmark around it."""

    def present(self, hole: int) -> None:
        """A piece is about to be made in this hole. A simulated line puts one there."""

    def trial(self, attempt: Attempt) -> TrialResult:
        """Run `attempt.placing` through the trial loop, and record it."""

    def warn(self, text: str) -> None: ...


class Cycle:
    def __init__(
        self,
        cell: Cell,
        hand: Hand,
        setup: PartSetup,
        choices: Sequence[Choice],
        host: Host,
        *,
        top_m_s: float = np.inf,
        slot: int = 0,
        hole: int = 0,
    ) -> None:
        self._cell, self._hand, self._setup, self._host, self._top_m_s = cell, hand, setup, host, top_m_s
        self._choices, self._slot, self._hole = list(choices), slot, hole
        self._route = Route(setup, np.array(choices[0].fit.rotation))
        self._watches = {
            choice.id: DriftWatch(choice.baseline, 1000 * choice.fit.clearance_m)
            for choice in choices
            if choice.baseline is not None
        }
        self._moves = Moves(cell.limits, cell.step([None]), "travel", top_m_s)
        self._pieces = self._rejects_in_a_row = 0
        self._loaded = False  # the fingers hold a peg that has touched nothing

    def run(self, source: Source) -> None:
        """Raises `FeederEmpty`, or `Halted` where a person is needed. However else it ends, the arm is left
        above the feeder with empty fingers."""
        self._come_home()
        while (order := source.take()) is not None:
            self._moves.observation = self._cell.step([None], TICK_S)  # the wait may have been long
            result = self._make(order)
            source.done(order, result)
            self._rejects_in_a_row = 0 if result.failure is None else self._rejects_in_a_row + 1
            if result.failure is not None and self._rejects_in_a_row >= self._setup.rule.halt_after:
                many = (
                    "A piece was"
                    if self._rejects_in_a_row == 1
                    else f"{self._rejects_in_a_row} pieces in a row were"
                )
                raise Halted(f"{many} rejected. {ADVICE[result.failure]}")
        if self._loaded:
            self._discard()

    def _come_home(self) -> None:
        """From where Teach or a halt left the arm. A peg in the fingers may be damaged, and is dropped."""
        height_m, via = self._route.home_from(self._moves.pose)
        if holding := self._hand.holding:
            self._retract(height_m)
        else:
            self._hand.release()
            self._moves.observation = self._cell.tare()
        risen = self._moves.pose.copy()
        risen[2] = height_m
        self._travel(risen, *via, self._above_feeder())
        if holding:
            self._discard()
        self._rest()

    def _make(self, order: Order) -> PieceResult:
        setup, route, hole = self._setup, self._route, self._hole
        self._pieces, self._hole = self._pieces + 1, (hole + 1) % len(setup.holes)
        self._host.present(hole)
        above, attempts, empty, tries = route.above(setup.holes[hole]), 0, 0, 0
        at_hole = False
        while True:
            attempts += 1
            if not at_hole and (self._loaded or self._pick()):
                self._travel(*route.via, above)
                at_hole = True
            mouth = route.pose(setup.holes[hole]) if at_hole and self._hand.holding else None
            failure = self._attempt(order, attempts, hole, mouth)
            empty = empty + 1 if failure == "no_peg" else 0
            tries += failure != "no_peg"
            last = failure is None or failure in _NO_RETRY or tries > setup.rule.retries
            self._loaded = failure == "no_match"
            if failure is None:
                self._hand.release()
                self._travel(np.concatenate([self._moves.pose[:2], above[2:3], self._moves.pose[3:]]))
            elif self._loaded:
                self._travel(above)
            elif mouth is not None:
                self._pull_out(above[2])
            if at_hole and (last or not self._loaded):
                self._travel(*route.via[::-1], self._above_feeder())
                at_hole = False
            if failure == "no_peg":
                self._hand.release()
            elif failure is not None and not self._loaded:
                self._discard()
            if empty >= EMPTY_PICKS:
                raise FeederEmpty(f"The feeder is empty: {empty} picks in a row found no peg. Fill it.")
            if last:
                self._rest()
                return PieceResult(self._pieces, failure, attempts)

    def _attempt(self, order: Order, number: int, hole: int, mouth: Floats | None) -> Failure | None:
        evidence = Evidence(hole=hole + 1, slot=self._slot if self._setup.tray else 1)
        placing = Placing(self._choices, self._setup, self._cell.limits, mouth, self._top_m_s, evidence)
        result = self._host.trial(Attempt(order, self._pieces, number, placing))
        self._moves.observation = self._cell.step([None])
        self._choices.sort(key=lambda choice: choice is not placing.choice)
        if not result.claimed:
            return "overload" if placing.outcome in (None, "seated") else placing.outcome
        if (watch := self._watches.get(placing.choice.id)) is not None:
            for text in watch.see(evidence):
                self._host.warn(text)
        return None

    def _above_feeder(self) -> Floats:
        return self._route.above(self._setup.slot(min(self._slot, (self._setup.slots or 1) - 1)))

    def _pick(self) -> bool:
        if self._slot >= (self._setup.slots or np.inf):
            raise FeederEmpty("The tray is empty. Put in a full one.")
        above = self._above_feeder()
        self._travel(above)
        self._travel(self._route.pose(self._setup.slot(self._slot)), within_m=0.0001)
        self._slot += 1
        self._cell.step([None])
        gripped = self._hand.grip()
        self._travel(above, within_m=_CORNER_M if gripped else 0.0003, bump_n=_LIFT_N)
        return gripped

    def _pull_out(self, height_m: float) -> None:
        self._retract(height_m)
        if not self._hand.holding:
            raise Halted("The fingers lost a peg that had failed, so it may be in the hole. Take it out.")

    def _retract(self, height_m: float) -> None:
        try:
            retract(self._cell, height_m)
        except TeachRefused as error:
            with suppress(Halted):
                self._cell.step([None])
            raise Halted(str(error)) from None
        self._moves.observation = self._cell.step([None])

    def _discard(self) -> None:
        over = self._route.over_reject()
        self._travel(over, self._route.pose(self._setup.reject))
        self._cell.step([None])
        self._hand.release()
        self._loaded = False
        self._travel(over, self._above_feeder())

    def _rest(self) -> None:
        self._moves.observation = self._cell.step([None])
        self._cell.publish(SkillMessage(self._moves.observation.time_s, "idle", None))

    def _travel(self, *poses: Floats, within_m: float = 0.0005, bump_n: float = BUMP_N) -> None:
        moves = self._moves
        for number, pose in enumerate(poses, 1):
            near_m = within_m if number == len(poses) else _CORNER_M
            if not moves.drive(self._cell, moves.go(pose, near_m, bump_n)):
                self._cell.step([None])
                raise Halted("The tool touched something where the way should be free. Clear the cell.")
