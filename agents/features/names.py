"""Names for what an agent reads, and from those names back to entries of the vector."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.schema import (
    CAMERA,
    CONTROLS,
    GAUGE,
    SCENERY,
    TERRAIN,
    TERRAIN_DIRECTIONS,
    SlotSchema,
    entries_of,
)

_MEANINGS = {
    "present": "whether {} is in view",
    "x": "the column of {}'s centre",
    "y": "the row of {}'s centre",
    "dx": "{}'s motion to the right",
    "dy": "{}'s motion downwards",
    "w": "{}'s width",
    "h": "{}'s height",
    "red": "how red {} is",
    "green": "how green {} is",
    "blue": "how blue {} is",
    "lean": "how far the weight of {}'s sprite lies to the right",
    "facing": "where {} faces: -1 left, 1 right, 0 neither",
    "state": "which of its looks {} has",
    "angle": "how far {} has turned clockwise, in radians",
    "spin": "how fast {} turns clockwise",
}
_GROUP_MEANINGS = {
    CAMERA: "the camera's motion",
    TERRAIN: "the terrain around the player",
    CONTROLS: "the latest actions",
    SCENERY: "the colours around the player",
}
_WHEN = {
    "last": "whether the last action had {}",
    "earlier": "whether the action before the last had {}",
    "lately": "the share of the latest actions that had {}",
}
AROUND_PLAYER = (TERRAIN, SCENERY)
"""The features of the whole frame that are read around the player and between all boxes."""
_PLACES = ("", "second ", "third ")
AHEAD = {"x": "right of", "y": "below"}
"""Where a positive offset points."""


@dataclass(frozen=True)
class NamedInput:
    """One number that an agent reads.

    Args:
        concept: What it tells, as `Subject.quantity`. Several inputs may tell one concept.
        meaning: The concept in words.
        needs: The entries of the vector that it is computed from, as `Slot.feature` or `Class.feature`.
        form: How this input shapes the concept, such as `tanh4` for tanh(pixels / 4).
    """

    concept: str
    meaning: str
    needs: tuple[str, ...]
    form: str = ""

    @property
    def name(self) -> str:
        return f"{self.concept}:{self.form}" if self.form else self.concept


def entry_input(subject: str, feature: str, form: str = "") -> NamedInput:
    """The input that tells one feature of one slot."""
    return NamedInput(f"{subject}.{feature}", entry_meaning(subject, feature), (f"{subject}.{feature}",), form)


def entry_meaning(subject: str, feature: str) -> str:
    return _MEANINGS[feature].format(subject)


def vector_inputs(schema: SlotSchema) -> tuple[NamedInput, ...]:
    """The vector's own entries."""
    of_slots = (entry_input(slot, feature) for slot in schema.slot_names for feature in schema.features)
    return (*of_slots, *reading_inputs(schema))


def reading_groups(schema: SlotSchema) -> dict[str, str]:
    """Each feature of the whole frame, by the name that stands for all its entries, such as Terrain.

    A class that has such a name keeps it to itself.
    """
    names = (own if own.startswith(GAUGE) else own.title() for own in schema.frame_features)
    unique = (
        f"{name}.{'motion' if name == 'Camera' else 'cells'}" if name in schema.class_names else name for name in names
    )
    return dict(zip(unique, schema.frame_features, strict=True))


def reading_inputs(schema: SlotSchema) -> tuple[NamedInput, ...]:
    """The vector's entries after its slots."""
    return tuple(_reading_input(feature, entry) for feature in schema.frame_features for entry in entries_of(feature))


def _reading_input(feature: str, entry: str) -> NamedInput:
    part = entry.partition(".")[2]
    if feature == SCENERY:  # A cell's three colours are one concept.
        cell, color = part.rsplit("_", 1)
        return NamedInput(f"Scenery.{cell}", f"the colour of the scenery at {cell}, from the player", (entry,), color)
    if feature == CAMERA:
        meaning = entry_meaning("the camera", part)
    elif feature == CONTROLS:
        when, button = part.split("_")
        meaning = _WHEN[when].format(button.upper())
    elif feature != TERRAIN:
        meaning = f"how full the gauge {part} is, from 0 to 1"
    elif part in TERRAIN_DIRECTIONS:
        meaning = f"how far the player can go {part} before terrain, from 0 to 1"
    else:
        meaning = f"the share of terrain at {part}, from the player"
    return NamedInput(entry, meaning, (entry,))


