"""The concepts that a rule can test. They are in pixels and steps, so that its thresholds can be read."""

from collections.abc import Iterator, Sequence

import numpy as np

from ocperception.agents.features.egocentric import (
    COLUMNS,
    MOTION,
    PRESENT,
    EgocentricView,
    distances,
    intercept,
    offsets,
)
from ocperception.agents.features.input_lists import EDGES, OTHER_AXIS, miss_meaning, offset_meaning, ranked_inputs
from ocperception.agents.features.names import (
    NamedInput,
    entry_input,
    name_list,
    ranked,
    reading_inputs,
    removed_entries,
    removed_inputs,
)
from ocperception.core.schema import CAMERA_NAMES, DEFAULT_FEATURES, POSE, SCENERY_NAMES, TURNING, SlotSchema

FAR = 255.0
"""The distance of an object that is not in view, and the steps until something that never happens."""
_NEAREST = 2
_DECIMALS = 2
"""Undoes the rounding errors of the vector's scaling, so that equal distances are equal wherever they are."""


class Vocabulary:
    """Turns vectors into the values of `inputs`: the player, each class's nearest objects, crowds and readings."""

    def __init__(self, schema: SlotSchema, without: Sequence[str] = (), by_role: bool = True) -> None:
        if not {"x", "y"} <= set(schema.features):
            raise ValueError(f"Rules need the features x and y; got {schema.features}")
        self.schema, self.without, self.by_role = schema, tuple(without), by_role
        self._view = view = EgocentricView(schema, by_role)
        self.player = view.slot_names[0]
        labels = np.repeat([kind.name for kind in view.classes], [kind.capacity for kind in view.classes])
        groups = {kind.name: 1 + np.flatnonzero(labels[1:] == kind.name) for kind in view.classes}
        # The one other slot of the player's class goes by its own name.
        self._groups = {
            view.slot_names[own[0]] if len(own) == 1 else name: own for name, own in groups.items() if len(own)
        }
        self._singles = [own[0] for own in self._groups.values() if len(own) == 1]
        self._crowds = [own for own in self._groups.values() if len(own) > 1]
        self._pose = [own for own in POSE + TURNING if own in schema.features]
        # The scenery's colours would make no readable rule. They come last.
        readings = reading_inputs(schema)[: len(schema.reading_names) - len(SCENERY_NAMES) * schema.scenery]
        self._reading_units = np.array([schema.motion_unit if own.name in CAMERA_NAMES else 1 for own in readings])

        of_objects = list(self._every_input())
        features = {"present", *schema.features}
        known = [all(need.rpartition(".")[2] in features for need in own.needs) for own in of_objects]
        every = [*of_objects, *readings]
        self._columns = np.flatnonzero(
            np.array(known + [True] * len(readings)) & ~removed_inputs(schema, every, without)
        )
        self.inputs = tuple(every[column] for column in self._columns)
        if not self.inputs:
            raise ValueError(f"Without {', '.join(without)}, the rules would see nothing. Leave out less.")
        self._kept = ~removed_entries(schema, without)

    @classmethod
    def for_student(cls, schema: SlotSchema, teacher_lacks: Sequence[str], without: Sequence[str]) -> "Vocabulary":
        """Without what a teacher cannot see, as far as rules have the same names for it, and without `without`."""
        concepts = {own.concept for own in cls(schema).inputs}
        shared = [name for name in teacher_lacks if name in concepts or removed_entries(schema, [name]).any()]
        return cls(schema, name_list([*shared, *without]))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """(B, inputs) float32 from (B, entries)."""
        vectors = vectors * self._kept
        whole = self._view.table(vectors)
        table = whole[..., : len(DEFAULT_FEATURES)].astype(float).round(_DECIMALS)
        if "present" not in self.schema.features:
            blocks = vectors[:, : self.schema.slot_entries].reshape(*table.shape[:2], -1)
            table[..., PRESENT] = blocks.any(axis=2)[:, self._view.slots]
        present = table[..., :1] > 0
        table *= present
        offset = offsets(table) * present
        nearness = distances(offset, present[..., 0])
        listed, crowds = [np.tile([0, *self._singles], (len(table), 1))], []
        for slots in self._crowds:
            listed.append(slots[nearness[:, slots].argsort(axis=1, kind="stable")[:, :_NEAREST]])
            own, there = offset[:, slots], present[:, slots]
            edges = np.where(there, own, FAR).min(axis=1), np.where(there, own, -FAR).max(axis=1)
            crowds += [there.sum(axis=1), *(edge * there.any(axis=1) for edge in edges)]
        rows = np.arange(len(table))[:, None], np.hstack(listed)
        objects = _describe(table[rows], offset[rows], present[rows])[:, 1:]
        poses = whole[rows][..., [COLUMNS.index(own) for own in self._pose]].reshape(len(table), -1)
        readings = vectors[:, self.schema.slot_entries :][:, : len(self._reading_units)] * self._reading_units
        values = np.hstack([table[:, 0], objects.reshape(len(table), -1), *crowds, poses, readings])
        return values[:, self._columns].round(_DECIMALS).astype(np.float32)

    def _every_input(self) -> Iterator[NamedInput]:
        player = self.player
        yield from (entry_input(player, feature) for feature in DEFAULT_FEATURES)
        crowds = [kind for kind, slots in self._groups.items() if len(slots) > 1]
        listed = [
            (kind, *ranked(kind, len(self._groups[kind]), rank))
            for kind in (*(own for own in self._groups if own not in crowds), *crowds)
            for rank in range(_NEAREST if kind in crowds else 1)
        ]
        for names in listed:
            yield from _object_inputs(*names, player)
        for kind in crowds:
            yield NamedInput(f"{kind}.count", f"how many of {kind} are in view", (f"{kind}.present",))
            for edge, axis in zip(EDGES, "xyxy", strict=True):
                meaning = offset_meaning(f"the {edge} {kind}", player, axis)
                yield NamedInput(f"{kind}.{edge}", meaning, (f"{kind}.{axis}", f"{player}.{axis}"))
        for names in ((player, player, player), *listed):
            yield from ranked_inputs(*names, self._pose)


