"""The cell's sink: hands each message to the live link and to the open recording, on a thread of its own."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from uuid import UUID

from pegwise.cell.messages import LOSSLESS, ArmMessage, Flow, ImageMessage, Message, SkillMessage
from pegwise.cell.recording import EncodedImage, RecordingWriter, encode_image
from pegwise.core import arrows

PERIOD_S = 0.02
MAX_WAITING_PICTURES = 30
"""Past this, pictures for people are dropped. Samples and what a skill learns from never are."""

log = logging.getLogger(__name__)


class Stream:
    def __init__(self, job_id: UUID, publish: Callable[[dict[str, Any]], None], fingers: int = 0) -> None:
        self.force_limit_n: float | None = None
        self.peak_force_n = 0.0
        """The highest that the peg's arm felt in the last recording."""
        self._job_id, self._publish, self._fingers = str(job_id), publish, fingers
        self._waiting: deque[Message | Callable[[], None]] = deque()
        self._room = threading.Semaphore(MAX_WAITING_PICTURES)
        self._wake, self._closed = threading.Event(), threading.Event()
        self._writer: RecordingWriter | None = None
        self._samples: list[ArmMessage] = []
        self._flows: dict[str, Flow] = {}
        self._flows_due_s = 0.0
        self._pictured_s: dict[str, float] = {}
        self._skill = SkillMessage(0.0, "idle", None)
        self._thread = threading.Thread(target=self._work, name="stream", daemon=True)
        self._thread.start()

    def __call__(self, message: Message) -> None:
        is_image = isinstance(message, ImageMessage)
        if isinstance(message, ImageMessage) and not (message.topic in LOSSLESS or self._room.acquire(False)):
            return
        self._waiting.append(message)
        if is_image:
            self._wake.set()

    def show(self, stream: str, **fields: Any) -> None:
        """A message for the live view alone."""
        self._publish({"stream": stream, "job_id": self._job_id, "wall_s": time.time(), **fields})

    def start_recording(self, path: Path, about: dict[str, str]) -> None:
        writer = RecordingWriter(path, about)
        self._waiting.append(lambda: self._open(writer))

    def end_recording(self) -> bool:
        """Wait until all that was published is in the file, and say whether the file is whole."""
        whole: Future[bool] = Future()
        self._waiting.append(lambda: whole.set_result(self._close_writer()))
        self._wake.set()
        return whole.result()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        self._thread.join()

    def _work(self) -> None:
        while not self._closed.is_set() or self._waiting:
            self._wake.wait(PERIOD_S)
            self._wake.clear()
            for _ in range(len(self._waiting)):
                item = self._waiting.popleft()
                if callable(item):  # closing a file takes a while, and viewers wait to see the arm at rest
                    self._publish_samples()
                try:
                    item() if callable(item) else self._handle(item)
                except Exception:  # a full disk, say: the motion must end in good order all the same
                    log.exception("The recording failed.")
                    self._close_writer()
            self._publish_samples()
            self._publish_flows()

    def _open(self, writer: RecordingWriter) -> None:
        self._writer, self.peak_force_n = writer, 0.0

    def _close_writer(self) -> bool:
        writer, self._writer = self._writer, None
        try:
            if writer is not None:
                writer.close()
        except OSError:
            return False
        return writer is not None

    def _handle(self, message: Message) -> None:
        record: EncodedImage | ArmMessage | Flow | SkillMessage
        if isinstance(message, ImageMessage):
            if message.topic not in LOSSLESS:
                self._room.release()
            record = encode_image(message)
            if record.topic != "sweep":
                picture = {"time_s": record.time_s, "format": record.format, "data": record.data}
                self._publish(
                    {"stream": record.topic, "job_id": self._job_id, "wall_s": record.wall_s, **picture}
                )
            if record.format == "jpeg" and self._pictured_s.get(record.topic) == record.time_s:
                return  # a simulated cell's clock stands while Teach tunes, and one picture of that will do
            self._pictured_s[record.topic] = record.time_s
        else:
            record = message
            if isinstance(message, SkillMessage):
                self._skill = message
            elif isinstance(message, Flow):
                self._flows[message.finger] = message
            elif isinstance(message, ArmMessage) and message.arm == 0:
                self._samples.append(message)
                self.peak_force_n = max(self.peak_force_n, math.hypot(*message.wrench[:3].tolist()))
        if self._writer is not None:
            self._writer.write(record)

    def _publish_flows(self) -> None:
        """The newest of each finger, once all of them have a new one."""
        now_s = time.monotonic()
        if not self._flows or len(self._flows) < self._fingers or now_s < self._flows_due_s:
            return
        flows, self._flows = [flow for _, flow in sorted(self._flows.items())], {}
        self._flows_due_s = max(self._flows_due_s + arrows.PERIOD_S, now_s)
        fingers = [arrows.finger_arrows(f.finger, f.rest_px.tolist(), f.flow_px.tolist()) for f in flows]
        self.show("tactile", time_s=flows[0].time_s, fingers=fingers)

    def _publish_samples(self) -> None:
        samples, self._samples = self._samples, []
        if samples:
            depth_mm = self._skill.depth_mm
            self.show(
                "samples",
                time_s=[sample.time_s for sample in samples],
                force_n=[sample.wrench[:3].tolist() for sample in samples],
                speed_mm_s=[1000 * math.hypot(*sample.velocity[:3].tolist()) for sample in samples],
                phase=self._skill.phase,
                depth_mm=None if depth_mm is None else float(depth_mm),
                force_limit_n=self.force_limit_n,
            )
