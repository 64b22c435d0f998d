"""An SB3 features extractor that spells out where things are relative to the player."""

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

    pixels_per_unit: torch.Tensor

    def __init__(self, observation_space: gym.Space, schema: SlotSchema) -> None:
        if not {"x", "y"} <= set(schema.features):
            raise ValueError(f"RelativeFeatures needs the features x and y; got {schema.features}")
        if observation_space.shape != (len(schema.feature_names),):
            raise ValueError(
                f"The schema has {len(schema.feature_names)} entries, but observations have shape "
                f"{observation_space.shape}. Pass the env's own schema."
            )
        self._slots = len(schema.slot_names)
        super().__init__(observation_space, len(schema.feature_names) + (self._slots - 1) * 2 * len(_RANGES))
        self._position = [schema.features.index("x"), schema.features.index("y")]
        self._present = schema.features.index("present") if "present" in schema.features else None
        height, width = schema.frame_size
        scales = torch.tensor([width / 2, height / 2])[:, None] / torch.tensor(_RANGES)
        self.register_buffer("pixels_per_unit", scales, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        slots = observations.view(len(observations), self._slots, -1)
        positions = slots[:, :, self._position]
        offsets = positions[:, 1:] - positions[:, :1]
        if self._present is not None:
            present = slots[:, :, self._present, None]
            offsets = offsets * present[:, 1:] * present[:, :1]
        return torch.cat([observations, torch.tanh(offsets[..., None] * self.pixels_per_unit).flatten(1)], dim=1)
