"""Photos of a part's surface, read as phones and cameras save them."""

import warnings
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps, UnidentifiedImageError

from pegwise.core.errors import BadInput

MAX_PHOTO_BYTES = 100_000_000
MAX_PHOTO_PIXELS = 120_000_000
LONGEST_SIDE_PX = 2048
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF")


def read_photo(source: Path | BinaryIO, label: str) -> Image.Image:
    """An upright RGB picture of at most `LONGEST_SIDE_PX`. `label` names the file in errors."""
    too_large = BadInput(
        f"{label}: a photo has at most {MAX_PHOTO_PIXELS // 10**6} megapixels. Scale it down"
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(source, formats=_FORMATS)
        with opened:
            if opened.width * opened.height > MAX_PHOTO_PIXELS:
                raise too_large
            opened.draft(None, (LONGEST_SIDE_PX // 2, LONGEST_SIDE_PX // 2))
            photo = _as_rgb(ImageOps.exif_transpose(opened))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise BadInput(f"{label}: this is not an image that can be read. Use a JPEG or PNG photo") from error
    except (OSError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged ({error}). Save it again"
        raise BadInput(f"{label}: {cause}") from error
    photo.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX))
    return photo


def _as_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith("I;16"):  # Pillow clips 16-bit grey at 255 rather than scaling it
        photo = photo.point(lambda level: level / 257)
    if not photo.has_transparency_data:
        return photo.convert("RGB")
    # A cut-out shows the surface only where it is opaque: fill the rest with that part's mean colour.
    cutout = photo.convert("RGBA")
    mean = cutout.resize((1, 1), Image.Resampling.BOX).convert("RGB").getpixel((0, 0))
    filled = Image.new("RGB", cutout.size, mean)
    filled.paste(cutout, mask=cutout)
    return filled
