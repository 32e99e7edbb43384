"""The MuJoCo model of a cell, built from a scene. SI units, in the robot's base frame."""

from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from pegwise.cell import fixed_camera
from pegwise.cell.interface import FIXED, WRIST, Floats
from pegwise.core.scene import Scene
from pegwise.core.sensors import Sensors
from pegwise.sim.shapes import Mesh, PartGeometry

PHYSICS_STEP_S = 0.002
FRICTION = 0.3
GRASP_N_M = 20_000.0
GRASP_NM_RAD = 20.0
FIXTURE_M = np.array([0.45, 0.0, 0.06])
"""The hole's mouth, before a piece is shifted."""
TIP_CHECK_M = FIXTURE_M + np.array([0.1, 0.0, 0.012])

AWAY_M = 10.0
"""A peg that is not in the cell waits this far above or below it."""

STUB_RADIUS_M = 0.012
"""A second arm holds the hole by a stub beneath it, with its fingers along x."""

IMAGE_SIZE = (640, 480)
CAMERA_DISTANCE_M = 0.15
FOCAL_PX = 1500.0
TEXTURE_PX = 640

WRIST_GROUP, OVERVIEW_GROUP, _CONTACT_GROUP = 0, 1, 3
ARM_QPOS, ARM_DOFS = 13, 12
"""Per arm: three slides and a ball for the tool, then three slides and three hinges for the grasp."""

# The arm is a velocity source: its inertia is so great that no contact moves it. The solver's tolerance is
# relative to all inertia, hence its tiny value below.
_ARM_INERTIA = 1e6
# MuJoCo's contacts are as stiff as the mass behind them is great. The gripper's mass, moving with the part,
# keeps the peg within microns of the surface at a 2 ms step.
_GRIPPER_KG = 1.0
# Contact firms up over this last gap. Without it a pressed peg hops off the surface every few steps.
_SKIN_M = 0.00001
_MANY_PAIRS = 500  # of convex pieces. With fewer, a tree of bounding boxes costs more than it saves


def _text(values: Any) -> str:
    return " ".join(f"{value:.9g}" for value in np.ravel(values))


def _visual(name: str, mesh: Mesh, extra: str = "") -> str:
    return (
        f'<mesh name="{name}" inertia="shell" vertex="{_text(mesh.vertices)}" face="{_text(mesh.faces)}" '
        f'normal="{_text(mesh.normals)}" {extra}/>'
    )


def _arm(name: str, grasp_height_m: float, tool: str, held: str) -> str:
    """A Cartesian arm whose fingers hold a body on springs, `grasp_height_m` along z from the tool point."""
    inertial = '<inertial pos="0 0 0" mass="0.02" diaginertia="1e-6 1e-6 1e-6"/>'
    axes = [_text(axis) for axis in np.eye(3)]
    turning_kg_m2 = _GRIPPER_KG * 0.03**2

    def springs(kind: str, stiffness: float, inertia: float) -> str:
        damping = 1.2 * np.sqrt(stiffness * inertia)
        return "".join(
            f'<joint type="{kind}" axis="{axis}" pos="0 0 {grasp_height_m}" stiffness="{stiffness}" '
            f'damping="{damping}" armature="{inertia}"/>'
            for axis in axes
        )

    slides = "".join(f'<joint type="slide" axis="{axis}" armature="{_ARM_INERTIA}"/>' for axis in axes)
    return f"""
    <body name="{name} tool">{inertial}{slides}<joint type="ball" armature="{_ARM_INERTIA}"/>{tool}
      <body name="{name}">{inertial}
        {springs("slide", GRASP_N_M, _GRIPPER_KG)}{springs("hinge", GRASP_NM_RAD, turning_kg_m2)}{held}
      </body>
    </body>"""


def _camera_pose(scene: Scene) -> tuple[Floats, Rotation]:
    """In the tool frame. The camera stands on the -y side and aims a little below the tip."""
    tilt = Rotation.from_euler("x", scene.camera.tilt_deg, degrees=True)
    aim = tilt.apply([0.0, -0.002, 0.0])
    rolled = tilt * Rotation.from_euler("z", scene.camera.roll_deg, degrees=True)
    return aim + tilt.apply([0.0, 0.0, CAMERA_DISTANCE_M]), rolled


def camera_matrix(scene: Scene) -> Floats:
    """The true 3x4 projection from the tool frame to pixels. For training labels and tests only."""
    position, rotation = _camera_pose(scene)
    width, height = IMAGE_SIZE
    intrinsic = np.array([[FOCAL_PX, 0, (width - 1) / 2], [0, FOCAL_PX, (height - 1) / 2], [0, 0, 1]])
    to_camera = np.diag([1.0, -1.0, -1.0]) @ rotation.inv().as_matrix()
    matrix: Floats = intrinsic @ np.column_stack([to_camera, -to_camera @ position]) / CAMERA_DISTANCE_M
    return matrix


