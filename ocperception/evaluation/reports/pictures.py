"""PNG files that commands write."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output_file, unused_path
from ocperception.formats.paths import check_suffix


def picture_path(out: Path | None, stem: str, overwrite: bool) -> Path:
    """`out` if it may be written, or by default an unused name. Call it before the work."""
    if out is None:
        return unused_path(stem, ".png")
    check_output_file(path := check_suffix(out, ".png"), overwrite)
    return path


def png_bytes(picture: Image.Image, **options: Any) -> bytes:
    stored = io.BytesIO()
    picture.save(stored, "png", **options)
    return stored.getvalue()


def write_picture(path: Path, picture: Image.Image) -> None:
    write_atomically(path, png_bytes(picture))
