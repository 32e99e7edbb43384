"""Marker tracking on real frames and on drawn gels, and fitting the marker model."""

import json

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from typer.testing import CliRunner

from pegwise.cell.tactile import MarkerModel
from pegwise.cli.main import app
from pegwise.core.errors import BadInput
from pegwise.hardware.tactile.fit import fit_markers
from pegwise.hardware.tactile.tracker import Tracker

DARK, GEL = (25, 25, 35), (170, 140, 190)


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def draw(background, places, radius, colour=DARK, seed=0):
    pixels = background.copy()
    for place in np.round(16 * places).astype(int).tolist():
        cv2.circle(pixels, place, round(16 * radius), colour, -1, cv2.LINE_AA, 4)
    return (pixels + np.random.default_rng(seed).normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)


def gel(size, colour=GEL):
    return (np.linspace(0.55, 1, size[0])[None, :, None] * np.full((size[1], 1, 3), colour)).astype(np.uint8)


def lattice(columns, rows, pitch, size, turn_deg=0, stagger=0):
    places = np.array(
        [x + stagger * (y % 2) + 1j * y * (1 - stagger / 3.73) for y in range(rows) for x in range(columns)]
    )
    places = pitch * (places - places.mean()) * np.exp(1j * np.radians(turn_deg))
    return np.column_stack([places.real, places.imag]) + np.array(size) / 2


def bump(places, shift, width):
    return np.exp(-((places - places.mean(axis=0)) ** 2).sum(axis=1, keepdims=True) / (2 * width**2)) * shift


def errors(tracker, picture, places, flow):
    misses, nearest = KDTree(tracker.rest_px).query(places)
    assert np.percentile(misses, 95) < 2.5
    tracker.forget()
    return np.linalg.norm(tracker.track(picture).flow_px[nearest] - flow, axis=1)


