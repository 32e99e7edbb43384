"""The contactless part of Teach: the tip check, and spirals over the hole whose poses label every frame."""

from collections.abc import Callable, Iterator

import numpy as np

from pegwise.cell.interface import DECISION_S, WRIST, Floats, Frame
from pegwise.skills.driver import TEACH_SPEED_M_S, Driver, turned
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.methods import Sweep
from pegwise.skills.seam.tip import Tip, find_tip

_STILL_STEPS = 8  # longer than the latency of any camera that Teach accepts
_TIP_FRAMES = 4
_SWING_S = 4.3  # out of step with the spirals. It takes longer where the guard demands it


def still_frame(driver: Driver, at_m: Floats) -> Frame:
    driver.move(at_m)
    for _ in range(_STILL_STEPS):
        driver.fly(at_m)
    return driver.observation.frames[WRIST]


def check_tip(driver: Driver, mouth_m: Floats) -> Tip:
    """Go to the set-up's plain background, find the tip there, and come back over the hole."""
    place = driver.cell.tip_check_m
    clear = np.append(mouth_m[:2], max(place[2], mouth_m[2] + 0.005))
    route = [clear, np.append(place[:2], clear[2])]
    for corner in route:
        driver.move(corner, within_m=0.002)
    frames = [still_frame(driver, place)]
    while len(frames) < _TIP_FRAMES:
        driver.fly(place)
        frames.append(driver.observation.frames[WRIST])
    picture = np.stack([frame.crop(frame.bounds) for frame in frames]).mean(axis=0).astype(np.float32)
    for corner in reversed(route):
        driver.move(corner, within_m=0.002)
    return find_tip(picture)


def _spirals(sweep: Sweep, speed_m_s: float) -> Iterator[Floats]:
    """Offsets from the mouth in metres, one a decision.

    Levels run out and in by turns, in opposite senses: on one steady circle, a camera's latency could not
    be told from a turn of its mount.
    """
    share = np.linspace(0, 1, 2000)
    angle = 0.0
    for level, (height_mm, radius_mm) in enumerate(zip(sweep.heights_mm, sweep.radii_mm, strict=True)):
        outward = level % 2 == 0
        radii = radius_mm * (share if outward else 1 - share)
        angles = angle + 2 * np.pi * sweep.turns * share * (1 if outward else -1)
        angle = angles[-1] + (0 if outward else 2.4)
        path = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * share + height_mm]) / 1000
        quickest_s = np.linalg.norm(np.diff(path, axis=0), axis=1) / (0.9 * speed_m_s)
        times = np.cumsum([0, *np.maximum(quickest_s, sweep.level_s / len(quickest_s))])
        yield from path[np.searchsorted(times, np.arange(0, times[-1] - DECISION_S / 2, DECISION_S))]


def for_part(sweep: Sweep, fit: Fit) -> Sweep:
    """Higher levels show the far side of a keyed hole, or a post. A keyed peg is turned as it goes."""
    if fit.play_rad is None and not fit.post:
        return sweep
    levels = {"heights_mm": (6.5, 5.0, *sweep.heights_mm), "radii_mm": (8.0, 8.0, *sweep.radii_mm)}
    return sweep.model_copy(update={"swing_deg": 0.0 if fit.post else 10.0, **levels})


def sweep_s(sweep: Sweep, speed_m_s: float = TEACH_SPEED_M_S) -> float:
    return DECISION_S * sum(1 for _ in _spirals(sweep, speed_m_s))


def run_sweep(driver: Driver, mouth_m: Floats, sweep: Sweep, keep: Callable[[Frame], None]) -> None:
    offsets = list(_spirals(sweep, driver.speed_m_s))
    driver.move(mouth_m + offsets[0])
    seen_s, rotation = None, driver.rotation
    swing_rad = np.radians(sweep.swing_deg)
    pace = 1 / max(_SWING_S / (2 * np.pi), swing_rad / driver.cell.limits.turn_rad_s)
    for step, offset in enumerate(offsets):
        driver.rotation = turned(rotation, swing_rad * np.sin(pace * step * DECISION_S))
        driver.fly(mouth_m + offset)
        frame = driver.observation.frames[WRIST]
        if frame.time_s != seen_s:
            keep(frame)
            seen_s = frame.time_s
    driver.rotation = rotation
    driver.move(mouth_m + offsets[-1])
