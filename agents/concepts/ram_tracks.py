"""The RAM twin's tracks, beside a pixel env."""

import copy
from typing import Any

import numpy as np

from ocperception.core.detections import UNTRACKED
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.perception.tracking.tracker import Tracker

_FIRST_ID = 2**32
"""Keeps its track ids apart from those of perceived objects."""


class RamTracks:
    """Follows the console's RAM with a tracker of its own.

    Args:
        pixels: The wrapper whose game and slots it shares.
    """

    def __init__(self, pixels: BaseObjectWrapper) -> None:
        bundle = getattr(pixels, "bundle", None)
        if bundle is None or pixels.atari_setup is None:
            raise ValueError("from_ram needs an ALE game whose objects come from pixels, such as make_env('Pong').")
        if not bundle.has_ram_names:
            raise ValueError("This bundle's classes were found without RAM, so none has a twin. Leave out from_ram.")
        self._base = base_env(pixels)
        self._decoder, self._tracker = RamDecoder(bundle.spec), Tracker(pixels.schema)

    def start(self) -> None:
        """Begin at the present moment."""
        self._decoder.reset(self._base.ale.getRAM())
        self._tracker.reset()
        self.follow()

    def follow(self) -> None:
        """After a step."""
        tracks = self._tracker.track(self._decoder.decode(self._base.ale.getRAM()))
        self.slots, self.ids = tracks.slots, np.full(len(tracks.slots), UNTRACKED)
        self.ids[self.slots[:, 0] > 0] = tracks.objects.track_ids + _FIRST_ID

    def clone(self) -> Any:
        return self._decoder.clone(), copy.deepcopy(self._tracker), self.slots, self.ids

    def restore(self, state: Any) -> None:
        decoder, tracker, self.slots, self.ids = state
        self._decoder.restore(decoder)
        self._tracker = copy.deepcopy(tracker)
