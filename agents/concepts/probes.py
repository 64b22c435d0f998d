"""The changes to one object at a time by which a decision is questioned."""

from typing import NamedTuple

import numpy as np

from ocperception.core.schema import SlotSchema

_SHIFTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_PUSHES = (1, 2, 4, 8)
_SIZES = {"x": _SHIFTS, "y": _SHIFTS, "dx": _PUSHES, "dy": _PUSHES}
"""Pixels, and pixels a step."""


class Probes(NamedTuple):
    """One row a change. Each object's rows lie together, and the first of them hides it."""

    vectors: np.ndarray
    slots: np.ndarray
    features: np.ndarray
    """The name of the one that is changed; `present` for hiding."""
    amounts: np.ndarray
    """In pixels."""


def slots_in_view(vector: np.ndarray, schema: SlotSchema) -> np.ndarray:
    return np.flatnonzero(vector[: schema.slot_entries].reshape(-1, len(schema.features)).any(axis=1))


def probes_of(vector: np.ndarray, schema: SlotSchema, moved: np.ndarray) -> Probes:
    """Each object in view is hidden, and those in the slots `moved` are also moved, but never off the screen."""
    moves = [(name, way * size) for name in schema.features for way in (-1, 1) for size in _SIZES.get(name, ())]
    features, amounts = map(np.array, zip(("present", -1), *moves, strict=True))
    scale, _, low, high = schema.encoding().T
    blocks = vector[: schema.slot_entries].reshape(-1, len(schema.features))
    in_view = slots_in_view(vector, schema)

    changed = blocks[in_view, None] + np.equal.outer(features, schema.features) * amounts[:, None] * scale
    changed[:, 0] = 0
    allowed = (((low <= changed) & (changed <= high)) | (changed == blocks[in_view, None])).all(axis=2)
    allowed[~np.isin(in_view, moved), 1:] = False
    objects, kinds = np.nonzero(allowed)
    vectors, entries = np.tile(vector, (len(objects), 1)), np.arange(blocks.size).reshape(blocks.shape)
    np.put_along_axis(vectors, entries[in_view[objects]], changed[objects, kinds], axis=1)
    return Probes(vectors, in_view[objects], features[kinds], amounts[kinds])


def jittered(vectors: np.ndarray, schema: SlotSchema, rng: np.random.Generator) -> np.ndarray:
    """The vectors with each object in view moved by -1, 0 or 1 pixel along each axis. What that changes is noise."""
    scale, _, low, high = schema.encoding().T
    blocks = vectors[:, : schema.slot_entries].reshape(len(vectors), -1, len(schema.features))
    moves = rng.integers(-1, 2, blocks.shape) * scale * np.isin(schema.features, ("x", "y"))
    moved = np.clip(blocks + moves * blocks.any(axis=2, keepdims=True), low, high).astype(vectors.dtype)
    return np.hstack([moved.reshape(len(vectors), -1), vectors[:, schema.slot_entries :]])
