"""An SB3 features extractor that spells out where things are relative to the player."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.agents.features.egocentric import (
    MOTION,
    PRESENT,
    RANGES,
    EgocentricView,
    check_layout,
    intercept,
    offsets,
)
from ocperception.agents.features.input_lists import relative_inputs
from ocperception.agents.features.names import vector_inputs
from ocperception.core.schema import SlotSchema

_PERIODS = (16.0, 32.0, 64.0)
_WAVE_REACH = 48.0
"""Pixels, like the periods."""
_SOON = 4.0
"""Steps."""


class RelativeFeatures(BaseFeaturesExtractor):
    """The vector, and each other slot's offset from the player. It has no weights.

    It needs the vector as it is: no `VecNormalize` of observations.

    Args:
        observation_space: The env's. SB3 passes it.
        schema: The env's `schema`.
        intercepts: Also say, for each axis, how soon an object on a straight course draws level with the player, and
            by how much it would then miss.
        waves: Add sines and cosines of near offsets, for games in which exact distances matter, such as the reach of
            a punch.
        by_role: If False, or if no class has the player's role, the first slot is taken for the player.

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
        self,
        observation_space: gym.Space,
        schema: SlotSchema,
        intercepts: bool = False,
        waves: bool = False,
        by_role: bool = True,
    ) -> None:
        check_layout(
            "RelativeFeatures", observation_space, schema, ("x", "y", "dx", "dy") if intercepts else ("x", "y")
        )
        view = EgocentricView(schema, by_role, centred=True)
        self.inputs = (*vector_inputs(schema), *relative_inputs(view.slot_names, intercepts, _PERIODS if waves else ()))
        super().__init__(observation_space, len(self.inputs))
        self._intercepts, self._waves, self._masked = intercepts, waves, "present" in schema.features

        # A centred view is linear, so one matrix does its work. A network this small is bound by its operations.
        table = view.table(np.eye(len(schema.feature_names)))
        offset, speed = offsets(table)[:, 1:], table[:, 1:, MOTION]
        both_present = (table[:, 1:, [PRESENT] * 2] + table[:, :1, [PRESENT]]) / 2
        readings = np.stack([offset, offset[..., ::-1], speed, speed[..., ::-1], both_present], axis=1)
        pairs = torch.eye(2 * offset.shape[1])
        self.register_buffer("readings", torch.from_numpy(readings).flatten(1), persistent=False)
        self.register_buffer("scales", torch.kron(pairs, 1 / torch.tensor([RANGES])), persistent=False)
        frequencies = torch.kron(pairs, 2 * torch.pi / torch.tensor([_PERIODS]))
        self.register_buffer("frequencies", frequencies, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        offset, across, speed, speed_across, presence = (observations @ self.readings).tensor_split(5, dim=1)
        if self._masked:
            offset = offset * presence.floor()
        features = [observations, (offset @ self.scales).tanh()]
        if self._intercepts:
            approaches, steps, miss = intercept(offset, speed, across, speed_across)
            features += [((miss * approaches) @ self.scales).tanh(), approaches / (1 + steps / _SOON)]
        if self._waves:
            phases = offset.clamp(-_WAVE_REACH, _WAVE_REACH) @ self.frequencies
            features += [phases.sin(), phases.cos()]
        return torch.cat(features, dim=1)
