"""Recipes and trials of a test's choosing, handed in to a real server as a worker would."""

import hashlib
import json
import uuid
from datetime import datetime

import numpy as np
from safetensors.numpy import save

from tests.server.test_hand_in import REPORT, UPDATE

ODD_NAMES = ("=1+1", "<b>", "../x", "轴套 甲")


def _send(plant, job, what, body):
    route = f"/api/worker/jobs/{job['id']}/{what}"
    return plant.client.post(route, json=body, headers=plant.as_worker(job["cell_id"])).raise_for_status()


def upload(plant, content):
    sha256 = hashlib.sha256(content).hexdigest()
    route = f"/api/worker/artifacts/{sha256}"
    plant.client.put(route, content=content, headers=plant.as_worker("sim")).raise_for_status()
    return sha256


def trial(failure=None, at="2026-03-02T12:00", **more):
    """`at` is on the server's wall clock."""
    figures = {"cycle_s": 4, "peak_force_n": 8, "depth_mm": 10, "start_offset_mm": [1, -2], "recording": None}
    verdict = {"success": failure is None, "claimed": failure in (None, "not_seated"), "failure": failure}
    started = {"id": str(uuid.uuid4()), "started_at": datetime.fromisoformat(at).astimezone().isoformat()}
    return figures | verdict | started | more


def _finish(plant, job, trials):
    for number, body in enumerate(trials, 1):
        _send(plant, job, "trials", body | {"number": number})
    _send(plant, job, "end", {"state": "succeeded", "message": "Over.", "update": UPDATE})


def weights(skill="seam", **card):
    """Larger than the limit on ordinary requests."""
    tensors = {"encoder": np.random.default_rng().random(20_000)}
    return save(tensors, {"card": json.dumps({"format": 1, "skill": skill} | card)})


def teach(plant, proofs=None, **request):
    """Returns the recipe's id."""
    job = plant.ask("teach", **request).raise_for_status().json()
    assignment = _send(plant, job, "claim", None).json()
    card = {"sensors": assignment["sensors"]}
    made = {"id": str(uuid.uuid4()), "parent_id": assignment["recipe_id"], "card": card}
    made |= {"sha256": upload(plant, weights(job["skill"], **card))}
    _send(plant, job, "recipe", made | {"report": REPORT if job["skill"] == "seam" else None})
    _finish(plant, job, [trial() for _ in range(10)] if proofs is None else proofs)
    return made["id"]


def run(plant, trials, **request):
    """Returns the trials' ids."""
    job = plant.ask("run", **request).raise_for_status().json()
    _send(plant, job, "claim", None)
    _finish(plant, job, trials)
    return [body["id"] for body in trials]


def add_part(plant, name, **fields):
    return plant.client.post("/api/parts", json={"name": name, **fields}).raise_for_status().json()["id"]
