"""A camera's last few frames in shared memory. One process writes; readers never wait for it."""

import mmap
import os

import numpy as np

from pegwise.cell.interface import Pixels

_SLOTS = 4
_HEADER_BYTES = 8 * _SLOTS


class Stamps:
    """When each slot's frame arrived, by `time.monotonic`. Zero while it is being written."""

    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, 0)
        self._stamps = np.ndarray(_SLOTS, float, self._memory)

    def newest_s(self) -> float:
        return float(max(self._stamps.tolist()))


class Shelf(Stamps):
    def __init__(self, descriptor: int, width: int, height: int) -> None:
        super().__init__(descriptor)
        self._frames = np.ndarray((_SLOTS, height, width, 3), np.uint8, self._memory, _HEADER_BYTES)

    @staticmethod
    def allocate(width: int, height: int) -> int:
        descriptor = os.memfd_create("frames")
        os.ftruncate(descriptor, _HEADER_BYTES + _SLOTS * width * height * 3)
        return descriptor

    def put(self, arrived_s: float, pixels: Pixels) -> None:
        slot = self._stamps.argmin()
        self._stamps[slot] = 0
        self._frames[slot] = pixels
        self._stamps[slot] = arrived_s

    def take(self) -> tuple[float, Pixels]:
        while True:
            slot = self._stamps.argmax()
            arrived_s, pixels = float(self._stamps[slot]), self._frames[slot].copy()
            if arrived_s and self._stamps[slot] == arrived_s:
                return arrived_s, pixels
