"""An SB3 features extractor over the set of objects: the order of a class's slots does not matter to it."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.agents.features.input_lists import set_inputs
from ocperception.agents.features.layout import RANGES, check_layout
from ocperception.agents.features.names import scenery_inputs
from ocperception.core.checks import check_int
from ocperception.core.schema import SlotSchema
from ocperception.kernels.compiling import kernel

_PERIODS = (16.0, 32.0, 64.0, 128.0)
"""Pixels. Waves of the player's position let a small network learn a maze."""
_VERTICAL_WEIGHT = 0.5
"""In ranking by distance. What is above or below the player is what it can shoot, or be shot by."""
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

    The extent is a box around the crowd and the player; it leaves the player out only while the class with the most
    slots is full. There are no weights, and no gradient reaches the observation. Like `RelativeFeatures`, it needs the
    vector as it is.

    Args:
        observation_space: The env's. SB3 passes it.
        schema: The env's `schema`. Its first class is the player, and needs a single slot.
        nearest: How many objects of each class are described one by one.
        aim: Add by how much a shot straight up or down would miss the best-placed object of any crowd.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ocperception import make_env
        >>> env = make_env("SpaceInvaders", source="ram")
        >>> keywords = {"features_extractor_class": SetFeatures, "features_extractor_kwargs": {"schema": env.schema}}
        >>> model = PPO("MlpPolicy", env, policy_kwargs=keywords, device="cpu")
        >>> model.policy.features_dim < env.observation_space.shape[0]
        True
    """

    def __init__(self, observation_space: gym.Space, schema: SlotSchema, nearest: int = 3, aim: bool = False) -> None:
        check_layout("SetFeatures", observation_space, schema, ("present", "x", "y"))
        if schema.classes[0].capacity > 1:
            raise ValueError(f"SetFeatures needs a first class with one slot, the player; got {schema.classes[0]}")
        capacities = np.array([kind.capacity for kind in schema.classes[1:]], np.int64)
        listed = np.minimum(capacities, check_int("nearest", nearest, 1, 1024))
        own = len(schema.features) + 4 * len(_PERIODS) + aim * _PER_SPEED * len(_SHOT_SPEEDS)
        self._crowds = np.flatnonzero(np.repeat(capacities > 1, capacities)) + 1 if aim else None
        self._described = int(own + _PER_OBJECT * listed.sum() + _PER_CROWD * sum(capacities > listed))
        self._slot_entries, scenery = schema.slot_entries, scenery_inputs(schema)
        super().__init__(observation_space, self._described + len(scenery))
        self.inputs = (*set_inputs(schema, nearest, _PERIODS, _SHOT_SPEEDS if aim else ()), *scenery)
        height, width = schema.frame_size
        units = {"present": 1, "x": width / 2, "y": height / 2, "dx": schema.motion_unit, "dy": schema.motion_unit}
        readings = [[unit * (feature == name) for name, unit in units.items()] for feature in schema.features]
        self._readings, self._capacities, self._listed = np.array(readings, np.float32), capacities, listed

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        vectors = observations.detach().cpu().numpy()
        slots = vectors[:, : self._slot_entries].reshape(len(vectors), -1, len(self._readings))
        features = np.zeros((len(slots), self._described), np.float32)
        features[:, : len(self._readings)] = slots[:, 0]
        tables = slots @ self._readings
        _describe(tables, self._capacities, self._listed, features, len(self._readings))
        if self._crowds is not None:
            _describe_aim(tables, self._crowds, features)
        if self._described < self.features_dim:
            features = np.hstack([features, vectors[:, self._slot_entries :]])
        return torch.from_numpy(features).to(observations.device)


@kernel
def _describe(tables: np.ndarray, capacities: np.ndarray, listed: np.ndarray, features: np.ndarray, start: int) -> None:
    """`tables` is (B, slots, 5): `present, x, y, dx, dy` in pixels."""
    for index, table in enumerate(tables):
        out, at = features[index], start
        for axis in range(2):
            for period in _PERIODS:
                phase = 2 * np.pi * table[0, 1 + axis] / period
                out[at], out[at + 2 * len(_PERIODS)] = np.sin(phase), np.cos(phase)
                at += 1
        at += 2 * len(_PERIODS)
        crowd_at, first = at + _PER_OBJECT * listed.sum(), 1
        for kind, capacity in enumerate(capacities):
            objects = _nearest_first(table[first : first + capacity], table[0])
            for rank in range(min(listed[kind], len(objects))):
                _describe_object(objects[rank], out[at + rank * _PER_OBJECT :])
            if capacity > listed[kind]:
                out[crowd_at] = np.sqrt(len(objects)) / 2
                for axis in range(2 if len(objects) else 0):
                    # An empty slot counts as an object at the player.
                    low, high = objects[:, axis].min(), objects[:, axis].max()
                    vacant = len(objects) < capacities.max()
                    out[crowd_at + 1 + axis] = (min(low, 0) if vacant else low) / RANGES[-1]
                    out[crowd_at + 3 + axis] = (max(high, 0) if vacant else high) / RANGES[-1]
                crowd_at += _PER_CROWD
            at, first = at + _PER_OBJECT * listed[kind], first + capacity


@kernel
def _describe_aim(tables: np.ndarray, crowds: np.ndarray, features: np.ndarray) -> None:
    """Fills the last features."""
    for index, table in enumerate(tables):
        for turn, speed in enumerate(_SHOT_SPEEDS):
            best = np.inf
            for slot in table[crowds]:
                miss = slot[1] - table[0, 1] + slot[3] * abs(slot[2] - table[0, 2]) / speed
                if slot[0] and (abs(miss), miss) < (abs(best), best):
                    best = miss
            out = features[index, -(turn + 1) * _PER_SPEED :]
            out[0], out[1], out[2] = (
                2 / (1 + (best / _ALIGNED) ** 4),
                np.tanh(best / RANGES[0]),
                np.tanh(best / RANGES[1]),
            )


@kernel
def _nearest_first(slots: np.ndarray, player: np.ndarray) -> np.ndarray:
    """(present objects, 4) offsets from the player, and motions."""
    objects, distances, count = np.empty((len(slots), 4), np.float32), np.empty(len(slots)), 0
    for slot in slots:
        if slot[0]:
            for column in range(4):
                objects[count, column] = slot[1 + column] - (player[1 + column] if column < 2 else 0)
            distances[count] = abs(objects[count, 0]) + _VERTICAL_WEIGHT * abs(objects[count, 1])
            for column in range(4):
                distances[count] += _TIE_BREAKS[column] * objects[count, column]
            count += 1
    return objects[np.argsort(distances[:count])]


@kernel
def _describe_object(own: np.ndarray, out: np.ndarray) -> None:
    out[0] = 1
    for axis in range(2):
        for step in range(len(RANGES)):
            out[1 + axis * len(RANGES) + step] = np.tanh(own[axis] / RANGES[step])
        out[1 + 2 * len(RANGES) + axis] = np.tanh(own[2 + axis] / _FAST)
    out[_PER_OBJECT - 2] = 1 / (1 + (own[0] / _ALIGNED) ** 2)
    out[_PER_OBJECT - 1] = 1 / (1 + np.hypot(own[0], own[1]) / _CLOSE)
