"""What is built for users holds the whole product."""

import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from hatch_build import FRONTEND, ROOT, console_is_current


def build(source, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def unpacked_sdist(tmp_path_factory):
    if not console_is_current():
        pytest.skip("The console is not built from the present sources. Use `python3 run.py test`.")
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(build(ROOT, "sdist", folder)) as sdist:
        sdist.extractall(folder / "source", filter="data")
    return next((folder / "source").iterdir())


@pytest.fixture(scope="module")
def wheel(unpacked_sdist, tmp_path_factory):
    with zipfile.ZipFile(build(unpacked_sdist, "wheel", tmp_path_factory.mktemp("wheel"))) as archive:
        yield zipfile.Path(archive, "pegwise/")


def test_wheel_holds_the_console_and_all_that_it_loads(wheel):
    static = wheel / "server/static"
    links = re.findall(r'(?:src|href)="([^"]+)"', (static / "index.html").read_text())
    assert {Path(link).suffix for link in links} >= {".js", ".css"}
    assert [link for link in links if not (static / link.lstrip("/")).exists()] == []


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        ("models", "*.safetensors"),
        ("models", "*.json"),
        ("migrations", "versions/*.py"),
        ("migrations", "env.py"),
    ],
)
def test_wheel_holds_weights_and_migrations(wheel, folder, pattern):
    package = ROOT / folder / "pegwise"
    sources = list(package.rglob(pattern))
    assert sources
    for source in sources:
        assert (wheel / source.relative_to(package).as_posix()).read_bytes() == source.read_bytes()


def test_wheel_keeps_pegwise_a_namespace(wheel):
    assert (wheel / "core/__init__.py").exists()
    assert not (wheel / "__init__.py").exists()


@pytest.mark.usefixtures("wheel")
def test_sdist_builds_without_npm(unpacked_sdist):
    assert not (unpacked_sdist / "frontend/node_modules").exists()


def test_console_is_built_again_when_a_source_changes(unpacked_sdist):
    def is_current():
        command = [sys.executable, "-c", "import hatch_build; print(hatch_build.console_is_current())"]
        return subprocess.check_output(command, cwd=unpacked_sdist, text=True).strip()

    added = unpacked_sdist / "frontend/src/added.ts"
    assert is_current() == "True"
    added.write_text("export {};")
    assert is_current() == "False"
    added.unlink()


def test_lock_file_names_no_registry():
    assert '"resolved"' not in (FRONTEND / "package-lock.json").read_text()
