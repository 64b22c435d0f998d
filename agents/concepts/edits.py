"""Changes to tracks, asked for by name."""

import numbers
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage

from ocperception.agents.features.egocentric import COLUMNS, DX, DY, MOTION, PLACE, PRESENT, H, W, X, Y
from ocperception.agents.features.names import name_list, removed_entries, slots_by_name, unknown_name
from ocperception.core.checks import check_number
from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.schema import (
    APPEARANCE,
    CAMERA_NAMES,
    FASTEST_SPIN,
    FEATURES,
    MAX_FRAME_SIDE,
    STATES,
    TURNING,
    SlotSchema,
)
from ocperception.core.tracks import Tracks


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
        table[slot_mask(schema, [name])] += [
            check_number(f"The shift of {name}", own, -MAX_FRAME_SIDE, MAX_FRAME_SIDE) for own in pair
        ]
    return table


def value_table(schema: SlotSchema, values: Mapping[str, float]) -> np.ndarray:
    """(slots, `COLUMNS`), with NaN for what stays as it is."""
    table = np.full((len(schema.slot_names), len(COLUMNS)), np.nan, np.float32)
    for entry, value in _items("set", values, "{'Enemy.y': 114}"):
        if entry in schema.reading_names:
            continue
        name, _, feature = str(entry).rpartition(".")
        if not name or feature not in COLUMNS:
            raise ValueError(f"set takes names such as 'Enemy.y', ending in one of {COLUMNS}; got {entry!r}")
        if feature == "present" and not (isinstance(value, numbers.Real) and value in (0, 1)):
            raise ValueError(f"{entry} must be 0 or 1; got {value!r}")
        usual = 1 if feature in APPEARANCE else MAX_FRAME_SIDE
        highest = {"state": STATES - 1, "angle": np.pi, "spin": FASTEST_SPIN}.get(feature, usual)
        lowest = -highest if feature in ("x", "y", "dx", "dy", "lean", "facing", *TURNING) else 0
        number = float(value) if feature == "present" else check_number(entry, value, lowest, highest)
        table[slot_mask(schema, [name]), COLUMNS.index(feature)] = number
    if np.isnan(table[table[:, PRESENT] == 1][:, [X, Y]]).any():
        raise ValueError("An object that is set to be present needs a place. Set its x and y too.")
    for place, motion in ((X, DX), (Y, DY)):  # What is pinned does not move.
        table[~np.isnan(table[:, place]) & np.isnan(table[:, motion]), motion] = 0
    return table


def reading_values(schema: SlotSchema, hidden: Sequence[str], values: Mapping[str, float]) -> np.ndarray:
    """One for each of the whole frame's entries, with NaN for what stays as it is."""
    low, high = (bound[schema.slot_entries :].tolist() for bound in schema.bounds())
    readings = np.full(len(low), np.nan, np.float32)
    for entry, name in enumerate(schema.reading_names):
        if name in values:
            unit = schema.motion_unit if name in CAMERA_NAMES else 1
            readings[entry] = check_number(name, values[name], low[entry] * unit, high[entry] * unit) / unit
    readings[removed_entries(schema, hidden)[schema.slot_entries :]] = 0
    return readings


def rows_of(tracks: Tracks) -> np.ndarray:
    """A new (slots, `COLUMNS`) table."""
    blank = np.zeros((len(tracks.slots), len(APPEARANCE)), np.float32)
    return np.hstack([tracks.slots, blank if tracks.appearance is None else tracks.appearance])


def with_rows(tracks: Tracks, rows: np.ndarray, labels: np.ndarray, new_ids: np.ndarray | None = None) -> Tracks:
    """`tracks` with other rows, and with objects that agree with them.

    Args:
        tracks: Its objects lend their scores, ids and encodings to those in the same slots.
        labels: The class of each slot.
        new_ids: For each slot, the id of an object that takes the old one's place, or `UNTRACKED`.
    """
    slots, appearance = (np.ascontiguousarray(own) for own in np.hsplit(rows, [len(FEATURES)]))
    before, after, old = tracks.slots[:, PRESENT] > 0, slots[:, PRESENT] > 0, tracks.objects
    replaced = np.zeros(len(slots), bool) if new_ids is None else new_ids != UNTRACKED

    def carried(column: np.ndarray, default: float | np.ndarray) -> np.ndarray:
        by_slot = np.full((len(slots), *column.shape[1:]), default, column.dtype)
        by_slot[before & ~replaced] = column[~replaced[before]]
        return by_slot[after]

    centers, halves = slots[after, PLACE], slots[after, W:] / 2
    objects = Detections(
        np.hstack([centers - halves, centers + halves]),
        labels[after],
        carried(old.scores, 1),
        carried(old.track_ids, UNTRACKED if new_ids is None else new_ids),
        None if old.encodings is None else carried(old.encodings, 0),
        motion=slots[after, MOTION],
        slots=np.flatnonzero(after),
    )
    return tracks._replace(slots=slots, objects=objects, appearance=None if tracks.appearance is None else appearance)


def painted_out(frames: np.ndarray, rows: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """The frames without the objects of the rows `gone`. Each of their pixels takes the nearest that is in no box."""
    covered, erased = np.zeros((2, *frames.shape[1:3]), bool)
    centers, halves = rows[:, PLACE], rows[:, [W, H]] / 2
    boxes = np.hstack([centers - halves, centers + halves]).round().clip(0).astype(int)
    for (x0, y0, x1, y1), is_gone in zip(boxes, gone, strict=True):
        covered[y0:y1, x0:x1] = True
        erased[y0:y1, x0:x1] |= is_gone
    # Atari's scenery changes from row to row far more than along one.
    down, across = ndimage.distance_transform_edt(covered, (100, 1), return_distances=False, return_indices=True)
    return np.where(erased[..., None], frames[:, down, across], frames)


def _items(argument: str, given: Mapping, example: str) -> list:
    if not isinstance(given, Mapping):
        raise ValueError(f"{argument} must be a dict, such as {example}; got {given!r}")
    return list(given.items())
