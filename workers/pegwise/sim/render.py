"""Pictures of the simulated cell. A view owns a copy of the model, so it can draw on any one thread."""

import copy
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED, WRIST, Box, Floats, Pixels
from pegwise.core.scene import CameraSpec
from pegwise.sim.gl import open_context
from pegwise.sim.model import FIXTURE_M, FOCAL_PX, IMAGE_SIZE, OVERVIEW_GROUP, WRIST_GROUP
from pegwise.sim.piece import Look, colour
from pegwise.sim.ur5e import add_arm

FULL_FRAME = Box(0, 0, *IMAGE_SIZE)
_OVERVIEW_SIZE = (512, 384)
_SECOND_BASE_M = np.array([1.05, 0.0, 0.0])
_ONE_AT_A_TIME = threading.Lock()
"""Mesa's software renderer can crash when two threads draw at once, even in contexts of their own."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The cell at one instant."""

    time_s: float
    qpos: Floats
    fixture: Floats  # (0 or 1, 7) place and quaternion
    look: Look


@cache
def _unit_noise() -> NDArray[np.float32]:
    """Drawing noise takes longer than rendering, so each picture takes a random slice of this."""
    return np.random.default_rng(0).standard_normal(3_000_000, dtype=np.float32)


class _View:
    def __init__(self, model: Any, groups: tuple[int, ...]) -> None:
        self._model = model
        self._data = mujoco.MjData(model)
        with _ONE_AT_A_TIME:
            self._gl = open_context(*IMAGE_SIZE)
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
            # Otherwise the texture darkens highlights, and a black part could not glare.
            GL.glLightModeli(GL.GL_LIGHT_MODEL_COLOR_CONTROL, GL.GL_SEPARATE_SPECULAR_COLOR)
        self._scene = mujoco.MjvScene(model, maxgeom=64)
        for flag in ("REFLECTION", "SKYBOX", "HAZE"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
        self._options = mujoco.MjvOption()
        self._options.geomgroup = [group in groups for group in range(6)]
        self._camera = mujoco.MjvCamera()
        self._look: Look | None = None

    def close(self) -> None:
        with _ONE_AT_A_TIME:
            self._gl.make_current()
            self._context.free()
            self._gl.free()

    def _dress(self, look: Look) -> None:
        model = self._model
        if self._look is None or not np.array_equal(look.texture, self._look.texture):
            model.tex_data[:] = look.texture.reshape(-1)
            mujoco.mjr_uploadTexture(model, self._context, 0)
            # A texel is about a pixel wide, so mipmaps would only cost time.
            GL.glBindTexture(GL.GL_TEXTURE_2D, int(self._context.texture[0]))
            GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
        model.material("wall").rgba[:3] = look.wall_colour
        model.material("peg").rgba[:3] = look.peg_colour
        model.material("surface").specular = model.material("wall").specular = look.gloss

    def _stage(self, snapshot: Snapshot) -> None:
        with _ONE_AT_A_TIME:
            self._gl.make_current()
            if snapshot.look is not self._look:
                self._dress(snapshot.look)
                self._look = snapshot.look
        self._data.qpos[:] = snapshot.qpos
        self._data.mocap_pos[:], self._data.mocap_quat[:] = snapshot.fixture[:, :3], snapshot.fixture[:, 3:]
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._scene
        )

    def _draw(self, box: Box) -> Pixels:
        viewport = mujoco.MjrRect(0, 0, box.width, box.height)
        pixels = np.empty((box.height, box.width, 3), np.uint8)
        with _ONE_AT_A_TIME:
            mujoco.mjr_render(viewport, self._scene, self._context)
            mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return np.asarray(cv2.flip(pixels, 0), np.uint8)


