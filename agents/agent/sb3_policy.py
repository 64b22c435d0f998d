"""An SB3 policy in two halves: from vectors to named inputs, and from those to a value for each action."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor

from ocperception.agents.features.names import NamedInput, vector_inputs
from ocperception.core.schema import SlotSchema
from ocperception.core.torch_state import torch_defaults

Layer = Callable[[torch.Tensor], torch.Tensor]


def acting_part(policy: BasePolicy) -> torch.nn.Module:
    """The policy without its target network."""
    return getattr(policy, "q_net", None) or getattr(policy, "quantile_net", policy)


def has_values(policy: object) -> bool:
    """Whether `SplitPolicy` can take it."""
    is_q_learner = hasattr(policy, "q_net") or hasattr(policy, "quantile_net")
    return isinstance(policy, ActorCriticPolicy) or (isinstance(policy, BasePolicy) and is_q_learner)


class SplitPolicy:
    """Has `Agent`'s `inputs`, `encode`, `score` and `measure`."""

    def __init__(self, policy: Any, schema: SlotSchema) -> None:
        self._policy = policy
        extractor: Any = getattr(policy, "pi_features_extractor", None) or acting_part(policy).features_extractor
        named = getattr(extractor, "inputs", None)
        self.inputs: tuple[NamedInput, ...] = named or vector_inputs(schema)
        self.measure = "probabilities" if isinstance(policy, ActorCriticPolicy) else "Q-values"
        # If the extractor's outputs have no names, its inputs still do.
        is_named = named is not None or isinstance(extractor, FlattenExtractor)
        self._encoders: list[Layer] = [extractor] if is_named else []
        self._scorers: list[Layer] = [] if is_named else [extractor]

    def encode(self, vectors: np.ndarray) -> np.ndarray:
        return self._run(self._encoders, vectors)

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return self._run([*self._scorers, self._head], inputs)

    def _head(self, rows: torch.Tensor) -> torch.Tensor:
        policy = self._policy
        if hasattr(policy, "lstm_actor"):
            raise ValueError("A recurrent agent acts on its memory, which has no names. Use another algorithm.")
        if hasattr(policy, "q_net"):
            return policy.q_net.q_net(rows)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net.quantile_net(rows).view(len(rows), policy.n_quantiles, -1).mean(1)
        return policy.action_net(policy.mlp_extractor.forward_actor(rows)).softmax(1)

    @torch_defaults()
    @torch.no_grad()
    def _run(self, layers: Sequence[Layer], rows: np.ndarray) -> np.ndarray:
        tensor = torch.from_numpy(np.array(rows, np.float32)).to(self._policy.device)
        for layer in layers:
            tensor = layer(tensor)
        return tensor.cpu().numpy()
