"""Runs OCAtari's per-game RAM decoders."""

import io
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from ocperception.games.ocatari_files import load_decoder
from ocperception.games.readers import RamObject

_NEED_ARRAYS = ("Breakout",)
"""The others are faster on a list."""
_STATE_TYPES = (int, float, str, tuple, list, dict, set, type(None), np.ndarray, np.generic)


def capacities(game: str) -> dict[str, int]:
    """OCAtari's classes of a game, without the HUD."""
    table = {name: count for name, count in getattr(load_decoder(game), "MAX_NB_OBJECTS", {}).items() if count}
    if not table:
        raise ValueError(f"OCAtari lists no classes for {game}. Use ObjectWrapper with your own detector.")
    return table


class _Packer(pickle.Pickler):
    """Stores a decoder's classes by name alone, since each env has its own copy of them."""

    def __init__(self, file: io.BytesIO, module: Any) -> None:
        super().__init__(file)
        self._names = {id(value): name for name, value in vars(module).items() if isinstance(value, type)}

    def persistent_id(self, value: Any) -> str | None:
        return self._names.get(id(value))


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, module: Any) -> None:
        super().__init__(file)
        self._module = module

    def persistent_load(self, name: str) -> type:
        return getattr(self._module, name)


class OCAtariDecoder:
    """A `RamReader`: one env's copy of OCAtari's decoder, with all its state.

    `hud` adds scores and lives. Objects of the `stale` classes are removed before each step.
    """

    def __init__(self, game: str, hud: bool, stale: Sequence[str] = ()) -> None:
        self._game, self._hud, self._stale = game, hud, stale
        self._module = load_decoder(game)
        self._initial_state = self._pack(self._globals(), [])
        self._objects: list[Any] = self._module._init_objects_ram(hud)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._game, self._hud, self._stale), self.clone()

    def __setstate__(self, state: bytes) -> None:
        self.restore(state)

    def _globals(self) -> dict[str, Any]:
        game_object = self._module.GameObject
        return {
            name: value
            for name, value in vars(self._module).items()
            if not name.startswith("__") and isinstance(value, (*_STATE_TYPES, game_object))
        }

    def reset(self, ram: list[int]) -> None:
        self.restore(self._initial_state)
        self._objects = self._module._init_objects_ram(self._hud)
        self.advance(ram)  # Some decoders are right only from their second call.

    def _pack(self, *state: Any) -> bytes:
        file = io.BytesIO()
        _Packer(file, self._module).dump(state)
        return file.getvalue()

    def clone(self) -> bytes:
        """The state, which any decoder of this game can take on."""
        return self._pack(self._globals(), self._objects)

    def restore(self, state: bytes) -> None:
        saved_globals, self._objects = _Unpacker(io.BytesIO(state), self._module).load()
        vars(self._module).update(saved_globals)

    def advance(self, ram: list[int]) -> None:
        for place, thing in enumerate(self._objects):
            if type(thing).__name__ in self._stale:
                self._objects[place] = self._module.NoObject()
            elif thing:
                thing._save_prev()
        values = np.array(ram) if self._game in _NEED_ARRAYS else ram
        try:
            self._module._detect_objects_ram(self._objects, values, self._hud)
        except (AttributeError, IndexError, KeyError, NameError, TypeError) as error:
            raise ValueError(
                f"OCAtari's decoder for {self._game} failed ({error!r}). Use ObjectWrapper with your own detector."
            ) from error

    def objects(self, ram: list[int]) -> list[RamObject]:
        found: list[Any] = [(type(thing).__name__, *thing.xywh) for thing in self._objects if thing]
        return found
