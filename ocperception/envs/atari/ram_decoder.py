"""Objects from the console's RAM, through the game's reader."""

import functools
from typing import Any

import numpy as np

from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.games import Game
from ocperception.games import GameProfile, find_game


class RamDecoder:
    """Turns one env's RAM into `Detections`. OCAtari's decoders depend on history, so call it on every step.

    Args:
        game: The classes to report, under their names there, and the playfield that clips them.
        hud: Whether to report OCAtari's scores, lives and the like too.
        repaired: False gives OCAtari's objects as they are, as does a `game` that has OCAtari's classes and not ours.
    """

    def __init__(self, game: Game, *, hud: bool = False, repaired: bool = True) -> None:
        self._game = game
        self._hud = hud
        self._relevant = {
            name: own for name in (*game.schema.class_names, *game.renames) if (own := game.renamed(name))
        }
        self._repaired = repaired
        profile = self._profile
        self._reader, self._in_fixed_order = profile.ram_reader(game, hud), profile.in_fixed_order

    @functools.cached_property
    def _profile(self) -> GameProfile:
        profile = find_game(self._game.name)
        return profile.source_of(self._game) if self._repaired else profile.unrepaired()

    def __getstate__(self) -> dict[str, Any]:
        """A copy looks the profile up again, since its repairs are closures."""
        return {name: value for name, value in vars(self).items() if name != "_profile"}

    def reset(self, ram: np.ndarray) -> None:
        """Start an episode.

        Args:
            ram: The 128 bytes at its start.
        """
        self._reader.reset(ram.tolist())

    def clone(self) -> Any:
        """The decoder's state, for `restore`."""
        return self._reader.clone()

    def restore(self, state: Any) -> None:
        """Go back to an earlier moment.

        Args:
            state: What `clone` gave then.
        """
        self._reader.restore(state)

    def advance(self, ram: np.ndarray) -> None:
        """Follow a moment whose objects are not needed.

        Args:
            ram: The 128 bytes.
        """
        self._reader.advance(ram.tolist())

    def decode(self, ram: np.ndarray) -> Detections:
        """The relevant objects, clipped to the playfield; with `hud`, the others too.

        Args:
            ram: The 128 bytes.
        """
        values = ram.tolist()  # uint8 arithmetic overflows in the readers.
        self._reader.advance(values)
        height, width = self._game.schema.frame_size
        found = self._profile.repair(self._reader.objects(values), (height, width))
        boxes: list[int] = []
        labels, kept = [], []
        for thing in dict.fromkeys(found):
            name, x, y, w, h = thing
            if name in self._relevant:
                left, top, right, bottom = self._game.playfield
            elif self._hud:
                left, top, right, bottom = 0, 0, width, height
            else:
                continue
            box = max(x, left), max(y, top), min(x + w, right), min(y + h, bottom)
            if box[0] < box[2] and box[1] < box[3]:
                boxes += box
                labels.append(self._relevant.get(name, name))
                kept.append(thing)
        names, scores, ids = _other_columns(*labels)
        if ordered := self._in_fixed_order:
            ids = np.array([found.index(thing) if thing[0] == ordered else UNTRACKED for thing in kept], np.int64)
        return Detections._adopt(np.array(boxes, np.float32).reshape(-1, 4), names, scores, ids, None)


@functools.lru_cache(maxsize=64)
def _other_columns(*labels: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """They are read-only, so steps with the same classes can share them."""
    return np.array(labels, str), np.ones(len(labels), np.float32), np.full(len(labels), UNTRACKED, np.int64)
