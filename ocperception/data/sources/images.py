"""Image files as the RGB pictures that a viewer shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

_NEARLY_WHITE = 240
_MOSTLY_OPAQUE = 0.9
"""Such as a window with rounded corners."""


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image. Any fault met while it is open is reported as a fault of the file."""
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as an image ({error}). Remove or replace it.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def read_rgb(path: Path) -> Image.Image:
    """An image upright, with 8 bits a channel, and white behind what is transparent."""
    with open_image(path) as stored:
        image = ImageOps.exif_transpose(stored)
        # Pillow gives the 16 bits of some formats in its 32-bit mode.
        if image.mode.startswith("I;16") or (image.mode == "I" and stored.format in ("PNG", "PPM")):
            image = _from_16_bits(image)
        elif image.mode in ("I", "F"):
            raise ValueError("its 32-bit or float pixels have no fixed white. Save it with 8 bits a channel.")
        return (_on_white(image.convert("RGBA")) if image.has_transparency_data else image).convert("RGB")


def _from_16_bits(image: Image.Image) -> Image.Image:
    values = np.asarray(image)  # Pillow's own conversion clips them.
    if 0 < values.max() < 256:
        raise ValueError("its 16-bit pixels are all under 256, which shows as black. Save it with 8 bits a channel.")
    return Image.fromarray((values >> 8).astype(np.uint8))


def _on_white(image: Image.Image) -> Image.Image:
    pixels = np.asarray(image)
    colors, alpha = pixels[..., :3], pixels[..., 3]
    if alpha.mean() < _MOSTLY_OPAQUE * 255:
        hides_white = (colors[alpha > 0] > _NEARLY_WHITE).all(axis=1).any()
        if hides_white or (not alpha.any() and (colors != colors[0, 0]).any()):
            raise ValueError("it is transparent, and part of it would vanish on white. Save it with a background.")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
