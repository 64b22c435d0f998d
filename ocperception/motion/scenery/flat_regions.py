"""The one-coloured regions of an image, and which of them are scenery."""

from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_NONE, _SEVERAL = -1, -2
SCENERY_SHARE = 0.015
"""Of the frame. A colour or a long region that covers more is no object's."""
_LINE_WIDTH = 8
"""Pixels. A long region that is thinner on average is a line."""


@dataclass(frozen=True)
class FlatRegions:
    labels: np.ndarray
    """(H, W) the region of each pixel. The other fields have one entry a region."""
    colors: np.ndarray
    areas: np.ndarray
    sizes: np.ndarray
    """Widths and heights."""
    is_line: np.ndarray
    is_scenery: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> "FlatRegions":
        """`image` holds packed colours. Pixels that touch at a corner are connected."""
        labels, table = _find(image)
        areas, sizes = table[:, 1], table[:, 4:] - table[:, 2:4]
        lengths = sizes.max(axis=1)
        long = lengths > settings.scenery_length * min(image.shape)
        is_line = long & (areas < _LINE_WIDTH * lengths)
        is_scenery = is_line | long & (areas >= SCENERY_SHARE * image.size)
        return cls(labels=labels, colors=table[:, 0], areas=areas, sizes=sizes, is_line=is_line, is_scenery=is_scenery)

    def surroundings(self) -> np.ndarray:
        """For each island, the one scenery region that it touches; negative for other regions."""
        around = _neighbours(self.labels, len(self.areas))
        return np.where((around >= 0) & self.is_scenery[around.clip(0)] & ~self.is_scenery, around, _NONE)

    def shares(self, mask: np.ndarray) -> np.ndarray:
        """How much of each region `mask` covers."""
        return np.bincount(self.labels[mask], minlength=len(self.areas)) / self.areas


@kernel
def _find(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels, and rows of `colour, area, x0, y0, x1, y1`. It joins horizontal runs, which are few."""
    # Every training frame passes here, and on Atari frames scikit-image's label takes 10 times as long.
    height, width = image.shape
    labels = np.empty((height, width), np.int32)
    runs = np.empty((height * width, 3), np.int32)
    parents = np.empty(height * width, np.int32)
    count = 0
    for y in range(height):
        start = 0
        for x in range(1, width + 1):
            if x < width and image[y, x] == image[y, start]:
                continue
            labels[y, start:x] = parents[count] = count
            runs[count, 0], runs[count, 1], runs[count, 2] = y, start, x
            if y:
                for above in range(labels[y - 1, max(start - 1, 0)], labels[y - 1, min(x, width - 1)] + 1):
                    if image[y - 1, runs[above, 1]] == image[y, start]:
                        first, second = _root(parents, count), _root(parents, above)
                        parents[max(first, second)] = min(first, second)
            start, count = x, count + 1
    table, regions = np.empty((count, 6), np.int32), 0
    for run in range(count):
        y, start, end = runs[run, 0], runs[run, 1], runs[run, 2]
        if parents[run] == run:
            region, regions = regions, regions + 1
            table[region, 0], table[region, 1], table[region, 3] = image[y, start], 0, y
            table[region, 2], table[region, 4] = start, end
        else:  # Parents come first, so theirs are labelled.
            region = labels[runs[parents[run], 0], runs[parents[run], 1]]
        labels[y, start:end] = region
        table[region, 1] += end - start
        table[region, 2], table[region, 4] = min(table[region, 2], start), max(table[region, 4], end)
        table[region, 5] = y + 1
    return labels, table[:regions]


@kernel
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _neighbours(labels: np.ndarray, count: int) -> np.ndarray:
    around = np.full(count, _NONE, np.int32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            own = labels[y, x]
            for other in (labels[y, max(x - 1, 0)], labels[max(y - 1, 0), x]):
                if other != own:
                    around[own] = other if around[own] == _NONE or around[own] == other else _SEVERAL
                    around[other] = own if around[other] == _NONE or around[other] == own else _SEVERAL
    return around
