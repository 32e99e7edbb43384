"""What is usual for a recipe, and a watch for pieces that slowly stop being so."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from pegwise.core.evidence import Baseline, Evidence
from pegwise.skills.production import light

WINDOW = 15
"""Pieces. A change that lasts is told within this many."""


def baseline_of(seated: Sequence[Evidence]) -> Baseline:
    lights = np.array([each.light for each in seated])
    errors_mm = [each.error_mm for each in seated if each.error_mm is not None]
    return Baseline(
        pieces=len(seated),
        light=lights.mean(axis=0).tolist(),
        light_spread=lights.std(axis=0, ddof=1).tolist(),
        curve_n=np.array([each.curve_n for each in seated]).max(axis=0).tolist(),
        error_mm=float(np.median(errors_mm or [0.0])),
    )


class DriftWatch:
    """For one recipe. It speaks once of each kind of drift, and again only after that has gone."""

    def __init__(self, usual: Baseline, clearance_mm: float) -> None:
        self._usual, self._clearance_mm = usual, clearance_mm
        self._lights: deque[list[float]] = deque(maxlen=WINDOW)
        self._errors: deque[float] = deque(maxlen=WINDOW)  # as shares of what is allowed
        self._told: set[str] = set()

    def see(self, evidence: Evidence) -> list[str]:
        usual_mm, news = self._usual.error_mm, []
        if evidence.light is not None:
            self._lights.append(evidence.light)
        if evidence.error_mm is not None:
            # Unless its centre was felt, the hole is known only to within its clearance.
            slack_mm = 0.0 if evidence.centred else self._clearance_mm / 2
            self._errors.append(evidence.error_mm / (max(2.5 * usual_mm, usual_mm + 0.08) + slack_mm))
        if len(self._lights) == WINDOW and self._new(
            "light", light.shift(np.array(self._lights), self._usual)
        ):
            news.append(f"Over the last {WINDOW} pieces, the light or the parts' colour has changed.")
        if len(self._errors) == WINDOW and self._new("error", float(np.median(self._errors))):
            news.append(
                f"Over the last {WINDOW} pieces, the camera has misjudged the hole by far more than "
                f"the {usual_mm:.2f} mm with which the recipe passed."
            )
        return news

    def _new(self, kind: str, share: float) -> bool:
        if share < 0.7:
            self._told.discard(kind)
        elif share > 1 and kind not in self._told:
            self._told.add(kind)
            return True
        return False
