"""What the Gymnasium and the SB3 vector wrappers share: from each env's observation to its vector and info."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.core.threads import thread_count
from ocperception.envs.frame_pairs import VectorFramePairs
from ocperception.perception.bundle import Bundle
from ocperception.perception.encoders import make_encoder
from ocperception.perception.streams import Streams
from ocperception.perception.tracker import Tracker


class VectorPerception:
    def __init__(
        self, bundle: Bundle, schema: SlotSchema, pairs: VectorFramePairs, *, observation: str, threads: int | None
    ) -> None:
        self._pairs, self.encoder, count = pairs, make_encoder(observation, schema), pairs.count
        self._streams = Streams(
            bundle, count, pairs.setup and pairs.setup.frame_skip, min(thread_count(threads), count)
        )
        self._trackers = [Tracker(schema) for _ in range(count)]

    def clear_health(self, envs: Sequence[int]) -> None:
        for env in envs:
            self._streams.healths[env].clear()

    def observe(self, views: Sequence[tuple[int, np.ndarray, bool]]) -> list[tuple[np.ndarray, dict[str, Any]]]:
        """For each `(env, observation, starts_episode)`, in order. An env may appear more than once."""
        frames = self._pairs.behind(views)
        seen = self._streams.see([(env, own) for (env, _, _), own in zip(views, frames, strict=True)])
        results = []
        for (env, _, starts_episode), (found, health) in zip(views, seen, strict=True):
            if starts_episode:
                self._trackers[env].reset()
            tracks = self._trackers[env].track(found)
            results.append((self.encoder.encode(tracks), tracks.info() | {"objects_health": health}))
        return results
