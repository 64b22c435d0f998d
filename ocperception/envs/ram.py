"""Objects from the console's RAM, through our own readers or OCAtari's per-game decoders. The only user of ocatari."""

import copy
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any

import numpy as np

from ocperception.core.checks import require_extra
from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.games import GAMES, Game
from ocperception.core.schema import SlotSchema
from ocperception.envs.ram_readers import OPTIONAL_READERS, READERS
from ocperception.envs.ram_repairs import REPAIRS, RamObject

_PACKAGE = "_ocperception_ocatari_ram"
_STATE_TYPES = (int, float, str, tuple, list, dict, set, type(None), np.ndarray, np.generic)


def _load_decoder(game: str) -> Any:
    """A private copy of the game's decoder module.

    Some decoders keep state in globals, so each env needs its own. Loading the file directly also spares the
    seconds and hundreds of megabytes that importing the ocatari package costs.
    """
    require_extra("ocatari", "ram", "Reading objects from RAM")
    if _PACKAGE not in sys.modules:
        found: Any = importlib.util.find_spec("ocatari")
        package = types.ModuleType(_PACKAGE)
        package.__path__ = [str(Path(found.origin).parent / "ram")]
        sys.modules[_PACKAGE] = package
    spec = importlib.util.find_spec(f"{_PACKAGE}.{game.lower()}")
    if spec is None or spec.loader is None:
        raise ValueError(f"OCAtari has no RAM decoder for {game}. Use ObjectWrapper with your own detector.")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # Some decoders look themselves up by name.
    spec.loader.exec_module(module)
    return module


def describe_game(name: str, frame_size: tuple[int, int]) -> Game:
    """Our own entry for a game, or else one made from OCAtari's capacity table."""
    if name in GAMES:
        return GAMES[name]
    schema = SlotSchema(_load_decoder(name).MAX_NB_OBJECTS, frame_size)
    return Game(name, schema, playfield=(0, 0, frame_size[1], frame_size[0]), flickers=True)


class _OCAtariDecoder:
    """One env's copy of OCAtari's decoder, with all its state."""

    def __init__(self, game: str, hud: bool) -> None:
        self._hud = hud
        self._module = _load_decoder(game)
        self._initial_globals = copy.deepcopy(self._globals())
        self._objects: list[Any] = self._module._init_objects_ram(hud)

    def _globals(self) -> dict[str, Any]:
        game_object = self._module.GameObject
        return {
            name: value
            for name, value in vars(self._module).items()
            if not name.startswith("__") and isinstance(value, (*_STATE_TYPES, game_object))
        }

    def reset(self, values: list[int]) -> None:
        self.restore((self._initial_globals, []))
        self._objects = self._module._init_objects_ram(self._hud)
        self.advance(values)  # Some decoders are right only from their second call.

    def clone(self) -> Any:
        return copy.deepcopy((self._globals(), self._objects))

    def restore(self, state: Any) -> None:
        saved_globals, self._objects = copy.deepcopy(state)
        vars(self._module).update(saved_globals)

    def advance(self, values: list[int]) -> None:
        for thing in self._objects:
            if thing:
                thing._save_prev()
        self._module._detect_objects_ram(self._objects, values, self._hud)

    def objects(self) -> list[RamObject]:
        found: list[Any] = [(type(thing).__name__, *thing.xywh) for thing in self._objects if thing]
        return found


class RamDecoder:
    """Decodes one env's RAM. OCAtari's decoders depend on history, so call it on every step."""

    def __init__(self, game: Game, *, hud: bool = False) -> None:
        self._game = game
        self._hud = hud
        self._relevant = frozenset(game.schema.class_names)
        self._gameplay = self._relevant | {kind.name for kind in game.optional}
        self._repair = REPAIRS.get(game.name)
        self._readers = [READERS[game.name]] if game.name in READERS else []
        self._readers += [read for name, read in OPTIONAL_READERS.get(game.name, {}).items() if name in self._relevant]
        self._ocatari = _OCAtariDecoder(game.name, hud) if hud or not self._readers else None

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
        return found if self._repair is None else self._repair(found, values)

    def decode(self, ram: np.ndarray) -> Detections:
        """The relevant objects, repaired and clipped to the playfield; with `hud`, the others too."""
        found = self._find(self.advance(ram))
        height, width = self._game.schema.frame_size
        boxes, labels = [], []
        for name, x, y, w, h in dict.fromkeys(found):
            if name in self._relevant:
                left, top, right, bottom = self._game.playfield
            elif self._hud:
                left, top, right, bottom = 0, 0, width, height
            else:
                continue
            box = max(x, left), max(y, top), min(x + w, right), min(y + h, bottom)
            if box[0] < box[2] and box[1] < box[3]:
                boxes.append(box)
                labels.append(name)
        count = len(labels)
        return Detections._adopt(
            np.array(boxes, np.float32).reshape(count, 4),
            np.array(labels, str),
            np.array([1] * count, np.float32),
            np.array([UNTRACKED] * count, np.int64),
            None,
        )
