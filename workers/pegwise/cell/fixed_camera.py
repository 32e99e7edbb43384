"""Where the touch skill's camera stands, in the frame of the cell's stage. A real one is lined up to this.

It is on the -y side, looks down at 50 degrees from 0.6 m, and sees 116 mm across: about 1.2 mm a pixel.
"""

import numpy as np

from pegwise.cell.interface import Box

SIDE = 96
BOUNDS = Box(0, 0, SIDE, SIDE)
_DISTANCE_M, _FIELD_M, _AIM_ABOVE_M = 0.6, 0.116, 0.026
FOCAL_PX = SIDE * _DISTANCE_M / _FIELD_M

_SIN, _COS = np.sin(np.radians(50)), np.cos(np.radians(50))
AXES = np.array([[1, 0, 0], [0, -_SIN, -_COS], [0, _COS, -_SIN]])
"""Rows: the image's right, its down, and the line of sight."""
POSITION_M = -_AIM_ABOVE_M * AXES[1] - _DISTANCE_M * AXES[2]

PROJECTION = np.diag([2 * FOCAL_PX / SIDE] * 2 + [1]) @ np.column_stack([AXES, -AXES @ POSITION_M])
"""3x4, from metres to image coordinates that run from -1 to 1 between the frame's edges."""
