"""The MuJoCo cell."""

from pegwise.sim import gl as gl  # chooses the OpenGL back end before anything imports MuJoCo
