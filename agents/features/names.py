"""Names for what an agent reads, and from those names back to entries of the vector."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.schema import SCENERY_NAMES, SlotSchema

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
}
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
    return (*of_slots, *scenery_inputs(schema))


def scenery_name(schema: SlotSchema) -> str:
    """What stands for all of the scenery's entries. A class that is named Scenery keeps that name to itself."""
    return "Scenery.cells" if "Scenery" in schema.class_names else "Scenery"


def scenery_inputs(schema: SlotSchema) -> tuple[NamedInput, ...]:
    """The vector's entries after its slots. A cell's three colours are one concept."""
    cells = ((name, *name.rsplit("_", 1)) for name in SCENERY_NAMES * schema.scenery)
    return tuple(
        NamedInput(cell, f"the colour of the scenery at {cell.partition('.')[2]}, from the player", (name,), color)
        for name, cell, color in cells
    )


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
    concept, meaning = scenery_name(schema), "the colours around the player"
    cells = (NamedInput(concept, meaning, (name,), name.partition(".")[2]) for name in SCENERY_NAMES * schema.scenery)
    return (*of_slots, *cells)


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
    """What to leave out so that nothing shows `without`. The scenery is read around the player and between all boxes.

    >>> with_dependents(SlotSchema({"Player": 1}, features=("x", "y", "scenery")), ["Player.x"])
    ['Player.x', 'Scenery']
    """
    names = name_list(without)
    removed = np.compress(removed_entries(schema, names), schema.feature_names)
    shows = schema.scenery and any(name.rpartition(".")[2] in ("present", "x", "y", "w", "h") for name in removed)
    return name_list([*names, *[scenery_name(schema)] * shows])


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
    cells = {name: [entry] for entry, name in enumerate(SCENERY_NAMES * schema.scenery, table.size)}
    entries = cells | ({scenery_name(schema): [entry for (entry,) in cells.values()]} if cells else {})
    for name, slots in slots_by_name(schema).items():
        entries[name] = table[slots].ravel().tolist()
        entries |= {f"{name}.{own}": table[slots, column].tolist() for column, own in enumerate(schema.features)}
    return entries
