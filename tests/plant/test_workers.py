"""The server's rules for workers, with the test speaking as them."""

import json
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import msgpack
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy.exc import OperationalError
from websockets.sync.client import connect

from pegwise.core.database import Database
from pegwise.core.errors import BadInput
from pegwise.core.protocol import Assignment, JobEnd, NewTrial
from pegwise.core.settings import ServerSettings, WorkerSettings
from pegwise.core.workers import JoinCode
from pegwise.jobs import checkpoints, client
from pegwise.jobs.health import health_of
from pegwise.jobs.joining import Applicant
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.outbox import Outbox
from pegwise.models.dbem import Dbem
from pegwise.server.cells import hub
from pegwise.server.workers import steward
from pegwise.skills.seam.tuning import fit_dbem
from pegwise.training.accelerator import accelerated
from tests.server import test_hand_in
from tests.server.records import teach, trial

offline = test_hand_in.offline


@pytest.fixture
def impatient(monkeypatch):
    """Ask for it before the server."""
    monkeypatch.setattr(steward, "LOOK_S", 0.02)
    return lambda: monkeypatch.setattr(ServerSettings, "lost_after_s", property(lambda _: 0.0))


class Trainer:
    def __init__(self, plant, folder, name):
        self.folder = folder / name
        self.folder.mkdir()
        self.code = JoinCode.parse(
            plant.client.post("/api/workers", json={"name": name, "kind": "trainer"}).json()["code"]
        )
        self.code = self.code._replace(server_url=str(plant.client.base_url))
        self.client = client.ServerClient(Applicant(self.folder, self.code).join())

    def claim(self, job):
        answer = self.client.post(f"/jobs/{job['id']}/claim").json()
        assignment = answer and Assignment(**answer)
        return assignment and SimpleNamespace(assignment=assignment, folder=self.folder, client=self.client)

    @contextmanager
    def online(self, job_id=None):
        url = f"{self.client.url.replace('http', 'ws')}/link"
        with connect(url, additional_headers=self.client.headers, proxy=None) as link:
            link.send(
                msgpack.packb(health_of(self.folder, ["CUDA: none"], job_id, 0).model_dump(mode="json"))
            )
            yield


def save(folder, step):
    for suffix in ("safetensors", "json"):
        (folder / "draft").write_text(f"{suffix} {step}")
        (folder / "draft").replace(folder / f"eyes-checkpoint.{suffix}")


def test_training_passes_to_a_living_trainer_and_the_lost_one_is_fenced(impatient, offline, tmp_path):
    first, second = (Trainer(offline, tmp_path, name) for name in ("gpu-1", "gpu-2"))
    job = offline.client.post("/api/jobs", json={"kind": "train"}).json()
    route, old = f"/jobs/{job['id']}", checkpoints._Copy(first.claim(job), first.folder / "training")
    old.fetch()
    save(first.folder / "training", 1)
    old.send()
    assert second.claim(job) is None
    impatient()
    time.sleep(0.1)
    assert offline.get(route)["state"] == "running"  # since nobody else could take it
    with second.online(job["id"]):
        offline.until(lambda: offline.get(route)["state"] == "queued")
        new = checkpoints._Copy(second.claim(job), second.folder / "training")
        new.fetch()
        assert (second.folder / "training/eyes-checkpoint.safetensors").read_text() == "safetensors 1"
        save(second.folder / "training", 2)
        new.send()

        save(first.folder / "training", 99)
        with pytest.raises(httpx.HTTPStatusError, match="410"):
            old.send()
        outbox, end = (
            Outbox(first.folder / "outbox", first.client),
            {"state": "succeeded", "message": "Late."},
        )
        outbox.post(f"{route}/end", JobEnd(**end, update=test_hand_in.UPDATE))
        assert outbox.wait_until_empty(10) and not list(first.folder.glob("outbox/refused/*"))
        assert offline.get(route)["state"] == "running"
        old.fetch()
        assert (first.folder / "training/eyes-checkpoint.json").read_text() == "json 2"
        assert len(list(tmp_path.glob("artifacts/checkpoints/*/*"))) == 3
        offline.client.post(f"/api{route}/cancel")
    offline.until(lambda: offline.get(route)["state"] == "cancelled")
    offline.until(lambda: not list(tmp_path.glob("artifacts/checkpoints/*")))


