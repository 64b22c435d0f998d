"""An SB3 features extractor over the set of objects: the order of a class's slots does not matter to it."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.agents.features.egocentric import (
    COLUMNS,
    DX,
    DY,
    PLACE,
    PRESENT,
    RANGES,
    EgocentricView,
    X,
    Y,
    check_layout,
    distances,
    offsets,
)
from ocperception.agents.features.input_lists import set_inputs
from ocperception.agents.features.names import reading_inputs
from ocperception.core.checks import check_int
from ocperception.core.schema import POSE, TURNING, SlotSchema
from ocperception.kernels.compiling import kernel

_PERIODS = (16.0, 32.0, 64.0, 128.0)
"""Pixels. Waves of the player's position let a small network learn a maze."""
_TIE_BREAKS = 1e-4 * np.sqrt([2, 3, 5, 7])
"""Irrational weights of the offset and the motion, so that only equal objects tie."""
_ALIGNED = 5.0
_CLOSE = 24.0
_FAST = 4.0
"""Pixels, pixels, and pixels a step."""
_PER_OBJECT = 2 * len(RANGES) + 5
_PER_CROWD = 5
_SHOT_SPEEDS = (10.0, 20.0, 40.0)
"""Pixels a step."""
_PER_SPEED = 3


class SetFeatures(BaseFeaturesExtractor):
    """The player, the `nearest` objects of each other class relative to it, and the size and extent of larger crowds.

    Those objects' facing, state, angle and spin, and the entries of the whole frame, are passed on as they are.

    The extent is a box around the crowd and the player; it leaves the player out only while the class with the most
    slots is full. There are no weights, and no gradient reaches the observation. Like `RelativeFeatures`, it needs the
    vector as it is.

    Args:
        observation_space: The env's. SB3 passes it.
        schema: The env's `schema`. The player's class needs a single slot.
        nearest: How many objects of each class are described one by one.
        aim: Add by how much a shot straight up or down would miss the best-placed object of any crowd.
        by_role: If False, or if no class has the player's role, the first class is taken for the player.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ocperception import make_env
        >>> env = make_env("SpaceInvaders", source="ram")
        >>> keywords = {"features_extractor_class": SetFeatures, "features_extractor_kwargs": {"schema": env.schema}}
        >>> model = PPO("MlpPolicy", env, policy_kwargs=keywords, device="cpu")
        >>> model.policy.features_dim < env.observation_space.shape[0]
        True
    """

    def __init__(
        self,
        observation_space: gym.Space,
        schema: SlotSchema,
        nearest: int = 3,
        aim: bool = False,
        by_role: bool = True,
    ) -> None:
        check_layout("SetFeatures", observation_space, schema, ("present", "x", "y"))
        self._view = EgocentricView(schema, by_role, centred=True)
        player, *others = classes = self._view.classes
        if player.capacity > 1:
            raise ValueError(f"SetFeatures needs a player, or a first class with one slot; got {player}")
        check_int("nearest", nearest, 1, 1024)
        described = tuple(set_inputs(classes, schema.features, nearest, _PERIODS, _SHOT_SPEEDS if aim else ()))
        self.inputs = (*described, *reading_inputs(schema))
        super().__init__(observation_space, len(self.inputs))
        self._capacities = np.array([kind.capacity for kind in others], np.int64)
        self._pose = np.array([COLUMNS.index(own) for own in POSE + TURNING if own in schema.features], np.int64)
        self._listed = np.minimum(self._capacities, nearest)
        self._crowds = np.flatnonzero(np.repeat(self._capacities > 1, self._capacities)) + 1 if aim else None
        self._own, self._described, self._slot_entries = len(schema.features), len(described), schema.slot_entries

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        vectors = observations.detach().cpu().numpy()
        features, player = np.zeros((len(vectors), self.features_dim), np.float32), self._view.slots[0] * self._own
        features[:, : self._own] = vectors[:, player : player + self._own]
        features[:, self._described :] = vectors[:, self._slot_entries :]
        tables = self._view.table(vectors)
        tables[:, 1:, PLACE] = offsets(tables)[:, 1:]
        ranks = distances(tables[..., PLACE], tables[..., PRESENT]) + tables[..., X : DY + 1] @ _TIE_BREAKS
        _describe(tables, ranks, self._capacities, self._listed, self._pose, features, self._own)
        if self._crowds is not None:
            _describe_aim(tables, self._crowds, features, self._described)
        return torch.from_numpy(features).to(observations.device)


@kernel
def _describe(
    tables: np.ndarray,
    ranks: np.ndarray,
    capacities: np.ndarray,
    listed: np.ndarray,
    pose: np.ndarray,
    features: np.ndarray,
    start: int,
) -> None:
    """In `tables`, the player has its place and all others their offsets. `pose` has further columns to copy."""
    per_object = _PER_OBJECT + len(pose)
    for index, table in enumerate(tables):
        out, at = features[index], start
        for axis in (X, Y):
            for period in _PERIODS:
                phase = 2 * np.pi * table[0, axis] / period
                out[at], out[at + 2 * len(_PERIODS)] = np.sin(phase), np.cos(phase)
                at += 1
        at += 2 * len(_PERIODS)
        crowd_at, first = at + per_object * listed.sum(), 1
        for kind, capacity in enumerate(capacities):
            own = ranks[index, first : first + capacity]
            objects = table[first + np.argsort(own)[: np.isfinite(own).sum()], X:]
            for rank in range(min(listed[kind], len(objects))):
                _describe_object(objects[rank], out[at + rank * per_object :])
                for place, column in enumerate(pose):
                    out[at + rank * per_object + _PER_OBJECT + place] = objects[rank, column - X]
            if capacity > listed[kind]:
                out[crowd_at] = np.sqrt(len(objects)) / 2
                for axis in range(2 if len(objects) else 0):
                    # An empty slot counts as an object at the player.
                    low, high = objects[:, axis].min(), objects[:, axis].max()
                    vacant = len(objects) < capacities.max()
                    out[crowd_at + 1 + axis] = (min(low, 0) if vacant else low) / RANGES[-1]
                    out[crowd_at + 3 + axis] = (max(high, 0) if vacant else high) / RANGES[-1]
                crowd_at += _PER_CROWD
            at, first = at + per_object * listed[kind], first + capacity


@kernel
def _describe_aim(tables: np.ndarray, crowds: np.ndarray, features: np.ndarray, end: int) -> None:
    """Fills the features before `end`."""
    for index, table in enumerate(tables):
        for turn, speed in enumerate(_SHOT_SPEEDS):
            best = np.inf
            for slot in table[crowds]:
                miss = slot[X] + slot[DX] * abs(slot[Y]) / speed
                if slot[PRESENT] and (abs(miss), miss) < (abs(best), best):
                    best = miss
            out = features[index, end - (turn + 1) * _PER_SPEED :]
            out[0] = 2 / (1 + (best / _ALIGNED) ** 4)
            out[1], out[2] = np.tanh(best / RANGES[0]), np.tanh(best / RANGES[1])


@kernel
def _describe_object(own: np.ndarray, out: np.ndarray) -> None:
    out[0] = 1
    for axis in range(2):
        for step in range(len(RANGES)):
            out[1 + axis * len(RANGES) + step] = np.tanh(own[axis] / RANGES[step])
        out[1 + 2 * len(RANGES) + axis] = np.tanh(own[2 + axis] / _FAST)
    out[_PER_OBJECT - 2] = 1 / (1 + (own[0] / _ALIGNED) ** 2)
    out[_PER_OBJECT - 1] = 1 / (1 + np.hypot(own[0], own[1]) / _CLOSE)
