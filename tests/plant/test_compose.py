"""The compose file's own commands and health checks, as plain processes on a real PostgreSQL, under TLS."""

import os
import shlex
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml
from sqlalchemy import make_url

from pegwise.bench.console import PEGWISE
from pegwise.bench.faults.plant import await_
from pegwise.bench.postgres import free_port
from pegwise.core.errors import BadInput
from pegwise.core.workers import JoinCode
from pegwise.jobs.client import ServerAway
from pegwise.jobs.joining import Applicant

ROOT = Path(__file__).parents[2]


def config(env_file, settings):
    if (compose := shutil.which("docker-compose")) is None:
        pytest.skip("docker-compose is not on PATH. On Debian: apt-get install docker-compose")
    env_file.write_text(settings)
    return subprocess.run(
        [compose, "--env-file", env_file, "config"], cwd=ROOT, env={}, capture_output=True, text=True
    )


def test_the_plant_of_the_compose_file_works_and_a_revoked_worker_is_out(postgres, tmp_path):
    assert "Put a password in .env" in config(tmp_path / "env", "").stderr
    url, port = make_url(postgres.new_database()), free_port()
    services = yaml.safe_load(config(tmp_path / "env", f"PEGWISE_DATABASE_PASSWORD={url.password}").stdout)[
        "services"
    ]
    assert all("healthcheck" in service and service["volumes"] for service in services.values())

    def environment(name):
        folders = dict.fromkeys(("PEGWISE_DATA", "PEGWISE_WORKER_DATA"), str(tmp_path / name))
        given = os.environ | folders | services[name].get("environment", {}) | {"no_proxy": "*"}
        return given | {"PEGWISE_DATABASE": f"postgresql://pegwise@127.0.0.1:{url.port}/{url.database}"}

    def start(name, *more):
        words = services[name]["command"]
        words = shlex.split(words) if isinstance(words, str) else words
        command = [*PEGWISE, *(f"{tmp_path}{w}" if w.startswith("/join") else w for w in words), *more]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen(command, env=environment(name), **pipes))
        stack.callback(process.kill)
        return process

    def healthy(name):
        kind, *words = services[name]["healthcheck"]["test"]
        words = [word.replace("$$", "$").replace(":8000", f":{port}") for word in words]
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable, *words[1:]]
        return subprocess.run(command, env=environment(name), capture_output=True).returncode == 0

    with ExitStack() as stack:
        assert not healthy("backend") and not healthy("cell")
        backend = start("backend", "--host", "127.0.0.1", "--port", str(port))
        link = next(line.strip() for line in backend.stdout if "/api/sign-in" in line)
        assert healthy("backend")
        cell, trainer = start("cell"), start("trainer", "--nice", "0")
        trusted = ssl.create_default_context(cafile=tmp_path / "backend/tls/cert.pem")
        address = link.partition("/sign-in")[0]
        admin = stack.enter_context(
            httpx.Client(base_url=address, verify=trusted, trust_env=False, timeout=60)
        )
        admin.get(link)
        for process in (cell, trainer):
            assert "Joined https://127.0.0.1" in process.stdout.readline(), process.stderr.read()
        await_(lambda: healthy("cell") and healthy("trainer"), "the workers")
        halt = await_(lambda: admin.get("/cells/sim").json()["halt"], "the cell")
        assert "worker has started" in halt["reason"]

        code = JoinCode.parse((tmp_path / "trainer/join-code").read_text())
        login = Applicant(tmp_path / "trainer", code).join().queue_url.replace("+psycopg", "")
        queue = stack.enter_context(psycopg.connect(login, autocommit=True))
        queue.execute("SELECT FROM dbos.workflow_status")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            queue.execute("SELECT FROM credentials")
        with pytest.raises(BadInput, match="already connected"):
            Applicant(tmp_path, code).join()
        with pytest.raises(ServerAway, match="not the one in the join code"):
            Applicant(tmp_path, code._replace(pin="0" * 64)).join()

        job = admin.post("/jobs", json={"kind": "train", "budget": 0.005}).json()
        await_(lambda: admin.get(f"/jobs/{job['id']}").json()["state"] == "running", "the training")
        admin.delete("/workers/compute/code").raise_for_status()
        assert admin.get(f"/jobs/{job['id']}").json()["state"] == "queued"
        assert trainer.wait(120) == 1 and "revoked" in trainer.stderr.read()
        for attempt in (lambda: queue.execute("SELECT"), lambda: psycopg.connect(login)):
            with pytest.raises(psycopg.OperationalError):
                attempt()

        postgres.kill()
        try:
            assert admin.get("/parts").status_code == 503
            assert "cannot use its database" in admin.post("/cells/sim/stop").json()["detail"]
            await_(lambda: admin.get("/health").status_code == 503, "the server to notice")
        finally:
            postgres.start()
        await_(lambda: admin.get("/health").is_success, "the server to recover")
        cell.terminate()
        assert cell.wait(120) == 0