def test_a_lost_cells_job_ends_and_its_late_results_still_count_once(impatient, offline):
    with offline.link("sim"):
        teach(offline)
        job = offline.ask("run").json()
        offline.say(job, "claim")
    impatient()
    offline.until(lambda: offline.get(f"/jobs/{job['id']}")["state"] == "interrupted")
    offline.say(job, "trials", trial(number=1, recording="0" * 64)).raise_for_status()
    figures = text_string_to_metric_families(offline.client.get("/api/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in figures for s in family.samples}
    assert samples["pegwise_trials", "sim", "seated", "true"] == samples["pegwise_alarms_open",] == 1
    assert samples["pegwise_worker_online", "sim"] == 0
    assert samples["pegwise_request_seconds_count", "add_trial", "204"] >= 2


def test_without_its_database_the_server_winds_cells_down_and_stop_still_works(offline, monkeypatch):
    monkeypatch.setattr(hub, "ANSWER_TIMEOUT_S", 0.2)

    def fail(*_):
        raise OperationalError("", None, Exception("gone"))

    code = offline.client.post("/api/workers", json={"name": "bench", "kind": "simulated"}).json()["code"]
    offline.tokens["bench"] = JoinCode.parse(code).token
    with offline.link("bench") as link, monkeypatch.context() as patch:
        patch.setattr(Database, "read", fail)
        assert json.loads(link.recv(30))["action"] == "finish"
        assert offline.client.get("/api/cells").status_code == 503
        stranger = {"Authorization": "Bearer wrong"}
        assert offline.client.post("/api/cells/bench/stop", headers=stranger).status_code == 503
        assert offline.client.post("/api/cells/bench/stop").status_code == 503
        assert "stop" in (json.loads(link.recv(30))["action"] for _ in range(100))


def test_a_worker_of_another_release_is_refused_and_its_results_wait(offline, tmp_path, monkeypatch):
    trainer = Trainer(offline, tmp_path, "gpu-1")
    monkeypatch.setattr(client, "release", lambda: "0.0.9+abcdef")
    with pytest.raises(BadInput, match=r"runs Pegwise 0\.0\.9\+abcdef, and the server 0\.\d"):
        Applicant(trainer.folder, trainer.code).join()
    (shown,) = [worker for worker in offline.get("/workers") if worker["name"] == "gpu-1"]
    assert "0.0.9" in shown["warnings"][0]
    known = {"folder": trainer.folder, "server_url": trainer.code.server_url, "token": trainer.code.token}
    with closing(client.ServerClient(WorkerSettings(name="", cell_id=None, queue_url="", **known))) as old:
        with pytest.raises(httpx.HTTPStatusError) as refused:
            old.post(f"/jobs/{uuid.uuid4()}/claim")
        assert not client.is_final(refused.value)
    for name, status in (("gpu-1", 409), ("GPU 1", 422), ("../x", 422), ("real-1", 422), ("a\n", 422)):
        assert (
            offline.client.post("/api/workers", json={"name": name, "kind": "trainer"}).status_code == status
        )


def test_a_result_outlasts_a_crash_before_its_recording_and_a_full_disk(offline, tmp_path, monkeypatch):
    with offline.link("sim"):
        teach(offline)
        job = offline.ask("run").json()
        offline.say(job, "claim")
    known = {"folder": tmp_path, "server_url": str(offline.client.base_url), "token": offline.tokens["sim"]}
    own = client.ServerClient(WorkerSettings(name="sim", cell_id="sim", queue_url="", **known))
    route = f"/jobs/{job['id']}/trials"
    Outbox(tmp_path / "outbox", own).pledge(route, NewTrial(**trial(number=1)))
    restarted = Outbox(tmp_path / "outbox", own)
    monkeypatch.setattr("pegwise.jobs.outbox.write_durably", lambda *_: Path("/dev/full").write_bytes(b"x"))
    restarted.post(route, NewTrial(**trial(number=2)))
    assert restarted.wait_until_empty(30) and offline.get(f"/jobs/{job['id']}")["trials"] == 2


def test_a_cell_that_loses_the_server_halts_after_its_insertion_but_stop_does_not_wait(tmp_path):
    latch = HaltLatch(tmp_path)
    with latch.insertion():
        latch.engage_after_insertion("Lost.")
        assert not latch.stop.is_set()
    assert latch.halt.reason == "Lost."
    latch.reset()
    with latch.insertion():
        latch.engage_after_insertion("Lost.")
        latch.engage("stop", "Stopped.")
        assert latch.stop.is_set()
    latch.reset()
    latch.engage_after_insertion("Lost in a sweep.")
    assert latch.stop.is_set()


@settings(deadline=None, derandomize=True, max_examples=40)
@given(
    st.sampled_from(["https://plant.example:8443", "https://[fe80::1]"]),
    st.integers(0, 130),
    st.text(" \r\n"),
)
def test_a_join_code_is_read_however_it_was_wrapped_and_never_in_part(url, at, gap):
    code = JoinCode(url, "a-_B" * 10 + "xyz", "0f" * 32)
    text = str(code)
    assert JoinCode.parse(f'\ufeff"{text[:at]}{gap}{text[at:]}"\n') == code
    with pytest.raises(BadInput, match="not a whole join code"):
        JoinCode.parse(text[: min(at, len(text) - 1)])
    with pytest.raises(BadInput, match="needs TLS"):
        JoinCode.parse(f"{url.replace('https', 'http')}#{code.token}")


def test_layers_train_away_from_the_code_around_them_and_come_home():
    """Double precision stands in for a GPU: a layer refuses a tensor of another kind just the same."""
    model, pairs, offsets = Dbem(), 255 * torch.rand(16, 2, 22, 22), torch.randn(16, 2)
    before = model(pairs)
    with accelerated(model, torch.float64):
        assert {weight.dtype for weight in model.parameters()} == {torch.float64}
        assert torch.allclose(model(pairs), before, atol=1e-4)
        fit_dbem(model, pairs, offsets, torch.arange(16) < 4, 1, lambda *_: None, decoder=True)
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
    assert not torch.equal(model(pairs), before)
