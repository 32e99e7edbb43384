import numpy as np
import pytest

from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import UP, Driver
from pegwise.skills.retract import retract


@pytest.mark.parametrize("push_n", [(0, 0, -18), (10, 0, -12), (0, -12, 0)])
def test_a_pressed_peg_comes_out_although_its_load_was_taken_for_zero(push_n):
    with SimCell(Scene(name="Pin")) as cell:
        cell.load_piece(1, seated=True)
        driver, push = Driver(cell, "insert"), np.array(push_n, float)
        driver.tare()
        seat = driver.position
        for _ in range(40):
            driver.steer(seat + 0.004 * np.sign(push), 0.003, push)
        assert np.linalg.norm(driver.force) > 0.8 * np.linalg.norm(push)
        driver.tare()
        retract(cell, (seat + 0.016 * UP)[2])
        assert cell.verdict().depth_m < -0.005
        assert cell.verdict().peak_force_n < 25
        assert np.linalg.norm(cell.step([None]).arm.pose[:2] - seat[:2]) < 0.003


def test_the_retract_job(console):
    job = console.wait(console.post("/jobs", kind="retract", cell_id="sim", realtime=False))
    assert (job["state"], job["title"]) == ("succeeded", "Retract the peg")
    assert job["message"].startswith("The peg was raised by 1")
