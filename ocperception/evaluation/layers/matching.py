"""Gives credit to the reported boxes and the true objects of one step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from ocperception.core.boxes import centered_in, sizes
from ocperception.evaluation.layers.frame import WIDTH
from ocperception.evaluation.layers.truth.objects import TrueObject

MARGIN = 2 * np.array([-1, -1, 1, 1])
"""Pixels by which a box may be off."""
_MOST_AREA = 3
"""Of a box, over that of the objects on which it lies, with their margins."""
_PART_GAPS = np.array([-1, -5, 1, 5])
"""Sprites of one kind that are closer than this are parts of one thing."""
_SPLIT = 0.5


class Credits(NamedTuple):
    """
    Args:
        found: For each object, from 0 to 1.
        real: For each box, from 0 to 1.
        partners: For each box, the index of the object that it stands for, or -1.
        overlaps: For each box, with any further ones on its sprite, the IoU with the box of the visible pixels. NaN
            unless the sprite is due.
    """

    found: np.ndarray
    real: np.ndarray
    partners: np.ndarray
    overlaps: np.ndarray


def credit(boxes: np.ndarray, objects: Sequence[TrueObject]) -> Credits:
    """An object is found if boxes cover half of its visible pixels, and a box is real if it lies on an object.

    A box far larger than its objects counts for nothing, and so does a second box on the same pixels. A further box on
    another part of a sprite is half real, unless that part stands alone, as each of Bowling's pins does. Of n things in
    one box, one is found and the others 1/n each.
    """
    found, real = np.zeros(len(objects)), np.zeros(len(boxes))
    partners, overlaps = np.full(len(boxes), -1), np.full(len(boxes), np.nan)
    if not len(boxes) or not objects:
        return Credits(found, real, partners, overlaps)
    extents = np.array([own.sightings[-1].box for own in objects])
    lies_on, is_covered, fits = _contacts(boxes, objects, extents)
    for box, index in zip(*linear_sum_assignment(np.where(lies_on, 1 + fits, 0), maximize=True), strict=True):
        if lies_on[box, index]:
            real[box], found[index], partners[box] = 1, is_covered[index], index
    paired = np.isin(np.arange(len(objects)), partners)

    hulls = boxes.copy()
    for box in np.flatnonzero(lies_on.any(axis=1) & (partners < 0)):
        if (_shared(boxes[box : box + 1], boxes[real > 0]) < _area(boxes[box]) / 2).all():
            own = objects[index := int(np.argmax(lies_on[box] * (1 + fits[box])))]
            real[box] = 1 if own.kind.is_playfield or _holds_an_island(boxes[box], own) else _SPLIT
            hulls[partners == index, :2] = np.minimum(hulls[partners == index, :2], boxes[box, :2])
            hulls[partners == index, 2:] = np.maximum(hulls[partners == index, 2:], boxes[box, 2:])

    for box in np.flatnonzero(partners >= 0):
        inside = np.flatnonzero(lies_on[box] & is_covered & ~paired)
        members = np.append(partners[box], inside)
        things = _things([objects[index] for index in members], extents[members])
        shares = np.where(things == things[0], 1, 1 / (things.max() + 1))
        found[inside] = np.maximum(found[inside], shares[1:])
        if (own := objects[partners[box]]).is_due and not own.kind.is_playfield:
            pixels = _points(np.concatenate([objects[at].sightings[-1].visible for at in members[things == things[0]]]))
            overlaps[box] = _iou(hulls[box : box + 1], np.r_[pixels.min(axis=0), pixels.max(axis=0) + 1][None]).item()
    return Credits(found, real, partners, overlaps)


def _contacts(
    boxes: np.ndarray, objects: Sequence[TrueObject], extents: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each box lies on each object, whether those boxes cover each object, and how well each pair fits."""
    sightings = [sprite for own in objects for sprite in own.sightings]
    counts = [len(own.sightings) for own in objects]
    firsts, places = np.cumsum([0, *counts[:-1]]), np.array([sprite.box for sprite in sightings])
    pixels = np.array([len(sprite.visible) for sprite in sightings])
    owners = np.repeat(np.arange(len(sightings)), pixels)
    x, y = _points(np.concatenate([sprite.visible for sprite in sightings])).T + 0.5
    x0, y0, x1, y1 = (boxes + MARGIN).T[:, :, None]
    holds = (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)

    def share(held: np.ndarray) -> np.ndarray:
        return np.bincount(owners[held], minlength=len(sightings)) / np.maximum(pixels, 1)

    covers = np.array([share(held) for held in holds])
    is_part = (2 * _shared(boxes, places + MARGIN) >= _area(boxes)[:, None]) & ((covers > 0) | (pixels == 0))
    lies_on = np.logical_or.reduceat((covers >= 0.5) | is_part, firsts, axis=1)
    lies_on &= (_area(boxes) <= _MOST_AREA * (lies_on @ _area(extents + MARGIN)))[:, None]
    together = share((holds & np.repeat(lies_on, counts, axis=1)[:, owners]).any(axis=0))
    fits = np.maximum.reduceat(_iou(boxes + MARGIN, places + MARGIN), firsts, axis=1)
    return lies_on, np.maximum.reduceat(together, firsts) >= 0.5, fits


def _holds_an_island(box: np.ndarray, own: TrueObject) -> bool:
    """Whether the object has pixels in the box, and none in the ring around it."""
    points = _points(own.sightings[-1].visible) + 0.5
    inner, outer = (centered_in(np.tile(points, 2), box + margin).sum() for margin in (MARGIN / 2, MARGIN))
    return bool(0 < inner == outer)


def _things(objects: Sequence[TrueObject], extents: np.ndarray) -> np.ndarray:
    """A number for each object, which the parts of one thing share."""
    if len(objects) == 1:
        return np.zeros(1, int)
    alike = np.array([[own.kind == other.kind for other in objects] for own in objects])
    return connected_components(alike & (_shared(extents + _PART_GAPS, extents) > 0))[1]


def _points(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places % WIDTH, places // WIDTH])


def _area(boxes: np.ndarray) -> np.ndarray:
    return sizes(boxes).prod(axis=-1)


def _shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(len(first), len(second)) areas of intersection."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sides.clip(0).prod(axis=2)


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = _shared(first, second)
    return shared / (_area(first)[:, None] + _area(second) - shared)
