"""The RAM twin's tracks, beside a pixel env."""

import copy
from typing import Any

import numpy as np

from ocperception.agents.concepts.edits import rows_of
from ocperception.core.detections import UNTRACKED
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.perception.appearance import AppearanceReader
from ocperception.perception.tracking.tracker import Tracker

_FIRST_ID = 2**32
"""Keeps its track ids apart from those of perceived objects."""


class RamTracks:
    """Follows the console's RAM with a tracker of its own, in the game and the slots of `pixels`."""

    def __init__(self, pixels: BaseObjectWrapper) -> None:
        bundle = getattr(pixels, "bundle", None)
        if bundle is None or pixels.atari_setup is None:
            raise ValueError("from_ram needs an ALE game whose objects come from pixels, such as make_env('Pong').")
        if not bundle.has_ram_names:
            raise ValueError("This bundle's classes were found without RAM, so none has a twin. Leave out from_ram.")
        self._pixels, self._base, self._appearance = pixels, base_env(pixels), AppearanceReader.wanted_by(pixels.schema)
        self._decoder, self._tracker = RamDecoder(bundle.spec), Tracker(pixels.schema)

    def start(self) -> None:
        """Begin at the present moment."""
        self._decoder.reset(self._base.ale.getRAM())
        self._tracker.reset()
        self.follow()

    def follow(self) -> None:
        """After a step."""
        tracks = self._tracker.track(self._decoder.decode(self._base.ale.getRAM()))
        if self._appearance is not None:
            tracks = self._appearance.added_to(tracks, self._pixels.frame)
        self.rows, self.ids = rows_of(tracks), np.full(len(tracks.slots), UNTRACKED)
        self.ids[self.rows[:, 0] > 0] = tracks.objects.track_ids + _FIRST_ID

    def clone(self) -> Any:
        return self._decoder.clone(), copy.deepcopy(self._tracker), self.rows, self.ids

    def restore(self, state: Any) -> None:
        decoder, tracker, self.rows, self.ids = state
        self._decoder.restore(decoder)
        self._tracker = copy.deepcopy(tracker)
