"""An off-screen OpenGL context that needs no display. Import this before `mujoco`."""

import ctypes.util
import os
import sys
from typing import Any

from pegwise.core.errors import PegwiseError

_ADVICE = (
    "The simulated cameras need OpenGL, which is missing. On Debian or Ubuntu: "
    "sudo apt-get install libegl1 libgl1 libopengl0 libegl-mesa0 libgl1-mesa-dri"
)

if sys.platform == "linux":
    if os.environ.setdefault("MUJOCO_GL", "egl") == "egl" and not ctypes.util.find_library("EGL"):
        raise PegwiseError(_ADVICE)
    # Mesa's worker threads cost more than they save on small pictures, and take a core from control.
    os.environ.setdefault("LP_NUM_THREADS", "0")

try:
    import mujoco
except AttributeError as error:  # PyOpenGL found EGL, but no GL library behind it
    raise PegwiseError(_ADVICE) from error


def open_context(width: int, height: int) -> Any:
    try:
        context = mujoco.GLContext(width, height)
        context.make_current()
    except (ImportError, RuntimeError) as error:
        raise PegwiseError(f"{_ADVICE} ({error})") from error
    return context
