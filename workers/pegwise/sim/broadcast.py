"""Full pictures for people, drawn on a thread of their own so that control never waits for them."""

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, Literal

import numpy as np

from pegwise.cell.interface import WRIST
from pegwise.cell.messages import ImageMessage, Sink
from pegwise.core.scene import CameraSpec
from pegwise.sim.render import FixedView, Overview, Snapshot, WristView

_PERIOD_S = 0.032  # every fourth control tick
_FIXED_SIDE = 480
_OVERVIEW_EVERY = 5
_STANDING_EVERY = 5  # while no time passes in the cell, leave the cores to tuning


class Broadcast:
    def __init__(
        self,
        model: Any,
        name: Literal["wrist", "fixed"],
        camera: CameraSpec,
        newest: Callable[[], Snapshot],
        sink: Sink,
    ) -> None:
        self._name = name
        self._closed = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(model, camera, newest, sink), name="broadcast", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self, model: Any, camera: CameraSpec, newest: Callable[[], Snapshot], sink: Sink) -> None:
        rng = np.random.default_rng(0)
        view = WristView(model, camera) if self._name == WRIST else FixedView(model, camera, _FIXED_SIDE)
        with closing(view), closing(Overview(model)) as overview:
            due, shown = time.monotonic(), None
            for count in itertools.count():
                snapshot, now = newest(), time.time()
                if snapshot is not shown or count % _STANDING_EVERY == 0:
                    sink(
                        ImageMessage(
                            self._name, snapshot.time_s, now, view.render(snapshot, view.bounds, rng)
                        )
                    )
                if count % (_OVERVIEW_EVERY * (2 if snapshot is shown else 1)) == 0:
                    sink(ImageMessage("overview", snapshot.time_s, now, overview.render(snapshot)))
                due, shown = max(due + _PERIOD_S, time.monotonic() - _PERIOD_S), snapshot
                if self._closed.wait(max(0.0, due - time.monotonic())):
                    return
