"""Virtual controllers, each on a loopback address of its own."""

import inspect

import pytest

from pegwise.bench.ur_rig import Rig
from tests.hardware.plant import again_if_frozen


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
def frames(outside):
    return outside / "data/tactile"


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """For every test that takes `rig`."""
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    if (rig := arguments.get("rig")) is None:
        return None
    again_if_frozen(rig, lambda: pyfuncitem.obj(**arguments))
    return True
