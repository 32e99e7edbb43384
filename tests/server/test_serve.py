import shutil
import ssl
import subprocess
import sys

import httpx
import pytest

COMMAND = [sys.executable, "-m", "pegwise.cli.main"]


def refusal(*arguments):
    ended = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and len(ended.stderr.splitlines()) == 1, ended.stderr
    return ended.stderr


def test_serve_says_why_it_will_not_start(console, tmp_path):
    (file := tmp_path / "file").write_text("text")
    assert "needs --cert and --key" in refusal("serve", "--data", tmp_path, "--host", "0.0.0.0")
    assert "both --cert and --key" in refusal("serve", "--data", tmp_path, "--cert", file)
    assert "not a PEM certificate" in refusal("serve", "--data", tmp_path, "--cert", file, "--key", file)
    assert "cannot be the data folder" in refusal("serve", "--data", file)
    assert "already serving" in refusal("serve", "--data", console.data, "--port", 0)
    assert "already in use" in refusal("serve", "--data", tmp_path, "--port", console.url.rpartition(":")[2])
    assert "has not served" in refusal("link", "--data", tmp_path)


def test_the_server_imports_neither_torch_nor_mujoco():
    check = "import sys, pegwise.cli.main, pegwise.server.http, pegwise.jobs.__main__; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "mujoco"} & set(modules.split())


def test_under_tls_the_workers_connect_and_the_cookie_is_secure(tmp_path):
    if shutil.which("openssl") is None:
        pytest.skip("openssl is needed to make a certificate")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*make.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    options = [
        "--data",
        tmp_path / "data",
        "--port",
        "0",
        "--name",
        "localhost",
        "--cert",
        cert,
        "--key",
        key,
    ]
    with subprocess.Popen([*COMMAND, "serve", *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout if "https://localhost:" in line)
            with httpx.Client(verify=ssl.create_default_context(cafile=cert), trust_env=False) as browser:
                assert "Secure" in browser.get(link).headers["set-cookie"]
                address = link.partition("/api/")[0]
                cell = browser.post(f"{address}/api/cells/sim/stop", headers={"Origin": address}).json()
            assert cell["state"] == "halted"
        finally:
            server.terminate()
    assert server.returncode == 0