def pegwise(*arguments):
    result = CliRunner().invoke(app, ["tactile", *map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_the_real_press_against_its_labels(frames, tmp_path):
    labels = np.loadtxt(frames / "fots_press.csv", delimiter=",", skiprows=1)
    # The frame at rest was not published, so its markers are drawn at their labelled places.
    rest = draw(cv2.medianBlur(read(frames / "fots_press.png"), 41), labels[:, :2], 5.5)
    cv2.imwrite(str(tmp_path / "rest.png"), rest[..., ::-1])
    result = pegwise("track", tmp_path / "rest.png", frames / "fots_press.png")
    markers = np.array(result["markers"])
    assert (len(markers), len(result["lost"]) <= 4, result["worn"]) == (99, True, False)
    assert np.median(np.linalg.norm(markers[:, :2] - labels[:, :2], axis=1)) < 0.3
    misses = np.linalg.norm(markers[:, 2:] - labels[:, 2:], axis=1)
    assert np.median(misses) < 1
    assert misses.max() < 7


@pytest.mark.parametrize(("name", "count"), [("feats_nocontact.png", 63), ("fots_press.png", 99)])
@pytest.mark.parametrize("scale", [0.6, 1, 2, 8])
def test_real_gels_at_any_size_are_zero_at_rest_and_follow_a_large_shear(frames, name, count, scale):
    rest = cv2.resize(read(frames / name), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    tracker = Tracker(rest, name)
    assert (len(tracker.rest_px), tracker.worn) == (count, None)
    assert np.abs(tracker.track(rest).flow_px).max() == 0
    if scale > 2:
        return
    pixels = np.indices(rest.shape[1::-1]).T.reshape(-1, 2).astype(float)
    source = pixels - bump(pixels, scale * np.array([32, -18]), scale * 65)
    sheared = cv2.remap(rest, source.reshape(*rest.shape[:2], 2).astype(np.float32), None, 1, borderMode=1)
    flow = pixels[KDTree(source).query(tracker.rest_px)[1]] - tracker.rest_px
    assert np.percentile(errors(tracker, sheared, tracker.rest_px, flow), 90) < 1 + scale / 2


@pytest.mark.parametrize(
    ("size", "places", "radius", "colours"),
    [
        ((320, 240), lattice(9, 7, 28, (320, 240)), 5, (GEL, DARK)),
        ((320, 240), lattice(4, 4, 45, (320, 240)), 11, (GEL, DARK)),
        ((640, 480), lattice(24, 18, 23, (640, 480), 3), 3, ((40, 50, 60), (240, 240, 220))),
        ((480, 640), lattice(10, 10, 36, (480, 640), 25), 7, ((60, 200, 60), (220, 40, 40))),
        ((400, 400), lattice(12, 12, 27, (400, 400), stagger=0.5), 5, ((220, 220, 220), (40, 60, 200))),
        ((1600, 1200), lattice(30, 22, 48, (1600, 1200)), 9, (GEL, DARK)),
    ],
)
def test_other_grids_with_large_shears_and_lost_markers(size, places, radius, colours):
    background, pitch = gel(size, colours[0]), np.linalg.norm(places[1] - places[0])
    tracker = Tracker(draw(background, places, radius, colours[1]), "Drawn")
    assert len(tracker.rest_px) == len(places)
    twist = (places - places.mean(axis=0))[:, ::-1] * [-1, 1] * bump(places, 0.4, 2.5 * pitch)
    uniform = np.full_like(places, pitch) * [0.75, -0.55]
    for flow in (bump(places, [1.3 * pitch, 0.4 * pitch], 3 * pitch), twist, uniform):
        kept = np.arange(len(places)) % 17 != 5
        misses = errors(tracker, draw(background, (places + flow)[kept], radius, colours[1], 1), places, flow)
        assert np.median(misses) < 0.4
        assert misses.max() < 0.3 * pitch


def test_a_worn_gel_keeps_its_grid_and_is_reported():
    places = lattice(9, 7, 30, (320, 240))
    kept = np.arange(63) % 6 != 0
    tracker = Tracker(draw(gel((320, 240)), np.vstack([places[kept], places[20] + 15]), 5), "The gel")
    assert tracker.rest_px == pytest.approx(places, abs=0.5)
    assert (tracker.seen == kept).all()
    assert "11 of 63" in tracker.worn


def test_pictures_that_cannot_be_tracked(frames, tmp_path):
    bare, rest = frames / "fots_gelsight_bg.png", frames / "feats_nocontact.png"
    cv2.imwrite(str(tmp_path / "bare.png"), read(bare).swapaxes(0, 1))
    cv2.imwrite(
        str(tmp_path / "noise.png"), np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype="u1")
    )
    for pair, words in (
        ((bare, bare), "fots_gelsight_bg.png shows no markers"),
        ((tmp_path / "noise.png", rest), "noise.png shows no markers"),
        ((rest, bare), "fots_gelsight_bg.png: this picture is 240x320"),
        ((rest, tmp_path / "bare.png"), "bare.png shows no markers"),
        ((rest, frames / "fots_press.csv"), "not an image"),
    ):
        with pytest.raises(BadInput, match=words):
            pegwise("track", *pair)


def presses(model, count):
    rng = np.random.default_rng(0)
    origins = model.rest_px.mean(axis=0) + rng.uniform(-40, 40, (count, 2))
    depths = (np.linalg.norm(model.rest_px - origins[:, None], axis=2) < 45) * rng.uniform(
        0.1, 0.3, (count, 1)
    )
    return model.flow(depths, origins, rng.uniform(-8, 8, (count, 2)), rng.uniform(-0.3, 0.3, count))


def test_the_fit_finds_a_sensor_s_own_coefficients(tmp_path):
    true = MarkerModel(lattice(9, 7, 30, (320, 240)), 0.0008, 0.0001, 0.0003)
    cv2.imwrite(str(tmp_path / "rest.png"), draw(gel((320, 240)), true.rest_px, 5))
    for index, flow in enumerate(presses(true, 20)):
        cv2.imwrite(str(tmp_path / f"press{index}.png"), draw(gel((320, 240)), true.rest_px + flow, 5))
    row = pegwise(
        "fit", tmp_path / "rest.png", *sorted(tmp_path.glob("press*")), "--out", tmp_path / "fit.json"
    )
    assert (row["dilate"], row["shear"], row["twist"]) == pytest.approx((0.0008, 0.0001, 0.0003), rel=0.25)
    assert row["explained"] > 0.95
    assert np.shape(json.loads((tmp_path / "fit.json").read_text())["basis"]["components"]) == (126, 15)
    with pytest.raises(BadInput, match="hardly move"):
        fit_markers(true.rest_px, np.zeros((20, 63, 2)))
