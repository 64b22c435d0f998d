"""Decides from a frame's pixels which objects it shows."""

from collections.abc import Mapping

import numpy as np

from ocperception.core.boxes import sizes
from ocperception.core.detections import Detections
from ocperception.games.drawn_rules import AlwaysDrawn, DrawnRule, HasColors, HidesColors, SharesColor
from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import kernel

_LEAST_SHARE = 0.1
_MARGIN = 3
"""How far from a box its surroundings are sampled. RAM can be a frame ahead of the sprite."""


def drawn_by_rules(rules: Mapping[str, DrawnRule], frame: np.ndarray, objects: Detections) -> np.ndarray:
    """For each object, whether it meets its class's rule. Classes without one, the HUD's, count as drawn."""
    shown, boxes = np.ones(len(objects), bool), _whole_boxes(objects)
    for label, rule in rules.items():
        if not isinstance(rule, AlwaysDrawn) and (own := objects.labels == label).any():
            palette = (
                rule.colors if isinstance(rule, HasColors | HidesColors) else [frame[rule.pixel] @ [1 << 16, 1 << 8, 1]]
            )
            dx, dy = rule.reach
            searched = (boxes[own] + [-dx, -dy, dx, dy]).clip(0)
            matches = _count(frame, searched, np.array(palette), isinstance(rule, HasColors | SharesColor))
            shown[own] = _fill(matches, rule.share, boxes[own])
    return shown


def drawn_by_contrast(frame: np.ndarray, objects: Detections) -> np.ndarray:
    """For each object, whether a tenth of its box differs from the pixels around it."""
    boxes = _whole_boxes(objects)
    return _fill(_standing_out(frame, boxes), _LEAST_SHARE, boxes)


def _whole_boxes(objects: Detections) -> np.ndarray:
    return np.rint(objects.boxes).clip(0).astype(np.int64)


def _fill(pixels: np.ndarray, share: float, boxes: np.ndarray) -> np.ndarray:
    return pixels >= np.maximum(1, share * sizes(boxes).prod(axis=1))


@kernel
def _standing_out(frame: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The pixels of each box whose colour is neither to its left nor to its right, or on just one of its four sides."""
    counts = np.zeros(len(boxes), np.int64)
    for index in range(len(boxes)):
        x0, y0, x1, y1 = boxes[index]
        for y in range(y0, min(y1, frame.shape[0])):
            left, right = _beside(frame, y, x0 - _MARGIN), _beside(frame, y, x1 - 1 + _MARGIN)
            for x in range(x0, min(x1, frame.shape[1])):
                color = color_at(frame, y, x)
                if color != left and color != right:
                    counts[index] += 1
                elif left != right:
                    above, below = _beside(frame, y0 - _MARGIN, x), _beside(frame, y1 - 1 + _MARGIN, x)
                    counts[index] += color != above and color != below
    return counts


@kernel
def _beside(frame: np.ndarray, y: int, x: int) -> int:
    """The colour of the nearest pixel in the frame."""
    return color_at(frame, min(max(y, 0), frame.shape[0] - 1), min(max(x, 0), frame.shape[1] - 1))


@kernel
def _count(frame: np.ndarray, boxes: np.ndarray, palette: np.ndarray, inside: bool) -> np.ndarray:
    """The pixels of each box whose colour is `inside` the palette, or else outside it."""
    counts = np.zeros(len(boxes), np.int64)
    for index in range(len(boxes)):
        for y in range(boxes[index, 1], min(boxes[index, 3], frame.shape[0])):
            for x in range(boxes[index, 0], min(boxes[index, 2], frame.shape[1])):
                counts[index] += (color_at(frame, y, x) in palette) == inside
    return counts
