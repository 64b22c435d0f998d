"""Finds the classes whose objects turn, and the pose from which their angle counts."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.perception.readings.pixels import box_of
from ocperception.perception.readings.turning import moments
from ocperception.training.readings.sample import Sample, packed

_OBJECTS, _LEAST_OBJECTS, _LEAST_PIXELS = 400, 32, 40
_LEAST_LENGTH, _LEAST_TAPER = 0.1, 0.06
"""The sizes of `moments` from which a shape has an axis, and a front."""
_RIGID, _STEADY = 0.75, 0.2
"""So many of the objects must have the usual area and length, within this share."""
_TURNED, _LEAST_ANGLE = 0.1, np.radians(3)
"""So many must be turned by this much."""


def find_turning(sample: Sample, kind: int, in_parts: bool) -> tuple[int, ...] | None:
    """A class's entry of `Readings.turning`, if its objects keep their shape and not their angle."""
    frames = sample.frames.reshape(-1, *sample.frames.shape[2:])
    rows = np.flatnonzero(sample.kinds == kind)
    owners, boxes = sample.places[rows] @ (2, 1), _boxes(sample.slots[rows], *frames.shape[1:3])
    if in_parts and len(rows):
        owners, starts = np.unique(owners, return_index=True)
        boxes = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    whole = np.flatnonzero(((boxes[:, :2] > 0) & (boxes[:, 2:] < frames.shape[2:0:-1])).all(axis=1))
    if len(whole) < _LEAST_OBJECTS:
        return None
    owners, boxes = (own[whole[:: len(whole) // _OBJECTS + 1]] for own in (owners, boxes))
    color = _own_color(frames, owners, boxes)
    counts, axes, tapers = _moments(frames, owners, boxes, color).T
    sizes = np.abs([counts, axes])
    usual = np.median(sizes, axis=1, keepdims=True)
    rigid = (np.abs(sizes - usual) <= _STEADY * usual).all(axis=0)
    if usual[0] < _LEAST_PIXELS or usual[1] < _LEAST_LENGTH or rigid.mean() < _RIGID:
        return None
    axes, tapers = axes[rigid], tapers[rigid]
    # Worlds are mostly drawn upright, so the angle counts from the nearer of the frame's axes.
    rest = 0 if axes.real.sum() > 0 else 90
    angles = np.angle(axes * (-1 if rest else 1)) / 2
    if (np.abs(angles - np.median(angles)) > _LEAST_ANGLE).mean() < _TURNED:
        return None
    tapers = tapers * np.exp(-1j * angles)  # Now they point one way, or the opposite one.
    way = np.angle((tapers**2).sum()) / 2
    along = (tapers * np.exp(-1j * way)).real
    way += np.pi * (np.median(along) < 0)
    return color, rest, round(np.degrees(way)) % 360, int(np.median(np.abs(along)) >= _LEAST_TAPER)


def _own_color(frames: np.ndarray, owners: np.ndarray, boxes: np.ndarray) -> int:
    """The one that is commonest in the boxes, against how common it is in the frames."""
    inside = [packed(frames[own, y0:y1, x0:x1]).ravel() for own, (x0, y0, x1, y1) in zip(owners, boxes, strict=True)]
    colors, counts = np.unique(np.concatenate(inside), return_counts=True)
    commonest, anywhere = np.argsort(-counts)[:8], packed(frames[owners[::8]])
    return int(colors[max(commonest, key=lambda own: counts[own] ** 2 / (1 + (anywhere == colors[own]).sum()))])


@kernel
def _boxes(slots: np.ndarray, height: int, width: int) -> np.ndarray:
    boxes = np.empty((len(slots), 4), np.int64)
    for row in range(len(slots)):
        boxes[row] = box_of(slots, row, 2, height, width)
    return boxes


@kernel
def _moments(frames: np.ndarray, owners: np.ndarray, boxes: np.ndarray, color: int) -> np.ndarray:
    found = np.empty((len(owners), 3), np.complex128)
    for row, (x0, y0, x1, y1) in enumerate(boxes):
        found[row, 0], found[row, 1], found[row, 2] = moments(frames[owners[row]], (x0, y0, x1, y1), color)
    return found