def hold_height_m(part: PartGeometry) -> float:
    """From the mouth to the middle of the second arm's pads."""
    return -part.floor_m - 0.015


def _occupant(part: PartGeometry) -> str:
    """A second peg, which production may find or leave in the hole."""
    radius, top = np.hypot(*part.peg_outline.T).max(), part.peg_length_m
    return f"""<body name="occupant" mocap="true" pos="0 0 {-AWAY_M}">
      <geom type="mesh" mesh="peg" material="peg"/>
      <geom class="contact" conaffinity="1" type="box" size="{radius} {radius} {top / 2}"
            pos="0 0 {top / 2}"/>
    </body>"""


def _wrist_camera(scene: Scene, part: PartGeometry) -> str:
    position, rotation = _camera_pose(scene)
    quat, back = _text(rotation.as_quat(scalar_first=True)), _text(position + rotation.apply([0, 0, 0.02]))
    return f"""<camera name="{WRIST}" pos="{_text(position)}" quat="{quat}"/>
      <geom class="far" type="box" size="0.021 0.021 0.012" pos="{back}" quat="{quat}" material="rubber"/>
      <geom class="far" type="capsule" size="0.006" fromto="{back} 0 0 {part.grasp_height_m + 0.14}"
            material="steel"/>"""


def _tip_check_card() -> str:
    card = TIP_CHECK_M + np.array([0.04, 0.06, -0.022])
    return f"""<geom type="box" size="0.08 0.13 0.002" pos="{_text(card)}" material="card"
          castshadow="false"/>
    <geom class="far" type="cylinder" size="0.02" fromto="{_text(card)} {_text(card[:2])} 0"
          material="steel"/>"""


def _fixed_camera() -> str:
    right, down, _ = fixed_camera.AXES
    position = FIXTURE_M + fixed_camera.POSITION_M
    return f'<camera name="{FIXED}" pos="{_text(position)}" xyaxes="{_text(right)} {_text(-down)}"/>'


def _hole_tool(part: PartGeometry) -> str:
    z, side = hold_height_m(part), STUB_RADIUS_M + 0.003
    fingers = "".join(
        f'<geom class="far" type="box" size="0.04 0.003 0.008" pos="0.03 {y} {z}" material="rubber"/>'
        for y in (-side, side)
    )
    return f"""{fingers}
      <geom class="far" type="box" size="0.05 0.03 0.012" pos="0.12 0 {z}" material="rubber"/>
      <geom class="far" type="cylinder" size="0.0375 0.03" pos="0.14 0 {z + 0.042}" material="rubber"/>
      <site name="second flange" pos="0.14 0 {z + 0.072}" group="5"/>"""


def _peg_tool(part: PartGeometry) -> str:
    (left, right), z = part.fingers_m, part.grasp_height_m
    fingers = "".join(
        f'<geom type="box" size="0.003 0.008 0.018" pos="{x} 0 {z + 0.014}" material="rubber"/>'
        f'<geom class="far" type="box" size="0.006 0.011 0.03" pos="{x + side} 0 {z + 0.05}" '
        'material="steel"/>'
        for x, side in ((left - 0.003, -0.008), (right + 0.003, 0.008))
    )
    return f"""{fingers}
      <geom class="far" type="box" size="0.04 0.02 0.02" pos="0 0 {z + 0.09}" material="rubber"/>
      <geom class="far" type="cylinder" size="0.0375 0.03" pos="0 0 {z + 0.135}" material="rubber"/>
      <site name="flange" pos="0 0 {z + 0.165}" group="5"/>"""


def _table(part: PartGeometry) -> str:
    """The top of the fixture, which the wrist camera sees past a small part."""
    if (depth := part.drawing.table_m) is None:
        return ""
    size = f"{part.plate_radius_m} {part.plate_radius_m + depth} 0.001"
    place = f"0 {depth} {-depth - 0.00105}"
    return f'<geom type="box" size="{size}" pos="{place}" material="table" castshadow="false"/>'


