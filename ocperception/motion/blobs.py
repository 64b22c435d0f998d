"""Packed colours, and the blobs of a mask."""

from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

CLEAR = -1
"""The colour of a pixel that belongs to no object."""


@dataclass(frozen=True)
class Blob:
    x: int
    y: int
    colors: np.ndarray
    """(h, w) packed colours; `CLEAR` outside the blob."""
    layer: int = 1

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.colors.shape[1], self.y + self.colors.shape[0]

    @property
    def key(self) -> tuple[int, bytes]:
        """Equal for blobs that look the same."""
        return self.colors.shape[1], self.colors.tobytes()


@kernel
def pack(frame: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 to one int32 a pixel."""
    colors = np.empty(frame.shape[:2], np.int32)
    for y in range(frame.shape[0]):
        for x in range(frame.shape[1]):
            colors[y, x] = (np.int32(frame[y, x, 0]) << 16) | (np.int32(frame[y, x, 1]) << 8) | frame[y, x, 2]
    return colors


def unpack(colors: np.ndarray) -> np.ndarray:
    return np.stack([colors >> 16, colors >> 8, colors], axis=-1).astype(np.uint8)


@kernel
def _label(mask: np.ndarray, join_columns: int, join_rows: int) -> tuple[np.ndarray, list[tuple[int, ...]]]:
    # Every training frame passes here, and on Atari masks a dilation with scipy's label takes 3 to 7 times as long.
    height, width = mask.shape
    labels = np.zeros((height, width), np.int32)
    boxes: list[tuple[int, ...]] = []
    for top in range(height):
        for left in range(width):
            if not mask[top, left] or labels[top, left]:
                continue
            label = len(boxes) + 1
            labels[top, left] = label
            x0, x1, y1 = left, left, top
            pending = [(top, left)]
            while pending:
                y, x = pending.pop()
                x0, x1, y1 = min(x0, x), max(x1, x), max(y1, y)
                for row in range(max(y - join_rows, 0), min(y + join_rows + 1, height)):
                    for column in range(max(x - join_columns, 0), min(x + join_columns + 1, width)):
                        if mask[row, column] == mask[top, left] and not labels[row, column]:
                            labels[row, column] = label
                            pending.append((row, column))
            boxes.append((x0, top, x1 + 1, y1 + 1, np.int64(mask[top, left])))  # type: ignore[arg-type]
    return labels, boxes


def find_blobs(frame: np.ndarray, mask: np.ndarray, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> list[Blob]:
    return cut_blobs(pack(frame), mask, settings.join_columns, settings.join_rows)


def cut_blobs(colors: np.ndarray, mask: np.ndarray, join_columns: int = 1, join_rows: int = 1) -> list[Blob]:
    """From an image in packed colours. Where `mask` has numbers, a blob keeps to one of them."""
    labels, boxes = _label(mask.view(np.uint8), join_columns, join_rows)
    return [
        Blob(x0, y0, np.where(labels[y0:y1, x0:x1] == label, colors[y0:y1, x0:x1], np.int32(CLEAR)), layer)
        for label, (x0, y0, x1, y1, layer) in enumerate(boxes, start=1)
    ]
