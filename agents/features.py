"""An SB3 features extractor that spells out where things are relative to the player."""

import itertools

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.core.schema import SlotSchema

_RANGES = (4.0, 16.0, 64.0)
"""Pixels. A saturating offset at each range lets a small network tell single pixels apart up close."""


class RelativeFeatures(BaseFeaturesExtractor):
    """The vector, and each other slot's offset from the first slot, which holds the player. It has no weights.

    Use it as `policy_kwargs={"features_extractor_class": RelativeFeatures, "features_extractor_kwargs":
    {"schema": env.schema}}`.
    """

    offsets: torch.Tensor
    both_present: torch.Tensor

    def __init__(self, observation_space: gym.Space, schema: SlotSchema) -> None:
        if not {"x", "y"} <= set(schema.features):
            raise ValueError(f"RelativeFeatures needs the features x and y; got {schema.features}")
        if observation_space.shape != (len(schema.feature_names),):
            raise ValueError(
                f"The schema has {len(schema.feature_names)} entries, but observations have shape "
                f"{observation_space.shape}. Pass the env's own schema."
            )
        names, (player, *others) = schema.feature_names, schema.slot_names
        height, width = schema.frame_size
        outputs = list(itertools.product(others, (("x", width / 2), ("y", height / 2)), _RANGES))
        super().__init__(observation_space, len(names) + len(outputs))
        self._masked = "present" in schema.features
        # As two fixed matrices, the features cost a few operations: small networks are bound by their number.
        offsets, both_present = torch.zeros(2, len(names), len(outputs))
        for column, (other, (axis, pixels_per_unit), reach) in enumerate(outputs):
            for slot, sign in ((other, 1), (player, -1)):
                offsets[names.index(f"{slot}.{axis}"), column] = sign * pixels_per_unit / reach
                if self._masked:
                    both_present[names.index(f"{slot}.present"), column] = 0.5
        self.register_buffer("offsets", offsets, persistent=False)
        self.register_buffer("both_present", both_present, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        offsets = observations @ self.offsets
        if self._masked:
            offsets = offsets * (observations @ self.both_present).floor()
        return torch.cat([observations, offsets.tanh()], dim=1)
