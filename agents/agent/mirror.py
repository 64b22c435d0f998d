"""For games that look the same upside down: the agent learns one half of the situations, in half the time."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.agents.features.names import removed_entries
from ocperception.core.schema import SlotSchema
from ocperception.perception.encoders.vector import VectorEncoder

_OPPOSITES = {"UP": "DOWN", "DOWN": "UP"}
_encoder = functools.lru_cache(VectorEncoder)
"""Making one costs more than a step."""


@dataclass(frozen=True)
class Mirror:
    """Turns vectors upside down about `row`, in pixels. `actions` has each action's mirror image."""

    row: float
    actions: tuple[int, ...]

    @classmethod
    def of(cls, row: float, meanings: Sequence[str]) -> "Mirror":
        """From the names of a game's actions, such as UPFIRE."""

        def mirrored(meaning: str) -> str:
            return next(
                (new + meaning[len(old) :] for old, new in _OPPOSITES.items() if meaning.startswith(old)), meaning
            )

        return cls(row, tuple(meanings.index(mirrored(meaning)) for meaning in meanings))

    def fold(self, vectors: np.ndarray, schema: SlotSchema) -> tuple[np.ndarray, np.ndarray]:
        """`vectors`, turned over where the second slot's object is above the first's, and where that was."""
        folded = np.array(vectors, np.float32, order="C")
        slots = _encoder(schema).split(folded)  # Views, through which `folded` changes.
        y, dy = slots["y"], slots["dy"]
        turned = y[..., 1] < y[..., 0]
        if turned.any():
            moved = turned[..., None] & (slots["present"] > 0)
            np.subtract(2 * (2 * self.row / schema.frame_size[0] - 1), y, out=y, where=moved)
            np.negative(dy, out=dy, where=moved)
        return folded, turned

    def unfold(self, actions: np.ndarray, turned: np.ndarray) -> np.ndarray:
        """The game's actions for those that were chosen from `fold`'s vectors."""
        return np.where(turned, np.take(self.actions, actions), actions)


def mirror_shows(schema: SlotSchema, without: Sequence[str]) -> bool:
    """Whether a mirror would give away something that is left out, since it turns by the first two slots' heights."""
    heights = [f"{slot}.y" for slot in schema.slot_names[:2]]
    removed = np.compress(removed_entries(schema, without), schema.feature_names)
    return any(name in heights for name in removed) or f"{schema.slot_names[:2][-1]}.offset_y" in without


class MirroredEnv(gym.Wrapper):
    """The env as an agent with a `Mirror` sees it."""

    def __init__(self, env: gym.Env, mirror: Mirror, schema: SlotSchema) -> None:
        super().__init__(env)
        self._mirror, self._schema = mirror, schema

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        vector, info = self.env.reset(seed=seed, options=options)
        vector, self._turned = self._mirror.fold(vector, self._schema)
        return vector, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        vector, reward, terminated, truncated, info = self.env.step(
            self._mirror.actions[action] if self._turned else action
        )
        vector, self._turned = self._mirror.fold(vector, self._schema)
        return vector, reward, terminated, truncated, info
