"""The simulated arms and their force sensors, one control tick at a time. SI units, base frame."""

import math
from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from pegwise.cell.interface import TICK_S, Floats, Sample
from pegwise.cell.poses import vector
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.sim.model import (
    ARM_DOFS,
    ARM_QPOS,
    AWAY_M,
    GRASP_N_M,
    PHYSICS_STEP_S,
    build_model,
    hold_height_m,
)
from pegwise.sim.piece import Piece
from pegwise.sim.shapes import build_part

DELAY_S = 0.024
_FILTER_HZ = 30.0
_SMOOTHING = 1 - math.exp(-2 * math.pi * _FILTER_HZ * TICK_S)
_NOISE = np.array([0.1, 0.1, 0.1, 0.003, 0.003, 0.003])  # N and N m, after the filter
_SUBSTEPS = round(TICK_S / PHYSICS_STEP_S)
_AXIAL = 9  # the joint along which the peg gives in the fingers
_PALM_M = 0.015  # a slipping peg meets the gripper's palm here


def _grasp_joints(arm: int) -> slice:
    return slice(arm * ARM_QPOS + 7, (arm + 1) * ARM_QPOS)


class _Arm:
    def __init__(self, physics: "Physics", index: int) -> None:
        data, first, dof = physics.data, index * ARM_QPOS, index * ARM_DOFS
        self.position, self.quat = data.qpos[first : first + 3], data.qpos[first + 3 : first + 7]
        self.velocity, self.contact = data.qvel[dof : dof + 6], data.qfrc_constraint[dof : dof + 6]
        self.commands = deque(np.zeros((round(DELAY_S / TICK_S), 6)))
        self.moving = np.zeros(6)
        self.filtered = np.zeros(6)

    def drive(self, velocity: Floats) -> None:
        self.commands.append(velocity)
        self.moving = self.commands.popleft()
        self.velocity[:] = self.moving
        if self.quat[0] < 1:  # a ball joint's velocity is in its own frame
            mujoco.mju_rotVecQuat(self.velocity[3:], self.moving[3:], self.quat * [1, -1, -1, -1])

    def sense(self, contact: Floats) -> tuple[Floats, Floats]:
        pose = np.zeros(6)
        pose[:3] = self.position
        if self.quat[0] < 1:
            mujoco.mju_quat2Vel(pose[3:], self.quat, 1.0)
            mujoco.mju_rotVecQuat(contact[3:], contact[3:].copy(), self.quat)
        self.filtered += _SMOOTHING * (contact - self.filtered)
        return pose, self.filtered


