"""Rotations of one pose at a time, where SciPy's would take most of a control tick's time."""

import cv2
import numpy as np

from pegwise.cell.interface import Floats


def matrix(rotation_vector: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(rotation_vector)[0], float)


def vector(rotation_matrix: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(rotation_matrix)[0][:, 0], float)


def heading(rotation_vector: Floats) -> float:
    """The turn about the base's z axis of a tool that stands about upright."""
    axes = matrix(rotation_vector)
    return float(np.arctan2(axes[1, 0], axes[0, 0]))


def between(pose: Floats, frame: Floats) -> Floats:
    """`pose`, in the frame that another pose defines."""
    back = matrix(frame[3:]).T
    return np.concatenate([back @ (pose[:3] - frame[:3]), vector(back @ matrix(pose[3:]))])


def stepped(pose: Floats, step: Floats) -> Floats:
    """`pose` shifted along the base axes, and turned about them at its own point."""
    return np.concatenate([pose[:3] + step[:3], vector(matrix(step[3:]) @ matrix(pose[3:]))])
