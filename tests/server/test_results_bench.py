import json
import subprocess
import sys


def test_the_benchmark_exports_every_trial_and_opens_every_page():
    options = ["--trials", "3000", "--repeats", "1", "--no-replay", "--json"]
    command = [sys.executable, "-m", "pegwise.cli.main", "bench", "results", *options]
    export, *pages = map(json.loads, subprocess.check_output(command, timeout=300).splitlines())
    assert (export["page"], export["rows"]) == ("export", 3000)
    assert {"results", "busiest result", "report"} <= {page["page"] for page in pages if page["p95_ms"] > 0}
