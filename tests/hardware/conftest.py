"""Virtual controllers, each on a loopback address of its own."""

import inspect
import os
from pathlib import Path

import pytest

from pegwise.bench.ur_rig import Rig


@pytest.fixture(scope="module")
def cb3():
    with Rig("cb3") as rig:
        yield rig


@pytest.fixture(scope="module")
def e_series():
    with Rig("e-series") as rig:
        yield rig


@pytest.fixture
def rig(request):
    """The CB3, unless a test is parametrised with another fixture's name."""
    return request.getfixturevalue(getattr(request, "param", "cb3"))


@pytest.fixture
def frames():
    if "PEGWISE_TEST_DATA" not in os.environ:
        pytest.skip("PEGWISE_TEST_DATA does not name the folder of outside data")
    return Path(os.environ["PEGWISE_TEST_DATA"]) / "data/tactile"


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A test that takes `rig` starts from a seated peg, with all switches off.

    A cell must halt when its computer freezes. So a failed test runs again if, and only if, the virtual
    controller saw that happen: it lost 0.1 s itself, or its watchdog tripped.
    """
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    if (rig := arguments.get("rig")) is None:
        return None
    for chances in (2, 1, 0):
        rig.clear()
        rig.ask("piece", seated=True)
        before = rig.ask("state")
        try:
            pyfuncitem.obj(**arguments)
            break
        except (Exception, pytest.fail.Exception):
            after = rig.ask("state")
            froze = (
                after["lost_s"] > before["lost_s"] + 0.1 or after["watchdog_trips"] > before["watchdog_trips"]
            )
            if not (froze and chances):
                raise
    assert rig.ask("state")["errors"] == []
    return True
