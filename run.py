#!/usr/bin/env python3
"""Sets up .venv when needed, then runs Pegwise from this checkout.

python3 run.py              start the console
python3 run.py test [...]   run the tests; further arguments go to pytest
python3 run.py ARGS...      run `pegwise ARGS...`
python3 run.py --cpu ...    on the first run, install PyTorch without CUDA, which saves several GB
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hatch_build import ROOT, console_is_current

MIN_PYTHON = (3, 11)
VENV = ROOT / ".venv"
BIN = VENV / "bin"
PYPROJECT = ROOT / "pyproject.toml"
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PYTEST = (str(BIN / "python"), "-m", "pytest")


def step(what: str, *command: "str | Path", advice: str) -> None:
    """Runs one step of the set-up. Standard output stays free for what `pegwise --json` prints."""
    print(f"{what} ...", file=sys.stderr, flush=True)
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"{what} failed. {advice}")


def pip_install(what: str, *arguments: str) -> None:
    advice = "The cause is above. Mend it and run the same command again."
    step(what, BIN / "python", "-m", "pip", "install", *arguments, advice=advice)


def torch_requirement() -> str:
    import tomllib  # new in 3.11, so not before the version check

    dependencies: list[str] = tomllib.loads(PYPROJECT.read_text())["project"]["dependencies"]
    return next(line for line in dependencies if line.startswith("torch=="))


def set_up(*, dev: bool, cpu: bool) -> None:
    # An editable install holds the checkout's path, so a moved checkout is installed again.
    inputs = hashlib.sha256(bytes(ROOT) + PYPROJECT.read_bytes()).hexdigest()
    stamps = [VENV / ".installed", *([VENV / ".installed-dev"] if dev else [])]
    if not ((BIN / "python").exists() and (BIN / "pip").exists()):
        advice = "On Debian and Ubuntu, install the package python3-venv."
        step("Creating .venv", sys.executable, "-m", "venv", "--clear", VENV, advice=advice)
    if all(stamp.is_file() and stamp.read_text() == inputs for stamp in stamps) and console_is_current():
        return
    if cpu and sys.platform == "linux":  # elsewhere PyPI's build has no CUDA
        pip_install("Installing PyTorch", "--no-deps", "--index-url", TORCH_CPU_INDEX, torch_requirement())
    pip_install("Installing Pegwise", "--editable", f"{ROOT}[dev]" if dev else str(ROOT))
    for stamp in stamps:
        stamp.write_text(inputs)


def run_all_tests() -> int:
    """Those that run in real time go first. Those that only compute get whatever time they leave."""
    computing = [
        "nice",
        "-n",
        "19",
        *PYTEST,
        "-q",
        "--durations=5",
        "-p",
        "no:cacheprovider",
        "-m",
        "computing",
    ]
    with tempfile.TemporaryFile("w+") as output:
        spare = subprocess.Popen(computing, stdout=output, stderr=output, start_new_session=True)
        try:
            with suppress(OSError):  # where Linux shares the cores out by session, this is what counts
                Path(f"/proc/{spare.pid}/autogroup").write_text("19")
            lanes = ["-m", "not realtime and not computing", "--numprocesses=2", "--dist=loadgroup"]
            codes = [subprocess.call([*PYTEST, *run]) for run in (["-m", "realtime"], lanes)]
            codes.append(spare.wait())
        finally:
            spare.terminate()
        output.seek(0)
        print(output.read())
    return int(any(codes))


def main() -> None:
    if sys.version_info < MIN_PYTHON:
        sys.exit(f"Pegwise needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    arguments = [argument for argument in sys.argv[1:] if argument != "--cpu"]
    testing = arguments[:1] == ["test"]
    set_up(dev=testing, cpu="--cpu" in sys.argv)
    if testing:
        os.chdir(ROOT)
        sys.exit(subprocess.call([*PYTEST, *arguments[1:]]) if arguments[1:] else run_all_tests())
    os.execv(BIN / "pegwise", [str(BIN / "pegwise"), *(arguments or ["serve"])])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
