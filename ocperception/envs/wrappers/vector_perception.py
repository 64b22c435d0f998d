"""What the Gymnasium and the SB3 vector wrappers share: from each env's observation to its vector and info."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.frame_pairs import VectorFramePairs
from ocperception.kernels.threads import thread_count
from ocperception.perception.appearance import AppearanceReader
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.encoders import make_encoder
from ocperception.perception.streams import Streams
from ocperception.perception.tracking.tracker import Tracker


class Seen(NamedTuple):
    observations: np.ndarray
    columns: dict[str, np.ndarray]
    """What is added to `info`, with an entry for each env."""

    def infos(self) -> list[dict[str, Any]]:
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


class VectorPerception:
    def __init__(
        self, bundle: Bundle, schema: SlotSchema, pairs: VectorFramePairs, *, observation: str, threads: int | None
    ) -> None:
        self._pairs, self.encoder, count = pairs, make_encoder(observation, schema), pairs.count
        self._streams = Streams(
            bundle, count, pairs.setup and pairs.setup.frame_skip, min(thread_count(threads), count)
        )
        self._tracker, self._appearance = Tracker(schema, count), AppearanceReader.wanted_by(schema)

    def clear_health(self, envs: Sequence[int]) -> None:
        for env in envs:
            self._streams.healths[env].clear()

    def observe(self, envs: np.ndarray, observations: Any, starts_episode: np.ndarray) -> Seen:
        """Take a step in each of `envs`. The other arguments have an entry for each."""
        space, count = self.encoder.space, len(envs)
        encoded = np.empty((count, *space.shape), space.dtype)
        objects, overflows, healths = np.empty(count, object), np.empty(count, np.int64), np.empty(count)
        for env in envs[starts_episode].tolist():
            self._tracker.reset(env)
        for rows, latest, previous in self._pairs.behind(envs, observations, starts_episode) if count else ():
            own = envs[rows]
            found, healths[rows] = self._streams.see(own, latest, previous)
            tracks, indices = self._tracker.track_all(own, found), range(len(own))
            objects[rows], overflows[rows] = np.fromiter(map(tracks.detections, indices), object), tracks.overflows
            if self._appearance is not None:
                frames = np.asarray(observations).reshape(count, *latest.shape[1:])[rows]
                described = map(self._appearance.added_to, map(tracks.tracks, indices), frames)
                encoded[rows] = list(map(self.encoder.encode, described))
            elif hasattr(self.encoder, "encode_all"):
                encoded[rows] = self.encoder.encode_all(tracks.slots)
            else:
                encoded[rows] = [self.encoder.encode(tracks.tracks(index)) for index in indices]
        return Seen(encoded, {"objects": objects, "objects_overflow": overflows, "objects_health": healths})
