import cv2
import numpy as np
import pytest

from pegwise.cell import fixed_camera
from pegwise.core.sensors import Sensors
from pegwise.jobs.lineup import advice, expected_picture, shift_px
from pegwise.sim.cell import SimCell
from pegwise.training.touch.settings import SEEN


@pytest.mark.parametrize("arms", [1, 2])
def test_a_turned_camera_is_measured_and_a_true_one_passes(arms):
    with SimCell(SEEN[0], sensors=Sensors.for_touch(arms)) as cell:
        for seed in range(3):
            cell.load_piece(seed, seated=True)
            observation = cell.step([None] * arms, 0.1)
            expected = expected_picture(SEEN[0], cell.sensors, cell.stage, observation)
            seen = observation.frames["fixed"].crop(fixed_camera.BOUNDS)
            true = shift_px(seen, expected)
            assert advice(true)[0], true
            turn = np.array([[1.0, 0, 12], [0, 1, -9]])
            shift = shift_px(cv2.warpAffine(seen, turn, (96, 96), borderMode=cv2.BORDER_REPLICATE), expected)
            assert np.subtract(shift, true) == pytest.approx((12, -9), abs=1)
            assert advice(shift)[1].endswith("Turn the camera right and up.")
    covered = np.random.default_rng(0).integers(0, 9, (96, 96, 3), np.uint8)
    assert shift_px(covered, expected) is None
