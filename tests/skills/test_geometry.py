import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pegwise.core.errors import TeachRefused
from pegwise.core.scene import CameraSpec, LightingSpec, PartSpec, Scene
from pegwise.models.dbem import distance_image, read_distance
from pegwise.models.locator import MARGIN, SIDE
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.belief import Belief, Sighting
from pegwise.skills.seam.lessons import Examples
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.optics import Optics, Silhouette
from pegwise.skills.seam.patches import Patches
from pegwise.skills.seam.sweep import sweep_s
from pegwise.skills.seam.tip import find_tip
from pegwise.skills.seam.window import Window, circle, coverage, transform

CENTRE = np.array([319.5, 239.5])
seeded = settings(max_examples=60, derandomize=True, deadline=None)


def tip_of(**sections):
    with SimCell(Scene(name="part", **sections)) as cell:
        frame = cell.frame_at(cell.tip_check_m)
        tip = find_tip(frame.crop(frame.bounds).astype(np.float32))
        return tip, Patches(tip).image(frame)


@pytest.mark.parametrize(
    ("size_mm", "tilt", "roll"), [(3, 55, 0), (10, 45, 170), (10, 45, -90), (20, 30, 12)]
)
def test_the_silhouette_gives_size_roll_and_tilt(size_mm, tilt, roll):
    tip, image = tip_of(part=PartSpec(size_mm=size_mm), camera=CameraSpec(tilt_deg=tilt, roll_deg=roll))
    peg = Silhouette(tip, CENTRE)
    assert peg.round
    assert 2 * peg.optics.radius_px == pytest.approx(10 * size_mm, abs=1.5)
    assert tip.roll_deg == pytest.approx(roll, abs=0.5)
    assert np.degrees(peg.optics.tilt) == pytest.approx(tilt, abs=5)
    assert image.shape == (22, 22)


@pytest.mark.parametrize("shape", ["square", "hexagon", "d", "triangle"])
def test_other_outlines_are_not_taken_for_round(shape):
    assert not Silhouette(tip_of(part=PartSpec(shape=shape))[0], CENTRE).round


@pytest.mark.parametrize(
    ("sections", "advice"),
    [
        ({"part": PartSpec(peg_color="#108c24")}, "card"),
        ({"lighting": LightingSpec(intensity=0, ambient=0)}, "Add light"),
        ({"camera": CameraSpec(gain=16), "lighting": LightingSpec(ambient=2)}, "Dim the light"),
    ],
)
def test_a_tip_that_cannot_be_found_says_what_to_do(sections, advice):
    with pytest.raises(TeachRefused, match=f"tip cannot be found.*{advice}"):
        tip_of(**sections)


@seeded
@given(st.floats(-3.2, 3.2), st.floats(0.3, 1.2), st.floats(-3.2, 3.2), st.floats(0, 6))
def test_the_seam_image_shows_the_surface_from_above_for_any_mount(azimuth, tilt, roll, height_mm):
    camera = Optics(azimuth, tilt, roll, 300, 220, 9, 0.8, 45, 0).matrix(CENTRE)
    window, hole_mm = Window(camera, circle(1), circle(5)), np.array([3.0, -2.0])
    seen_px = transform(camera, np.append(hole_mm, -height_mm))
    assert transform(window.homography(height_mm), window.to_px(hole_mm)) == pytest.approx(seen_px)
    shank = transform(np.linalg.inv(window.homography(0)), transform(camera, np.array([0, 0, 0.1])))
    assert shank[1] < 0
    assert shank[0] == pytest.approx(0, abs=1e-6)


@seeded
@given(st.floats(-5.4, 5.4), st.floats(-5.4, 5.4))
def test_the_distance_image_holds_the_offset_to_half_a_bar(x_mm, y_mm):
    offset = torch.tensor([[x_mm, y_mm]])
    image = distance_image(offset)
    assert set(image.unique().tolist()) <= {0, 1}
    assert (read_distance(image) - offset).abs().max() <= 0.2501


def test_the_papers_sweep_is_6000_frames_in_300_s():
    assert sweep_s(METHODS["paper"].sweep) == pytest.approx(300, abs=0.3)


def test_one_wild_frame_does_not_move_the_belief():
    belief, pixels = Belief(0.1), np.arange(96) - 48
    for place in [(2.0, -1.0)] * 3 + [(-4.0, 3.0)]:
        heat = -((pixels - 4 * place[0]) ** 2 + (pixels[:, None] - 4 * place[1]) ** 2) / 2
        sighting = Sighting(np.array(place), np.full(2, 0.05), 1.0)
        belief.see(heat.astype(np.float32), np.eye(2) / 4, np.zeros(2), sighting)
    assert belief.estimate().sure
    assert belief.estimate().place_mm == pytest.approx([2, -1])


@seeded
@given(st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_touch_reaches_a_hole_that_sight_missed(x_mm, y_mm):
    belief, tip, hole = Belief(0.1), np.zeros(2), np.array([x_mm, y_mm])
    for _ in range(150):
        belief.touch(tip)
        way = belief.next_spot(np.zeros(2), np.full(2, 0.08), tip, np.zeros(2)) - tip
        tip = tip + way * min(1, 0.08 / max(np.hypot(*way), 1e-9))
        if np.hypot(*(tip - hole)) < 0.1:
            break
    assert np.hypot(*(tip - hole)) < 0.1


@seeded
@given(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), st.booleans())
def test_a_moved_or_mirrored_example_keeps_its_label_on_its_hole(by_px, mirror):
    outline = coverage(np.array([[40.0, 42], [58, 42], [44, 55]]), SIDE)
    hole_px = np.array([7.0, -4.0])
    image = np.repeat(np.roll(outline, (-4, 7), (0, 1))[..., None], 3, axis=2)
    example = Examples.of([(image, np.pad(image[..., 0], MARGIN), outline, hole_px)])
    example = example.moved(torch.tensor(by_px))
    example = example.mirrored() if mirror else example
    assert torch.allclose(example.mouths(), example.images[:, 0] / 255, atol=1e-4)
    assert torch.allclose(example.mouths(), 1 - example.bare(), atol=1e-4)
