"""When a source of samples goes quiet, the arm stands still at once. The cell halts only if that lasts."""

from pegwise.hardware.problems import Blocker

_LONGEST_TICK_S = 0.02


class Freshness:
    def __init__(self, blocker: Blocker, hold_s: float, halt_s: float) -> None:
        self.blocker, self._hold_s, self._halt_s = blocker, hold_s, halt_s
        self._value: object = None
        self._changed_s = self._looked_s = self._watched_s = 0.0

    def see(self, value: object, now_s: float, made_s: float | None = None) -> bool:
        """Whether the value is new. `made_s` is when it came about, if that is known."""
        # While this process was held up the source may have been too, so that time does not count.
        self._watched_s += min(now_s - self._looked_s, _LONGEST_TICK_S)
        self._looked_s = now_s
        if value == self._value:
            return False
        self._value, self._changed_s, self._watched_s = value, now_s if made_s is None else made_s, 0.0
        return True

    @property
    def late(self) -> bool:
        return self._looked_s - self._changed_s > self._hold_s

    @property
    def lost(self) -> bool:
        return self._watched_s > self._halt_s
