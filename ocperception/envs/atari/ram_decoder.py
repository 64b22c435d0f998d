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
        game: The classes to report, under their names there, and the playfield that clips all but scenery and HUD.
        hud: Whether to report OCAtari's scores, lives and the like too.
    """

    def __init__(self, game: Game, *, hud: bool = False) -> None:
        self._game, self._hud = game, hud
        profile, (height, width) = self._profile, game.schema.frame_size
        self._screen = 0, 0, width, height
        self._reported = {
            found: (name, self._screen if found in profile.scenery_and_hud else game.playfield)
            for found in (*game.schema.class_names, *game.renames)
            if (name := game.renamed(found))
        }
        self._reader, self._in_fixed_order = profile.ram_reader(game, hud), profile.in_fixed_order

    @functools.cached_property
    def _profile(self) -> GameProfile:
        profile = find_game(self._game.name)
        return profile if self._game.repaired else profile.unrepaired()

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
        """The objects of the game's classes; with `hud`, the others too.

        Args:
            ram: The 128 bytes.
        """
        values = ram.tolist()  # uint8 arithmetic overflows in the readers.
        self._reader.advance(values)
        found = self._profile.repair(self._reader.objects(values), self._game.schema.frame_size)
        boxes: list[int] = []
        labels, kept = [], []
        for thing in dict.fromkeys(found):
            name, x, y, w, h = thing
            if name in self._reported:
                name, (left, top, right, bottom) = self._reported[name]
            elif self._hud:
                left, top, right, bottom = self._screen
            else:
                continue
            box = max(x, left), max(y, top), min(x + w, right), min(y + h, bottom)
            if box[0] < box[2] and box[1] < box[3]:
                boxes += box
                labels.append(name)
                kept.append(thing)
        names, scores, ids = _other_columns(*labels)
        if ordered := self._in_fixed_order:
            ids = np.array([found.index(thing) if thing[0] == ordered else UNTRACKED for thing in kept], np.int64)
        return Detections._adopt(np.array(boxes, np.float32).reshape(-1, 4), names, scores, ids, None)


@functools.lru_cache(maxsize=64)
def _other_columns(*labels: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """They are read-only, so steps with the same classes can share them."""
    return np.array(labels, str), np.ones(len(labels), np.float32), np.full(len(labels), UNTRACKED, np.int64)
