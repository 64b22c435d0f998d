"""An SB3 features extractor that spells out where things are relative to the player."""

import itertools

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.agents.features.input_lists import relative_inputs
from ocperception.agents.features.layout import RANGES, check_layout
from ocperception.core.schema import SlotSchema

_PERIODS = (16.0, 32.0, 64.0)
_WAVE_REACH = 48.0
"""Pixels, like the periods."""
_SOON = 4.0
"""Steps."""


class RelativeFeatures(BaseFeaturesExtractor):
    """The vector, and each other slot's offset from the first slot, which holds the player. It has no weights.

    It needs the vector as it is: no `VecNormalize` of observations, no stacking.

    Args:
        observation_space: The env's. SB3 passes it.
        schema: The env's `schema`.
        intercepts: Also say, for each axis, how soon an object on a straight course draws level with the player, and
            by how much it would then miss.
        waves: Add sines and cosines of near offsets, for games in which exact distances matter, such as the reach of
            a punch.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ocperception import make_env
        >>> env = make_env("Pong", source="ram")
        >>> keywords = {
        ...     "features_extractor_class": RelativeFeatures,
        ...     "features_extractor_kwargs": {"schema": env.schema, "intercepts": True},
        ... }
        >>> PPO("MlpPolicy", env, policy_kwargs=keywords, device="cpu").policy.features_dim
        43
    """

    readings: torch.Tensor
    scales: torch.Tensor
    frequencies: torch.Tensor

    def __init__(
        self, observation_space: gym.Space, schema: SlotSchema, intercepts: bool = False, waves: bool = False
    ) -> None:
        check_layout(
            "RelativeFeatures", observation_space, schema, ("x", "y", "dx", "dy") if intercepts else ("x", "y")
        )
        names, (player, *others) = schema.feature_names, schema.slot_names
        pairs = list(itertools.product(others, ("xy", "yx")))
        per_pair = len(RANGES) + intercepts * (len(RANGES) + 1) + waves * 2 * len(_PERIODS)
        super().__init__(observation_space, len(names) + len(pairs) * per_pair)
        self._intercepts, self._waves, self._masked = intercepts, waves, "present" in schema.features
        self.inputs = tuple(relative_inputs(schema, intercepts, _PERIODS if waves else ()))

        # One fixed matrix reads all that is needed, since a network this small is bound by its count of operations.
        pixels_per_unit = {"x": schema.frame_size[1] / 2, "y": schema.frame_size[0] / 2}
        readings = torch.zeros(len(names), 5, len(pairs))
        for column, (other, axes) in enumerate(pairs):
            for row, axis in enumerate(axes):
                readings[names.index(f"{other}.{axis}"), row, column] = pixels_per_unit[axis]
                readings[names.index(f"{player}.{axis}"), row, column] = -pixels_per_unit[axis]
                if intercepts:
                    readings[names.index(f"{other}.d{axis}"), 2 + row, column] = schema.motion_unit
            if self._masked:
                readings[[names.index(f"{slot}.present") for slot in (player, other)], 4, column] = 0.5
        self.register_buffer("readings", readings.flatten(1), persistent=False)
        self.register_buffer("scales", torch.kron(torch.eye(len(pairs)), 1 / torch.tensor([RANGES])), persistent=False)
        frequencies = torch.kron(torch.eye(len(pairs)), 2 * torch.pi / torch.tensor([_PERIODS]))
        self.register_buffer("frequencies", frequencies, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        offset, across, speed, speed_across, presence = (observations @ self.readings).tensor_split(5, dim=1)
        if self._masked:
            offset = offset * presence.floor()
        features = [observations, (offset @ self.scales).tanh()]
        if self._intercepts:
            steps = -offset * speed / (speed.square() + 1e-6)
            approaches = steps > 0
            miss = torch.addcmul(across, steps, speed_across) * approaches
            features += [(miss @ self.scales).tanh(), approaches / (1 + steps.abs() / _SOON)]
        if self._waves:
            phases = offset.clamp(-_WAVE_REACH, _WAVE_REACH) @ self.frequencies
            features += [phases.sin(), phases.cos()]
        return torch.cat(features, dim=1)