def pooled_inputs(schema: SlotSchema) -> tuple[NamedInput, ...]:
    """The vector's entries for a reader to whom a class's slots are alike: a concept covers all of them."""
    kinds = [kind for kind in schema.classes for _ in range(kind.capacity)]
    of_slots = (
        NamedInput(f"{kind.name}.{feature}", entry_meaning(f"each {kind.name}", feature), (f"{slot}.{feature}",), slot)
        if kind.capacity > 1
        else entry_input(slot, feature)
        for slot, kind in zip(schema.slot_names, kinds, strict=True)
        for feature in schema.features
    )
    of_frame = (
        NamedInput(name, _GROUP_MEANINGS[feature], (entry,), entry.partition(".")[2])
        if feature in _GROUP_MEANINGS
        else _reading_input(feature, entry)
        for name, feature in reading_groups(schema).items()
        for entry in entries_of(feature)
    )
    return (*of_slots, *of_frame)


def ranked(kind: str, capacity: int, rank: int) -> tuple[str, str]:
    """The name of a class's object that is `rank` places from the nearest, and the same in words."""
    if capacity == 1:
        return kind, kind
    place = _PLACES[rank] if rank < len(_PLACES) else f"no. {rank + 1} "
    return f"{kind}.nearest{rank + 1}", f"the {place}nearest {kind}"


def slot_classes(schema: SlotSchema) -> list[str]:
    """The name of each slot's class."""
    return [kind.name for kind in schema.classes for _ in range(kind.capacity)]


def slots_by_name(schema: SlotSchema) -> dict[str, list[int]]:
    """The slots that each class's name and each slot's name stands for."""
    ends = np.cumsum([kind.capacity for kind in schema.classes]).tolist()
    classes = {kind.name: list(range(end - kind.capacity, end)) for kind, end in zip(schema.classes, ends, strict=True)}
    return classes | {name: [slot] for slot, name in enumerate(schema.slot_names) if name not in classes}


def name_list(names: str | Iterable[str]) -> list[str]:
    """One name or several, without repeats."""
    listed = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(name, str) for name in listed):
        raise ValueError(f"Expected names, such as ['Enemy']; got {names!r}")
    return list(dict.fromkeys(listed))


def unknown_name(name: str, what: str, known: Iterable[str], schema: SlotSchema) -> ValueError:
    """The error for a misspelt name."""
    spellings = {own.lower(): own for own in known}
    close = [spellings[own] for own in difflib.get_close_matches(name.lower(), spellings, 3)]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return ValueError(f"{name!r} is not {what}.{hint} The classes are {', '.join(schema.class_names)}.")


def removed_entries(schema: SlotSchema, without: Sequence[str]) -> np.ndarray:
    """A mask of the vector's entries that `without` names by class, slot or feature. Other names are passed over."""
    removed, entries = np.zeros(len(schema.feature_names), bool), _entries_by_name(schema)
    for name in without:
        removed[entries.get(name, [])] = True
    return removed


def with_dependents(schema: SlotSchema, without: str | Iterable[str]) -> list[str]:
    """What to leave out so that nothing shows `without`. Terrain and scenery show where boxes are.

    >>> with_dependents(SlotSchema({"Player": 1}, features=("x", "y", "scenery")), ["Player.x"])
    ['Player.x', 'Scenery']
    """
    names = name_list(without)
    removed = np.compress(removed_entries(schema, names), schema.feature_names)
    shows = any(name.rpartition(".")[2] in ("present", "x", "y", "w", "h") for name in removed)
    return name_list(
        [*names, *(name for name, own in reading_groups(schema).items() if shows and own in AROUND_PLAYER)]
    )


def removed_inputs(schema: SlotSchema, inputs: Sequence[NamedInput], without: Sequence[str]) -> np.ndarray:
    """A mask of the `inputs` that `without` names, or that are computed from an entry which it names.

    >>> schema = SlotSchema({"Player": 1, "Ghost": 2}, features=("x", "y"))
    >>> removed_inputs(schema, vector_inputs(schema), ["Ghost.y"]).tolist()
    [False, False, False, True, False, True]
    """
    entries, gone = _entries_by_name(schema), removed_entries(schema, without)
    known = {*entries, *(name for own in inputs for name in (own.concept, own.name))}
    for name in without:
        if name not in known:
            raise unknown_name(name, "a class, a slot or one of this agent's concepts", known, schema)
        if name in entries and name.endswith(".present"):
            raise ValueError(f"An object's other entries would give {name} away. Leave out the whole of {name[:-8]}.")
    return np.array(
        [
            own.concept in without
            or own.name in without
            or any(need in entries and gone[entries[need]].all() for need in own.needs)
            for own in inputs
        ]
    )


def _entries_by_name(schema: SlotSchema) -> dict[str, list[int]]:
    table = np.arange(schema.slot_entries).reshape(-1, len(schema.features))
    entries = {name: [entry] for entry, name in enumerate(schema.reading_names, table.size)}
    entries |= {name: [entries[entry][0] for entry in entries_of(own)] for name, own in reading_groups(schema).items()}
    for name, slots in slots_by_name(schema).items():
        entries[name] = table[slots].ravel().tolist()
        entries |= {f"{name}.{own}": table[slots, column].tolist() for column, own in enumerate(schema.features)}
    return entries
