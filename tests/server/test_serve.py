import ssl
import subprocess
import sys
import threading

import httpx

from pegwise.core.settings import DataFolder
from pegwise.server.certificate import own_certificate

COMMAND = [sys.executable, "-m", "pegwise.cli.main"]


def refusal(*arguments):
    ended = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and len(ended.stderr.splitlines()) == 1, ended.stderr
    return ended.stderr


def test_serve_says_why_it_will_not_start(console, tmp_path):
    (file := tmp_path / "file").write_text("text")
    assert "Add --tls" in refusal("serve", "--data", tmp_path, "--host", "0.0.0.0")
    assert "both --cert and --key" in refusal("serve", "--data", tmp_path, "--cert", file)
    assert "not a PEM certificate" in refusal("serve", "--data", tmp_path, "--cert", file, "--key", file)
    assert "no port" in refusal("serve", "--data", tmp_path, "--tls", "--name", "cell:8000")
    assert "cannot be the data folder" in refusal("serve", "--data", file)
    assert "already serving" in refusal("serve", "--data", console.data, "--port", 0)
    assert "already in use" in refusal("serve", "--data", tmp_path, "--port", console.url.rpartition(":")[2])
    assert "has not served" in refusal("link", "--data", tmp_path)


def test_the_server_imports_neither_torch_nor_mujoco():
    check = "import sys, pegwise.cli.main, pegwise.server.http, pegwise.jobs.__main__; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "mujoco"} & set(modules.split())


def test_a_certificate_is_kept_until_it_lacks_a_name(tmp_path):
    def made(*names):
        return own_certificate(DataFolder(tmp_path), names)[0].read_bytes()

    first = made("Cell1", "::1")
    assert made("cell1") == first != made("cell1", "127.0.0.1")
    assert (tmp_path / "tls" / "key.pem").stat().st_mode & 0o077 == 0


def test_under_tls_the_workers_connect_and_the_cookie_is_secure(tmp_path):
    options = ["--data", tmp_path / "data", "--port", "0", "--tls"]
    with subprocess.Popen([*COMMAND, "serve", *options], stdout=subprocess.PIPE, text=True) as server:
        timeout = threading.Timer(90, server.kill)
        timeout.start()
        try:
            link = next((line.strip() for line in server.stdout if "https://127.0.0.1:" in line), None)
            assert link, "The server was not ready in time."
            trusted = ssl.create_default_context(cafile=tmp_path / "data" / "tls" / "cert.pem")
            with httpx.Client(verify=trusted, trust_env=False, timeout=30) as browser:
                assert "Secure" in browser.get(link).headers["set-cookie"]
                address = link.partition("/api/")[0]
                cell = browser.post(f"{address}/api/cells/sim/stop", headers={"Origin": address}).json()
            assert cell["state"] == "halted"
        finally:
            server.terminate()
            server.communicate()
            timeout.cancel()
    assert server.returncode == 0
