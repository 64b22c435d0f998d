"""Draws boxes and names onto a frame."""

import colorsys
import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocperception.core.detections import Detections

SCALE = 3
"""Atari frames are too small for legible names."""
_COLORS = ("#ffe119", "#42d4f4", "#ff7ad9", "#bfef45", "#ffa94d", "#dcbeff", "#aaffc3")
"""Light, since names are written on them in black."""
_GOLDEN_TURN = 0.381966
_MOST_NAMED = 8
"""Of a larger crowd, only the first is named, or the names would hide it."""


def _color(index: int) -> str:
    if index < len(_COLORS):
        return _COLORS[index]
    channels = colorsys.hsv_to_rgb(index * _GOLDEN_TURN % 1, (0.7, 0.3, 0.5)[index % 3], (0.95, 0.75)[index % 2])
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


@functools.cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(13)


def draw_objects(
    frame: np.ndarray, objects: Detections, caption: str = "", *, class_names: Sequence[str] = ()
) -> np.ndarray:
    """A copy of `frame`, `SCALE` times as large, with `objects` drawn on it. Each class has its own colour.

    With `class_names`, it keeps that colour from frame to frame.
    """
    order = [*class_names, *sorted(set(objects.labels.tolist()))]
    height, width = frame.shape[:2]
    image = Image.fromarray(frame).resize((width * SCALE, height * SCALE), Image.Resampling.NEAREST)
    canvas = ImageDraw.Draw(image)

    def write(text: str, x: float, y: float, color: str) -> None:
        length = canvas.textlength(text, font=_font())
        x, y = max(0, min(x, image.width - length - 4)), max(0, y)
        canvas.rectangle((x, y, x + length + 3, y + 15), fill=color)
        canvas.text((x + 2, y), text, fill="black", font=_font())

    labels = objects.labels.tolist()
    for index, (box, label) in enumerate(zip((objects.boxes * SCALE).round().tolist(), labels, strict=True)):
        color = _color(order.index(label))
        canvas.rectangle((box[0] - 3, box[1] - 3, box[2] + 2, box[3] + 2), outline=color, width=2)
        if labels.count(label) <= _MOST_NAMED or labels.index(label) == index:
            write(" ".join(label.split()), box[0] - 3, box[1] - 19, color)
    if caption:
        write(caption, 0, image.height - 16, "white")
    return np.array(image)
