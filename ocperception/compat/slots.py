"""Puts tracked objects into OCAtari's slots."""

from collections.abc import Mapping, Sequence

import numpy as np

from ocperception.compat.game_objects import Box, GameObject, NoObject, new_object
from ocperception.compat.layouts import Layout
from ocperception.core.detections import Detections

_SLACK = 4
"""Pixels by which an object may be further from its slot's home than from the nearest one."""


class OCAtariSlots:
    """An object keeps its slot while it is tracked. A new one takes the first free slot that suits it.

    `names` has OCAtari's name for a class that has another here. Objects of a class without slots are left out.
    """

    def __init__(self, capacities: Mapping[str, int], layout: Layout, names: Mapping[str, str] | None = None) -> None:
        self.capacities, self._names = capacities, names or {}
        self.categories = [name for name, count in capacities.items() for _ in range(count)]
        self._slots_of_class = {
            name: range(first := self.categories.index(name), first + n) for name, n in capacities.items()
        }
        # NaN stands for any place. A bundle whose slots the user has resized has no homes.
        homes = {
            name: own for name, own in {**layout.homes, **layout.origins}.items() if len(own) == capacities.get(name)
        }
        self._homes = {name: np.array(own, float) for name, own in homes.items()}
        self._gauges, self._roaming = layout.gauges, layout.origins
        self.reset()

    def reset(self) -> None:
        self._slot_objects = [new_object(name) for name in self.categories]
        self._empty = NoObject()
        self.objects: list[GameObject] = [self._empty] * len(self.categories)
        self._slot_of_track: dict[int, int] = {}

    def update(self, found: Detections, frames: Sequence[np.ndarray]) -> None:
        """Take one step's tracked objects, and the frames that they were found in."""
        corners = np.rint(found.boxes).astype(int)
        boxes = np.hstack([corners[:, :2], np.maximum(corners[:, 2:] - corners[:, :2], 1)]).tolist()
        names = [self._names.get(name, name) for name in found.labels.tolist()]
        things = list(zip(found.track_ids.tolist(), names, map(tuple, boxes), strict=True))
        kept = {track: self._slot_of_track[track] for track, name, box in things if self._may_stay(track, name, box)}
        self._slot_of_track, taken = dict(kept), set(kept.values())
        for track, name, box in things:
            slot = kept.get(track)
            if slot is None:
                slot = next((own for own in self._suitable(name, box) if own not in taken), None)
            if slot is not None:
                self._slot_of_track[track] = slot
                taken.add(slot)
                self._slot_objects[slot]._see(box, track not in kept, frames)
        for slot, thing in enumerate(self._slot_objects):
            thing.visible = slot in taken
            # Scripts keep the player's object from a reset, whose frame may not show it yet.
            self.objects[slot] = thing if thing.visible or not slot else self._empty
            if not (slot or thing.visible):
                thing.xy = thing.prev_xy = thing.wh = (0, 0)

    def _may_stay(self, track: int, name: str, box: Box) -> bool:
        if (slot := self._slot_of_track.get(track)) is None:
            return False
        return name not in self._homes or self._slot_objects[slot].xy == box[:2] or slot in self._suitable(name, box)

    def _suitable(self, name: str, box: Box) -> Sequence[int]:
        """The best first."""
        if name not in self._homes:
            return self._slots_of_class.get(name, ())
        distances = np.nansum(abs(self._homes[name] - box[:2]), axis=1)
        order = np.argsort(distances, kind="stable")
        slack = np.inf if name in self._roaming else _SLACK
        return (order[distances[order] <= distances[order[0]] + slack] + self._slots_of_class[name].start).tolist()

    def state(self) -> list[int]:
        """Each slot's x and y, or a gauge's width; zeros for an empty one."""
        pairs = zip(self.categories, self.objects, strict=True)
        return [value for name, thing in pairs for value in (thing.wh[:1] if name in self._gauges else thing.xy)]

    def meanings(self) -> list[str]:
        return [f"{name} ({['WIDTH' if name in self._gauges else 'POSITION']})" for name in self.categories]
