"""Schemathesis on a server of its own, which it must not be able to make contact anything."""

import os
import subprocess
import sys

from pegwise.bench.console import Console

LEFT_OUT = (
    "set_webhook",  # these take an address
    "add_cell",
    "set_plc",
    "replace_setup",
    "sign_out",  # these would end its own token
    "revoke_token",
)
ADDRESS_KEYS = {"url", "host", "address", "device", "source"}
CONFIG = """
[[operations]]
include-path-regex = "^/api/cells/"
parameters = { "path.cell_id" = "sim" }
"""


def keys_taken(node, schemas, seen):
    if isinstance(node, dict):
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in seen:
            yield from keys_taken(schemas[name], schemas, seen | {name})
        yield from (key for key, kind in node.get("properties", {}).items() if "enum" not in kind)
        yield from [node["name"]] if "in" in node else []
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from keys_taken(child, schemas, seen)


def test_no_request_causes_a_server_error(tmp_path):
    with Console(tmp_path / "data") as console:
        api = console.get("/openapi.json")
        fuzzed = [
            op for ops in api["paths"].values() for op in ops.values() if op["operationId"] not in LEFT_OUT
        ]
        for operation in fuzzed:
            taken = [operation.get("requestBody"), operation.get("parameters")]
            keys = set(keys_taken(taken, api["components"]["schemas"], set()))
            assert not keys & ADDRESS_KEYS, f"{operation['operationId']} takes an address. Leave it out."

        console.post("/parts", name="Fuzzed")
        (tmp_path / "schemathesis.toml").write_text(CONFIG)
        options = "--checks not_a_server_error --phases fuzzing --max-examples 6 --seed 1 --max-redirects 0"
        command = [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"),
            *(f"{console.url}/api/openapi.json", *options.split(), "--no-color", "--no-shrink"),
            *("--suppress-health-check", "all", "--generation-database", "none"),
            *("--header", f"Authorization: {console.http.headers['Authorization']}"),
            *(part for name in LEFT_OUT for part in ("--exclude-operation-id", name)),
        ]
        direct = os.environ | {"no_proxy": "*"}
        ended = subprocess.run(command, cwd=tmp_path, env=direct, capture_output=True, text=True, timeout=400)
        assert ended.returncode == 0, ended.stdout[-6000:] + ended.stderr[-2000:]
        assert f"Tested: {len(fuzzed)}" in ended.stdout, ended.stdout[-3000:]
        assert console.get("/webhook")["url"] is None
        assert all(cell["simulated"] for cell in console.get("/cells"))
