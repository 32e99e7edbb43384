import io

import numpy as np
import pytest
from PIL import Image

from pegwise.core.errors import BadInput
from pegwise.core.photos import read_photo


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return io.BytesIO(file.getvalue())


def test_a_48_megapixel_photo_comes_upright_and_small():
    sideways = Image.new("RGB", (8000, 6000), "blue")
    sideways.paste("red", (0, 0, 4000, 6000))
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    photo = read_photo(saved(sideways, "JPEG", exif=exif), "photo")
    assert photo.width < photo.height <= 2048
    assert photo.getpixel((photo.width - 5, 5)) == pytest.approx((255, 0, 0), abs=3)


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (Image.new("L", (9, 9), 100), "JPEG"),
        (Image.fromarray(np.full((9, 9), 100 * 257, np.uint16)), "PNG"),
        (Image.new("RGB", (9, 9), (100,) * 3).convert("CMYK"), "JPEG"),
        (Image.new("RGB", (9, 9), (100,) * 3).quantize(), "PNG"),
        (Image.new("LA", (9, 9), (100, 255)), "PNG"),
    ],
)
def test_any_mode_gives_the_same_colour(image, kind):
    assert read_photo(saved(image, kind), "photo").getpixel((4, 4)) == pytest.approx((100,) * 3, abs=2)


def test_what_is_transparent_takes_the_surfaces_colour():
    cutout = Image.new("RGBA", (20, 20), (255, 0, 255, 0))
    cutout.paste((40, 160, 80, 255), (0, 0, 10, 20))
    assert read_photo(saved(cutout, "PNG"), "photo").getpixel((15, 5)) == pytest.approx((40, 160, 80), abs=2)


def test_bad_files_are_refused_by_name():
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype=np.uint8))
    for file, cause in [
        (io.BytesIO(b"%PDF-1.7"), "not an image"),
        (io.BytesIO(saved(noise, "JPEG").read(2000)), "damaged"),
        (saved(Image.new("1", (12000, 11000)), "PNG"), "120 megapixels"),
    ]:
        with pytest.raises(BadInput, match=f"top.jpg: .*{cause}"):
            read_photo(file, "top.jpg")