def build_model(scene: Scene, part: PartGeometry, sensors: Sensors) -> Any:
    """With one arm a fixture holds the hole; with two, the second arm does."""
    drawing = part.drawing
    texcoords = drawing.photo_m * [1, -1] / (2 * part.plate_radius_m) + 0.5
    meshes = [
        _visual("plate", drawing.surface, f'texcoord="{_text(texcoords)}"'),
        _visual("wall", drawing.wall) if drawing.wall else "",
        _visual("peg", drawing.peg),
        *(f'<mesh name="hole{i}" vertex="{_text(piece)}"/>' for i, piece in enumerate(part.hole_pieces)),
        *(f'<mesh name="peg{i}" vertex="{_text(piece)}"/>' for i, piece in enumerate(part.peg_pieces)),
    ]
    cylinder = f'type="cylinder" size="{scene.part.size_mm / 2000}" fromto="0 0 0 0 0 {part.grasp_height_m}"'
    shapes = [f'type="mesh" mesh="peg{i}"' for i in range(len(part.peg_pieces))] or [cylinder]
    peg = '<geom type="mesh" mesh="peg" material="peg"/>' + "".join(
        f'<geom name="peg{i}" class="contact" contype="1" margin="{_SKIN_M}" {shape}/>'
        for i, shape in enumerate(shapes)
    )
    fixture = sensors.arms == 1
    foot_radius = part.plate_radius_m - 0.0005 if fixture else STUB_RADIUS_M
    foot_z = -FIXTURE_M[2] if fixture else hold_height_m(part) - 0.01
    foot_top = -(drawing.table_m if fixture and drawing.table_m else part.floor_m) - 0.002
    hole = f"""<geom type="mesh" mesh="plate" material="surface"/>
        {'<geom type="mesh" mesh="wall" material="wall"/>' if drawing.wall else ""}
        {_table(part) if fixture else ""}
        <geom class="far" type="cylinder" size="{foot_radius}" material="steel"
              fromto="0 0 {max(foot_top, foot_z + 0.001)} 0 0 {foot_z}"/>""" + "".join(
        f'<geom name="hole{i}" class="contact" conaffinity="1" type="mesh" mesh="hole{i}"/>'
        for i in range(len(part.hole_pieces))
    )
    holder = (
        f'<body name="hole" mocap="true">{hole}</body>'
        if fixture
        else _arm("hole", hold_height_m(part), _hole_tool(part), hole)
    )
    midphase = "enable" if len(part.peg_pieces) * len(part.hole_pieces) > _MANY_PAIRS else "disable"
    on_wrist = sensors.camera == WRIST
    tool = _peg_tool(part) + (_wrist_camera(scene, part) if on_wrist else "")
    return mujoco.MjModel.from_xml_string(f"""
<mujoco>
  <option timestep="{PHYSICS_STEP_S}" gravity="0 0 0" cone="elliptic" tolerance="1e-15" ccd_tolerance="1e-8">
    <flag eulerdamp="disable" multiccd="disable" midphase="{midphase}" island="disable"
          sensor="disable" actuation="disable"/>
  </option>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{IMAGE_SIZE[0]}" offheight="{IMAGE_SIZE[1]}"/>
    <quality shadowsize="512" offsamples="0" numslices="20" numstacks="8" numquads="1"/>
    <map znear="0.02" zfar="0.6" shadowclip="0.036"/>
    <headlight diffuse="0 0 0" specular="0 0 0"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0" group="{WRIST_GROUP}"/>
    <default class="far"><geom group="{OVERVIEW_GROUP}"/></default>
    <default class="contact">
      <geom group="{_CONTACT_GROUP}" friction="{FRICTION} 0 0" solref="{2 * PHYSICS_STEP_S} 1"
            solimp="0.5 0.999 {_SKIN_M}"/>
    </default>
  </default>
  <asset>
    <texture name="surface" type="2d" builtin="flat" width="{TEXTURE_PX}" height="{TEXTURE_PX}"/>
    <material name="surface" texture="surface" shininess="0.3"/>
    <material name="wall" shininess="0.3"/>
    <material name="peg" shininess="0.3" specular="0.3"/>
    <material name="rubber" rgba="0.13 0.13 0.14 1" specular="0.1"/>
    <material name="steel" rgba="0.55 0.57 0.6 1" specular="0.3"/>
    <material name="card" rgba="0.06 0.55 0.14 1" specular="0"/>
    <material name="table" rgba="0.36 0.38 0.41 1" specular="0"/>
    {"".join(meshes)}
  </asset>
  <worldbody>
    <light name="lamp" type="directional"/>
    <geom class="far" type="box" size="{0.5 if fixture else 0.7} 0.35 0.015" material="table"
          pos="{0.3 if fixture else 0.5} 0.03 -0.015" castshadow="false"/>
    {_tip_check_card() if on_wrist else _fixed_camera()}
    {_arm("peg", part.grasp_height_m, tool, peg)}
    {holder}
    {_occupant(part) if on_wrist and fixture else ""}
  </worldbody>
</mujoco>""")