def _describe(table: np.ndarray, offset: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The values of `_object_inputs`, for each row."""
    motion, own_motion = table[..., MOTION], table[:, :1, MOTION]
    approaches, steps, miss = intercept(offset, motion, offset[..., ::-1], motion[..., ::-1])
    miss = miss[..., ::-1]  # Drawing level in x gives the miss in y.
    columns = (
        table,
        offset,
        np.where(present, np.abs(offset), FAR),
        (offset + motion - own_motion) * present,
        np.where(approaches, steps, FAR),
        miss,
        (miss - own_motion) * present,
    )
    return np.concatenate(columns, axis=2)


def _object_inputs(kind: str, name: str, words: str, player: str) -> Iterator[NamedInput]:
    yield from ranked_inputs(kind, name, words, DEFAULT_FEATURES)
    per_axis = []
    for axis, across in OTHER_AXIS.items():
        place, motion, own_motion = (f"{kind}.{axis}", f"{player}.{axis}"), f"{kind}.d{axis}", f"{player}.d{axis}"
        course = (*place, motion, f"{kind}.{across}", f"{player}.{across}", f"{kind}.d{across}")
        offset, miss = offset_meaning(words, player, axis), miss_meaning(words, player, axis)
        line = "column" if axis == "x" else "row"
        per_axis.append(
            [
                NamedInput(f"{name}.offset_{axis}", offset, place),
                NamedInput(f"{name}.distance_{axis}", f"the {line}s between {words} and {player}", place),
                NamedInput(f"{name}.next_offset_{axis}", f"{offset} after one more step", (*place, motion, own_motion)),
                NamedInput(f"{name}.steps_{axis}", f"steps until {words} reaches {player}'s {line}", (*place, motion)),
                NamedInput(f"{name}.miss_{axis}", miss, course),
                NamedInput(
                    f"{name}.next_miss_{axis}", f"{miss}, if {player} moves one more step", (*course, own_motion)
                ),
            ]
        )
    for pair in zip(*per_axis, strict=True):
        yield from pair
