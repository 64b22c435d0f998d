"""The RAM twin's tracks, beside a pixel env."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from ocperception.agents.concepts.edits import rows_of
from ocperception.core.detections import UNTRACKED
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.perception.tracking.tracker import Tracker

_FIRST_ID = 2**32
"""Keeps its track ids apart from those of perceived objects."""


class RamTracks:
    """Follows the console's RAM with a tracker of its own, in the game and the slots of `pixels`."""

    def __init__(self, pixels: BaseObjectWrapper) -> None:
        bundle = getattr(pixels, "bundle", None)
        if bundle is None or pixels.atari_setup is None:
            raise ValueError("from_ram needs an ALE game whose objects come from pixels, such as make_env('Pong').")
        if bundle.twin is None:
            raise ValueError("This bundle's classes were found without RAM, so none has a twin. Leave out from_ram.")
        self._pixels, self._base, self._unnamed = pixels, base_env(pixels), bundle.pixel_only_classes
        self._decoder = RamDecoder(bundle.twin.with_classes(pixels.schema.classes))
        self._tracker = Tracker(pixels.schema)

    def check(self, classes: Iterable[str]) -> None:
        """Refuse classes whose slots would stay empty."""
        if unnamed := sorted(set(classes).intersection(self._unnamed)):
            raise ValueError(f"RAM does not name {', '.join(unnamed)}. Leave that out of from_ram.")

    def start(self) -> None:
        """Begin at the present moment."""
        self._decoder.reset(self._base.ale.getRAM())
        self._tracker.reset()
        self.follow()

    def follow(self) -> None:
        """After a step."""
        tracks = self._pixels._read(self._tracker.track(self._decoder.decode(self._base.ale.getRAM())))
        self.rows, self.ids = rows_of(tracks), np.full(len(tracks.slots), UNTRACKED)
        self.ids[self.rows[:, 0] > 0] = tracks.objects.track_ids + _FIRST_ID

    def clone(self) -> Any:
        return self._decoder.clone(), copy.deepcopy(self._tracker), self.rows, self.ids

    def restore(self, state: Any) -> None:
        decoder, tracker, self.rows, self.ids = state
        self._decoder.restore(decoder)
        self._tracker = copy.deepcopy(tracker)
