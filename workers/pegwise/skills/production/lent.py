"""The cycle for an arm that the user's own robot program lends for each insertion.

That program picks, travels and releases. A peg that failed is pulled out, and left to it.
"""

import numpy as np

from pegwise.cell.poses import between
from pegwise.core.errors import Halted
from pegwise.core.orders import Order
from pegwise.skills.production.cycle import Cycle, PieceResult

_BESIDE_M, _LOWEST_M, _HIGHEST_M, _ASKEW_RAD = 0.01, 0.007, 0.1, np.radians(3)


class LentCycle(Cycle):
    def _come_home(self) -> None:
        """The arm is not ours yet."""

    def _make(self, order: Order) -> PieceResult:
        start, mouths = self._moves.pose, [self._route.pose(spot) for spot in self._setup.holes]
        hole = int(np.argmin([np.linalg.norm((start - mouth)[:2]) for mouth in mouths]))
        off = start[:3] - mouths[hole][:3]
        askew = np.linalg.norm(between(start, mouths[hole])[3:]) > _ASKEW_RAD
        if np.hypot(*off[:2]) > _BESIDE_M or not _LOWEST_M <= off[2] <= _HIGHEST_M or askew:
            beside_mm, above_mm = 1000 * np.hypot(*off[:2]), 1000 * off[2]
            place = f"{beside_mm:.0f} mm beside the nearest hole, {above_mm:.0f} mm above it"
            raise Halted(
                f"The robot's program handed over {place}{', and turned' if askew else ''}. It must stop "
                "within 10 mm of a hole of the set-up, 7 to 100 mm above it, with the tool as in Teach."
            )
        self._pieces += 1
        mouth = mouths[hole] if self._hand.holding else None
        failure = self._attempt(order, 1, hole, mouth)
        if failure is not None and mouth is not None:
            self._pull_out(start[2])
        self._rest()
        return PieceResult(self._pieces, failure, 1)
