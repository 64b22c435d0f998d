"""An SB3 features extractor that keeps chosen classes and concepts from the network."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ocperception.agents.features.names import removed_entries, removed_inputs
from ocperception.agents.features.relative import RelativeFeatures
from ocperception.agents.features.sets import SetFeatures


class PrunedFeatures(BaseFeaturesExtractor):
    """Another extractor's features, with zeros for those left out. The width stays, so trained weights still fit.

    Args:
        kind: The other extractor's class.
        options: Its keywords, with the schema.
    """

    kept_entries: torch.Tensor
    kept_inputs: torch.Tensor

    def __init__(
        self,
        observation_space: gym.Space,
        kind: type[RelativeFeatures] | type[SetFeatures],
        options: dict[str, Any],
        without: Sequence[str],
    ) -> None:
        whole, schema = kind(observation_space, **options), options["schema"]
        super().__init__(observation_space, whole.features_dim)
        self.whole, self.inputs = whole, whole.inputs
        removed = removed_inputs(schema, self.inputs, without)
        if removed.all():
            raise ValueError(f"Without {', '.join(without)}, the agent would see nothing. Leave out less.")
        self.register_buffer("kept_inputs", torch.from_numpy(~removed).float(), persistent=False)
        # Entries go first, or they would still show in what mixes many objects, such as the order by nearness.
        entries = removed_entries(schema, without)
        self.register_buffer("kept_entries", torch.from_numpy(~entries).float(), persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.whole.forward(observations * self.kept_entries) * self.kept_inputs
