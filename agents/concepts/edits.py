"""Changes to tracks, asked for by name."""

import numbers
from collections.abc import Mapping, Sequence

import numpy as np

from ocperception.agents.features.names import name_list, slots_by_name, unknown_name
from ocperception.core.checks import check_number
from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.schema import FEATURES, MAX_FRAME_SIDE, SlotSchema
from ocperception.core.tracks import Tracks

PRESENT, X, Y, DX, DY, W, H = range(len(FEATURES))


def slot_mask(schema: SlotSchema, names: str | Sequence[str]) -> np.ndarray:
    """The slots of the named classes and slots."""
    known, mask = slots_by_name(schema), np.zeros(len(schema.slot_names), bool)
    for name in name_list(names):
        if name not in known:
            raise unknown_name(name, "a class or a slot", known, schema)
        mask[known[name]] = True
    return mask


def shift_table(schema: SlotSchema, shifts: Mapping[str, Sequence[float]]) -> np.ndarray:
    """(slots, 2) pixels."""
    table = np.zeros((len(schema.slot_names), 2), np.float32)
    for name, pair in _items("shift", shifts, "{'Ball': (0, 8)}"):
        if np.shape(pair) != (2,):
            raise ValueError(f"The shift of {name} must be (right, down) in pixels; got {pair!r}")
        table[slot_mask(schema, [name])] += [_pixels(f"The shift of {name}", own) for own in pair]
    return table


def value_table(schema: SlotSchema, values: Mapping[str, float]) -> np.ndarray:
    """(slots, features) pixels, with NaN for what stays as it is."""
    table = np.full((len(schema.slot_names), len(FEATURES)), np.nan, np.float32)
    for entry, value in _items("set", values, "{'Enemy.y': 114}"):
        name, _, feature = str(entry).rpartition(".")
        if not name or feature not in FEATURES:
            raise ValueError(f"set takes names such as 'Enemy.y', ending in one of {FEATURES}; got {entry!r}")
        if feature == "present" and not (isinstance(value, numbers.Real) and value in (0, 1)):
            raise ValueError(f"{entry} must be 0 or 1; got {value!r}")
        pixels = float(value) if feature == "present" else _pixels(entry, value, signed=feature not in ("w", "h"))
        table[slot_mask(schema, [name]), FEATURES.index(feature)] = pixels
    if np.isnan(table[table[:, PRESENT] == 1][:, [X, Y]]).any():
        raise ValueError("An object that is set to be present needs a place. Set its x and y too.")
    for place, motion in ((X, DX), (Y, DY)):  # What is pinned does not move.
        table[~np.isnan(table[:, place]) & np.isnan(table[:, motion]), motion] = 0
    return table


def with_slots(tracks: Tracks, slots: np.ndarray, labels: np.ndarray, new_ids: np.ndarray | None = None) -> Tracks:
    """`tracks` with other rows, and with objects that agree with them.

    Args:
        tracks: Its objects lend their scores, ids and encodings to those in the same slots.
        slots: The new rows.
        labels: The class of each slot.
        new_ids: For each slot, the id of an object that takes the old one's place, or `UNTRACKED`.
    """
    before, after, old = tracks.slots[:, PRESENT] > 0, slots[:, PRESENT] > 0, tracks.objects
    replaced = np.zeros(len(slots), bool) if new_ids is None else new_ids != UNTRACKED

    def carried(column: np.ndarray, default: float | np.ndarray) -> np.ndarray:
        by_slot = np.full((len(slots), *column.shape[1:]), default, column.dtype)
        by_slot[before & ~replaced] = column[~replaced[before]]
        return by_slot[after]

    centers, halves = slots[after, X : Y + 1], slots[after, W:] / 2
    objects = Detections(
        np.hstack([centers - halves, centers + halves]),
        labels[after],
        carried(old.scores, 1),
        carried(old.track_ids, UNTRACKED if new_ids is None else new_ids),
        None if old.encodings is None else carried(old.encodings, 0),
        motion=slots[after, DX : DY + 1],
        slots=np.flatnonzero(after),
    )
    return tracks._replace(slots=slots, objects=objects)


def _items(argument: str, given: Mapping, example: str) -> list:
    if not isinstance(given, Mapping):
        raise ValueError(f"{argument} must be a dict, such as {example}; got {given!r}")
    return list(given.items())


def _pixels(name: str, value: float, signed: bool = True) -> float:
    return check_number(name, value, -MAX_FRAME_SIDE * signed, MAX_FRAME_SIDE)
