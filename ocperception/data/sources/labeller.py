"""Labels the frames of an ALE game from its RAM, for as long as its decoder works."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ocperception.core.extras import is_installed
from ocperception.data.labels import FrameLabels
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.games.profile import GameProfile


class Labeller:
    """One emulator's labels. They are unrepaired, so that stored ones gain from later repairs.

    `wanted` is True if a faulty decoder is an error, None if it only ends the labels, and False for no labels.
    Once it is off, its methods do nothing.
    """

    def __init__(self, game: GameProfile, ale: Any, wanted: bool | None) -> None:
        game = game.unrepaired()
        self._game, self._ale, self._is_required = game, ale, wanted or game.checked
        self._decoder: RamDecoder | None = None
        if game.has_ram_objects() if wanted is None else wanted:
            with self._guard():
                spec = game.describe(ale.getScreenDims()).complete
                # Elsewhere the HUD's decoder would be one more unchecked thing that can fail.
                self._decoder = RamDecoder(spec, hud=game.checked and is_installed("ocatari"))
                self._relevant = frozenset(spec.schema.class_names)

    @property
    def is_on(self) -> bool:
        return self._decoder is not None

    @property
    def needs_history(self) -> bool:
        """A checked game's reader needs none."""
        return self.is_on and not self._game.checked

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The decoders are not ours, and fail in many ways.
            if self._is_required:
                raise
            self._decoder = None
            warnings.warn(
                f"OCAtari's decoder for {self._game.name} failed ({error.__cause__ or error!r}), so the frames get no "
                "labels. A bundle's classes are then clusters, and it has no RAM twin.",
                stacklevel=1,
            )

    def reset(self) -> None:
        if self._decoder is not None:
            with self._guard():
                self._decoder.reset(self._ale.getRAM())

    def advance(self) -> None:
        """Follow a frame that needs no labels."""
        if self._decoder is not None and self.needs_history:
            with self._guard():
                self._decoder.advance(self._ale.getRAM())

    def clone(self) -> Any:
        if self._decoder is not None and self.needs_history:
            with self._guard():
                return self._decoder.clone()
        return None

    def restore(self, state: Any) -> None:
        """Go back to the moment at which `clone` gave `state`."""
        if self._decoder is not None and self.needs_history:
            with self._guard():
                self._decoder.restore(state)

    def label(self, frame: np.ndarray, level: int) -> FrameLabels | None:
        """The labels of the emulator's present state."""
        if self._decoder is not None:
            with self._guard():
                objects = self._decoder.decode(self._ale.getRAM())
                relevant = np.array([name in self._relevant for name in objects.labels.tolist()], bool)
                return FrameLabels(objects, relevant, self._game.drawn(frame, objects), level)
        return None
