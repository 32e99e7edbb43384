"""Speaks to the server as a cell's worker would, with no cell behind it. What it hands in is made up."""

import hashlib
import json
import time
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any
from uuid import uuid4

import httpx
import msgpack
from websockets.sync.client import connect

from pegwise.bench.console import POLL_S, Api
from pegwise.core.jobs import PROOF_TRIALS
from pegwise.core.workers import JoinCode

CUBE = {"shape": "square", "size_mm": 20, "clearance_mm": 1, "peg_color": "#c82828", "surface": "#c82828"}
"""A part that the shipped touch weights insert as they are."""
_UPDATE = {"attempt": 1, "stage": "Working", "fraction": 0, "time_left_s": None, "log": [], "points": []}
_SEATED = {"success": True, "claimed": True, "failure": None, "cycle_s": 3, "peak_force_n": 5}


class StandIn:
    def __init__(self, api: Api, cell_id: str, code: str) -> None:
        self._api, self._cell_id, self.job_id = api, cell_id, ""
        url, token, _ = JoinCode.parse(code)
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(base_url=f"{url}/api/worker", headers=headers, trust_env=False, timeout=60)
        link = f"{url.replace('http', 'ws', 1)}/api/worker/link"
        self._link = connect(link, additional_headers=headers, compression=None, proxy=None, legacy=True)
        self.publish({"stream": "status", "halt": None})
        while not api.get(f"/cells/{cell_id}")["online"]:
            time.sleep(POLL_S / 10)

    def close(self) -> None:
        self._link.close()
        self._http.close()

    def publish(self, message: dict[str, Any]) -> None:
        self._link.send(msgpack.packb(message))

    def begin(self, kind: str, place: dict[str, Any], **more: Any) -> None:
        asked = self._api.post("/jobs", kind=kind, cell_id=self._cell_id, skill="touch", **place, **more)
        self.job_id = asked["id"]
        self._say("claim")

    def report(self, fraction: float) -> None:
        self._say("progress", **_UPDATE | {"fraction": fraction})

    def hand_in_trial(self, number: int, recording: bytes | None = None) -> None:
        known = {"id": str(uuid4()), "number": number, "started_at": datetime.now(UTC).isoformat()}
        stored = None if recording is None else self._upload(recording)
        self._say("trials", **known, **_SEATED, depth_mm=10, start_offset_mm=None, recording=stored)

    def give_recipe(self, place: dict[str, Any]) -> None:
        """Put the shipped one-arm touch weights into use for the cell, which spares it their proof."""
        blob = (files("pegwise.models") / "weights" / "touch-one-arm.safetensors").read_bytes()
        card = json.loads(blob[8 : 8 + int.from_bytes(blob[:8], "little")])["__metadata__"]["card"]
        self.begin("teach", place, arms=1)
        made = {"id": str(uuid4()), "parent_id": None, "card": json.loads(card), "report": None}
        self._say("recipe", **made, sha256=self._upload(blob))
        for number in range(1, PROOF_TRIALS + 1):
            self.hand_in_trial(number)
        self._say("end", state="succeeded", message="Made up by a benchmark.", update=_UPDATE)

    def _upload(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self._http.put(f"/artifacts/{sha256}", content=content).raise_for_status()
        return sha256

    def _say(self, what: str, **body: Any) -> None:
        self._http.post(f"/jobs/{self.job_id}/{what}", json=body or None).raise_for_status()
