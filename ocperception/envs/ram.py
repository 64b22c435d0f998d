"""Objects from the console's RAM, through our own readers or OCAtari's decoders."""

import functools
from typing import Any

import numpy as np

from ocperception.core.checks import is_installed
from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.games import GAMES, Game
from ocperception.core.schema import SlotSchema
from ocperception.envs.ocatari_decoder import OCAtariDecoder, capacities
from ocperception.envs.ram_readers import IN_FIXED_ORDER, OPTIONAL_READERS, READERS, RamObject


def describe_game(name: str, frame_size: tuple[int, int]) -> Game:
    """Our own entry for a game, or else one made from OCAtari's capacity table."""
    if name in GAMES:
        return GAMES[name]
    schema = SlotSchema(capacities(name), frame_size)
    return Game(name, schema, playfield=(0, 0, frame_size[1], frame_size[0]), flickers=True)


def has_ram_objects(name: str) -> bool:
    """Whether we, or an installed OCAtari, can read the game's objects."""
    if name in GAMES or not is_installed("ocatari"):
        return name in GAMES
    try:
        return bool(capacities(name))
    except ValueError:
        return False


class RamDecoder:
    """Decodes one env's RAM. OCAtari's decoders depend on history, so call it on every step."""

    def __init__(self, game: Game, *, hud: bool = False) -> None:
        self._game = game
        self._hud = hud
        self._relevant = {
            name: own for name in (*game.schema.class_names, *game.renames) if (own := game.renamed(name))
        }
        self._gameplay = {*game.complete.schema.class_names, *game.renames}
        self._readers = [READERS[game.name]] if game.name in READERS else []
        self._readers += [read for name, read in OPTIONAL_READERS.get(game.name, {}).items() if name in self._relevant]
        self._ocatari = OCAtariDecoder(game.name, hud) if hud or not self._readers else None

    def reset(self, ram: np.ndarray) -> None:
        if self._ocatari is not None:
            self._ocatari.reset(ram.tolist())

    def clone(self) -> Any:
        return None if self._ocatari is None else self._ocatari.clone()

    def restore(self, state: Any) -> None:
        if self._ocatari is not None:
            self._ocatari.restore(state)

    def advance(self, ram: np.ndarray) -> list[int]:
        """Show the decoder one state of the RAM."""
        values = ram.tolist()  # uint8 arithmetic overflows in the decoders.
        if self._ocatari is not None:
            self._ocatari.advance(values)
        return values

    def _find(self, values: list[int]) -> list[RamObject]:
        found = [] if self._ocatari is None else self._ocatari.objects()
        if self._readers:
            hud = [thing for thing in found if thing[0] not in self._gameplay]
            return [thing for read in self._readers for thing in read(values)] + hud
        return found

    def decode(self, ram: np.ndarray) -> Detections:
        """The relevant objects, clipped to the playfield; with `hud`, the others too."""
        found = self._find(self.advance(ram))
        height, width = self._game.schema.frame_size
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
        if ordered := IN_FIXED_ORDER.get(self._game.name):
            ids = np.array([found.index(thing) if thing[0] == ordered else UNTRACKED for thing in kept], np.int64)
        return Detections._adopt(np.array(boxes, np.float32).reshape(-1, 4), names, scores, ids, None)


@functools.lru_cache(maxsize=64)
def _other_columns(*labels: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """They are read-only, so steps with the same cast can share them."""
    return np.array(labels, str), np.ones(len(labels), np.float32), np.full(len(labels), UNTRACKED, np.int64)