class CameraView(_View, ABC):
    """One of the cell's own cameras, under the scene's light."""

    bounds: Box

    def __init__(self, model: Any, name: str, camera: CameraSpec, groups: tuple[int, ...]) -> None:
        super().__init__(model, groups)
        self.spec = camera
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = model.camera(name).id
        self._to_lamp = np.zeros(3)
        self._headroom = 1.0

    def _dress(self, look: Look) -> None:
        super()._dress(look)
        light = look.lighting
        azimuth, elevation = np.radians([light.azimuth_deg, light.elevation_deg])
        level = np.cos(elevation)
        self._to_lamp = np.array([level * np.sin(azimuth), -level * np.cos(azimuth), np.sin(elevation)])
        # OpenGL clips light at 1. Draw darker or brighter so that it just fits, and undo that afterwards.
        self._headroom = max(light.ambient + light.intensity * (1 + look.gloss), 1e-3)
        lamp = colour(light.color) * light.intensity / self._headroom
        self._model.light_diffuse[0] = self._model.light_specular[0] = lamp
        self._model.vis.headlight.ambient[:] = light.ambient / self._headroom

    def render(self, snapshot: Snapshot, box: Box, rng: np.random.Generator) -> Pixels:
        """A box of the camera's picture, the same as if it were cut from the whole."""
        return self.expose(self.light(snapshot, box), rng)

    @abstractmethod
    def light(self, snapshot: Snapshot, box: Box) -> Pixels:
        """What reaches the sensor, before gain and noise."""

    def _aim(self, box: Box, focal_px: float, lit_m: Floats, lamp_m: float) -> None:
        """Frame a box, and centre the shadow map on `lit_m`, from a lamp `lamp_m` away."""
        lamp = self._scene.lights[self._scene.nlight - 1]
        lamp.dir[:] = -self._to_lamp
        lamp.pos[:] = lit_m + lamp_m * self._to_lamp
        for eye in self._scene.camera:
            per_pixel = eye.frustum_near / focal_px
            eye.frustum_center = per_pixel * (box.left + (box.width - self.bounds.width) / 2)
            eye.frustum_width = 0
            eye.frustum_top = per_pixel * (self.bounds.height / 2 - box.top)
            eye.frustum_bottom = eye.frustum_top - per_pixel * box.height

    def expose(self, light: Pixels, rng: np.random.Generator) -> Pixels:
        start = rng.integers(len(_unit_noise()) - light.size)
        noise = _unit_noise()[start : start + light.size].reshape(light.shape)
        gain = self.spec.gain * self._headroom
        return np.asarray(cv2.addWeighted(light, gain, noise, self.spec.noise, 0, dtype=cv2.CV_8U), np.uint8)


class WristView(CameraView):
    bounds = FULL_FRAME

    def __init__(self, model: Any, camera: CameraSpec) -> None:
        super().__init__(copy.copy(model), WRIST, camera, (WRIST_GROUP,))

    def light(self, snapshot: Snapshot, box: Box) -> Pixels:
        self._stage(snapshot)
        self._aim(box, FOCAL_PX, snapshot.qpos[:3], 0.15)
        return self._draw(box)


class FixedView(CameraView):
    """At the skill's size, a pixel is the mean over its area, as in a real frame that is scaled down."""

    def __init__(self, model: Any, camera: CameraSpec, side: int = fixed_camera.SIDE) -> None:
        model = copy.copy(model)
        model.vis.map.znear, model.vis.map.zfar, model.vis.map.shadowclip = 0.3, 1.0, 0.085
        self._fine = max(1, 288 // side)
        model.vis.quality.shadowsize = 256 if self._fine > 1 else 512
        super().__init__(model, FIXED, camera, (WRIST_GROUP, OVERVIEW_GROUP))
        self.bounds = Box(0, 0, side, side)

    def light(self, snapshot: Snapshot, box: Box) -> Pixels:
        self._stage(snapshot)
        self._aim(box, fixed_camera.FOCAL_PX * self.bounds.width / fixed_camera.SIDE, FIXTURE_M, 0.65)
        fine = self._draw(Box(0, 0, self._fine * box.width, self._fine * box.height))
        return np.asarray(cv2.resize(fine, (box.width, box.height), interpolation=cv2.INTER_AREA), np.uint8)


class Overview(_View):
    """The whole workstation under neutral light, for people only."""

    def __init__(self, model: Any) -> None:
        model = copy.copy(model)
        model.vis.quality.shadowsize = 0
        model.vis.map.znear, model.vis.map.zfar = 0.2, 5.0
        model.vis.headlight.ambient[:], model.vis.headlight.diffuse[:] = 0.35, 0.35
        model.light_diffuse[0], model.light_dir[0] = 0.45, [-0.3, 0.3, -0.9]
        super().__init__(model, (WRIST_GROUP, OVERVIEW_GROUP))
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._camera.lookat[:] = [0.28, 0.0, 0.29]
        self._camera.distance, self._camera.azimuth, self._camera.elevation = 1.08, 118.0, -16.0
        if not model.nmocap:
            self._camera.lookat[0], self._camera.distance, self._camera.azimuth = 0.52, 1.4, 100.0

    def render(self, snapshot: Snapshot) -> Pixels:
        self._stage(snapshot)
        add_arm(self._scene, self._data.site("flange").xpos)
        if not self._model.nmocap:
            add_arm(self._scene, self._data.site("second flange").xpos, _SECOND_BASE_M)
        smooth = cv2.resize(self._draw(FULL_FRAME), _OVERVIEW_SIZE, interpolation=cv2.INTER_AREA)
        return np.maximum(smooth, 24, dtype=np.uint8)  # lifts the black behind the cell
