"""Perception for several envs at once, each with its own tracks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.perception.bundle import Bundle
from ocperception.perception.devices import TUNED_CPU
from ocperception.perception.tracker import Tracker


class Streams:
    def __init__(self, bundle: Bundle, schema: SlotSchema, count: int) -> None:
        self._bundle = bundle
        self._streams = [bundle.stream() for _ in range(count)]
        self._trackers = [Tracker(schema) for _ in range(count)]

    def observe(self, shots: Sequence[tuple[int, np.ndarray, bool]]) -> list[tuple[np.ndarray, dict[str, Any]]]:
        """The vector and info for each `(env, frame, starts_episode)`, in order. An env may appear more than once."""
        # ALE's native vector env adds an axis for its stack of one.
        frames = [frame.reshape(frame.shape[-3:]) for _, frame, _ in shots]
        if self._bundle.device == TUNED_CPU or not shots:
            # Each env's own last frame saves far more than a shared matrix product would.
            detections = [self._streams[env](frame) for (env, _, _), frame in zip(shots, frames, strict=True)]
        else:
            detections = self._bundle.perceive(np.stack(frames))
        results = []
        for (env, _, starts_episode), found in zip(shots, detections, strict=True):
            if starts_episode:
                self._trackers[env].reset()
            results.append(self._trackers[env].observe(found))
        return results