class Physics:
    def __init__(self, scene: Scene, sensors: Sensors) -> None:
        self.part = build_part(scene.part)
        self.model = build_model(scene, self.part, sensors)
        self.data = mujoco.MjData(self.model)
        self.arms = [_Arm(self, index) for index in range(sensors.arms)]
        self.peak_force_n = 0.0
        self.peg_length_m, self.holding = self.part.peg_length_m, True
        self._slip_n: float | None = None
        self._bias = np.zeros(6)
        self._rng = np.random.default_rng(0)
        self._floor = self.model.geom(f"hole{len(self.part.hole_pieces) - 1}")
        self._floor_z = float(self._floor.pos[2])

    def place(self, piece: Piece, poses: Floats, rng: np.random.Generator) -> None:
        """Put the cell at rest with a new piece. `poses` (2, 6) are the peg's tool and the hole's holder."""
        model, data = self.model, self.data
        mujoco.mj_resetData(model, data)
        self.arms = [_Arm(self, index) for index in range(len(self.arms))]
        for index, arm in enumerate(self.arms):
            arm.position[:] = poses[index, :3]
            arm.quat[:] = Rotation.from_rotvec(poses[index, 3:]).as_quat(scalar_first=True)
        self.hold(piece)
        if len(self.arms) == 1:
            self.fix(piece, poses[1, :3])
        else:
            self._grasp(1, piece.hold_m, piece.hold_rad, hold_height_m(self.part))
        self._floor.pos[2] = self._floor_z
        self._bias, self._rng, self.peak_force_n = piece.force_bias, rng, 0.0

    def fix(self, piece: Piece, at_m: Floats) -> None:
        """Put an empty hole into the fixture."""
        self.data.mocap_pos[0] = at_m + piece.hold_m
        self.data.mocap_quat[0] = Rotation.from_euler("XYZ", piece.hold_rad).as_quat(scalar_first=True)
        self.occupy(None)

    def occupy(self, top_m: float | None) -> None:
        """Stand another peg in the fixture's hole, with its top this far above the mouth. None removes it."""
        if self.model.nmocap > 1:
            up_m = -AWAY_M if top_m is None else top_m - self.peg_length_m
            self.data.mocap_pos[1] = self.data.mocap_pos[0] + [0, 0, up_m]
            self.data.mocap_quat[1] = self.data.mocap_quat[0]

    def hold(self, piece: Piece, slip_n: float | None = None) -> None:
        """Put the piece's peg into the fingers. Pushed harder than `slip_n`, it slides up in them."""
        self._grasp(0, piece.grasp_m, piece.grasp_rad, self.part.grasp_height_m)
        self.holding, self._slip_n = True, slip_n

    def let_go(self) -> None:
        self._grasp(0, np.array([0, 0, AWAY_M]), np.zeros(3), 0.0)
        self.holding, self._slip_n = False, None

    def _grasp(self, arm: int, error_m: Floats, error_rad: Floats, height_m: float) -> None:
        lever, joints = np.array([0, 0, height_m]), _grasp_joints(arm)
        shift = error_m + Rotation.from_euler("XYZ", error_rad).apply(lever) - lever
        self.data.qpos[joints] = self.model.qpos_spring[joints] = np.concatenate([shift, error_rad])
        self.data.qvel[arm * ARM_DOFS + 6 : (arm + 1) * ARM_DOFS] = 0
        self._gripped = self.model.qpos_spring.copy()

    def knock(self, shift_m: Floats) -> None:
        """The peg slides in the fingers by (3,), along the tool's axes."""
        self.data.qpos[7:10] += shift_m
        self.model.qpos_spring[7:10] += shift_m

    def block(self) -> None:
        """Fill the lower half of the hole."""
        self._floor.pos[2] = self._floor_z + self.part.floor_m / 2
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value  # its boxes do not move

    def lock_grasp(self) -> None:
        """The peg can neither shift nor turn. It still gives along its axis, which keeps a push finite."""
        self.model.dof_armature[[6, 7, 9, 10, 11]] = self.model.dof_armature[0]

    def tip_from_mouth_m(self) -> Floats:
        """The true place of the peg's tip, in the hole's frame."""
        mujoco.mj_kinematics(self.model, self.data)
        peg, hole = self.data.body("peg"), self.data.body("hole")
        offset: Floats = (peg.xpos - hole.xpos) @ hole.xmat.reshape(3, 3)
        return offset

    def peg_in_hole(self) -> Floats:
        """The true pose of the peg's tip, in the frame of the hole's mouth."""
        tip_m = self.tip_from_mouth_m()
        peg, hole = (self.data.body(name).xmat.reshape(3, 3) for name in ("peg", "hole"))
        return np.concatenate([tip_m, vector(hole.T @ peg)])

    def strains(self) -> Floats:
        """(arms, 6): how far each part has given or slid in its fingers, in the tool's frame, m and rad."""
        strain = self.data.qpos - self._gripped
        return np.array([strain[_grasp_joints(arm)] for arm in range(len(self.arms))])

    def tick(self, velocities: Sequence[Floats], time_s: float) -> list[Sample]:
        """Pass one tick. The samples, stamped `time_s`, carry the sensors' bias and noise."""
        for arm, velocity in zip(self.arms, velocities, strict=True):
            arm.drive(velocity)
        model, data, on_peg = self.model, self.data, self.arms[0].contact[:3]
        totals = np.zeros(model.nv)
        for _ in range(_SUBSTEPS):
            mujoco.mj_step(model, data)
            if data.ncon:
                totals += data.qfrc_constraint
                self.peak_force_n = max(self.peak_force_n, math.hypot(*on_peg.tolist()))
        if self._slip_n is not None:
            slid_m = min(data.qpos[_AXIAL] - self._slip_n / GRASP_N_M, _PALM_M)
            model.qpos_spring[_AXIAL] = max(model.qpos_spring[_AXIAL], slid_m)
        samples = []
        for index, arm in enumerate(self.arms):
            pose, wrench = arm.sense(totals[index * ARM_DOFS : index * ARM_DOFS + 6] / _SUBSTEPS)
            samples.append(Sample(time_s, pose, wrench + self._bias + _NOISE * self._rng.standard_normal(6)))
        return samples
