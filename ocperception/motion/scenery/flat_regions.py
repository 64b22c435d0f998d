"""The one-coloured regions of an image, and which of them are scenery."""

from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_NONE, _SEVERAL = -1, -2
_STRIPE_ROWS = 2
"""Stripes of one colour this far apart are one region."""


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
        """`image` holds packed colours. Pixels that touch at a corner are connected, and so are thin stripes."""
        labels, table = _find(image, _STRIPE_ROWS)
        areas, sizes = table[:, 1], table[:, 4:] - table[:, 2:4]
        lengths = sizes.max(axis=1)
        long = lengths > settings.scenery_length * min(image.shape)
        is_line = long & (areas < settings.line_width * lengths)
        is_scenery = is_line | long & (areas >= settings.scenery_share * image.size)
        return cls(labels=labels, colors=table[:, 0], areas=areas, sizes=sizes, is_line=is_line, is_scenery=is_scenery)

    def surroundings(self) -> np.ndarray:
        """For each island, the one scenery region that it touches; negative for other regions."""
        around = _neighbours(self.labels, len(self.areas))
        return np.where((around >= 0) & self.is_scenery[around.clip(0)] & ~self.is_scenery, around, _NONE)

    def shares(self, mask: np.ndarray) -> np.ndarray:
        """How much of each region `mask` covers."""
        return np.bincount(self.labels[mask], minlength=len(self.areas)) / self.areas


@kernel
def _find(image: np.ndarray, stripe_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels, and rows of `colour, area, x0, y0, x1, y1`. It joins horizontal runs, which are few."""
    # Every training frame passes here, and on Atari frames skimage's label with find_objects takes 10 times as long.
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
            for row in range(max(y - stripe_rows, 0), y):
                for above in range(labels[row, max(start - 1, 0)], labels[row, min(x, width - 1)] + 1):
                    if image[row, runs[above, 1]] == image[y, start] and (
                        row == y - 1 or (_is_stripe(image, runs[count]) and _is_stripe(image, runs[above]))
                    ):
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
def _is_stripe(image: np.ndarray, run: np.ndarray) -> bool:
    y, x = run[0], (run[1] + run[2]) // 2
    return 0 < y < len(image) - 1 and image[y - 1, x] != image[y, x] and image[y + 1, x] != image[y, x]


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
