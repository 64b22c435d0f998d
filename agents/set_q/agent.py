"""The agent that `learn` and `agent train --algorithm set-q` make."""

from dataclasses import dataclass
from typing import Any, Self

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.features.names import NamedInput, pooled_inputs
from ocperception.agents.set_q.encoder import ENCODING, SetEncoder
from ocperception.agents.set_q.network import SetNetwork
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.formats.upgrades.bundle import schema_facts

SET_Q = "set-q"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SetQAgent(Agent):
    """A Q-network over the set of objects. It runs on the CPU."""

    network: SetNetwork
    encoder: SetEncoder
    action_names: tuple[str, ...]

    @classmethod
    def of(cls, q_lambda: QLambda, **fields: Any) -> Self:
        """With its averaged network. `fields` are `Agent`'s."""
        actions = len(q_lambda.action_names)
        return cls(
            algorithm=SET_Q,
            action_space=gym.spaces.Discrete(actions),
            actions_used=np.arange(actions),
            without=q_lambda.encoder.without,
            network=q_lambda.averaged,
            encoder=q_lambda.encoder,
            action_names=q_lambda.action_names,
            **fields,
        )

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        """The vector's entries. The network derives the rest for whichever objects are nearest."""
        return pooled_inputs(self.schema)

    def encode(self, batch: np.ndarray) -> np.ndarray:
        return self.encoder.visible(batch)

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return self.network(self.encoder.inputs(self.encoder.summarize(inputs)))

    def _identity(self) -> Any:
        relative, *others = self.encoder.encoding.values()
        added = others if any(others) else []  # An agent from before these settings keeps its fingerprint.
        return schema_facts(self.schema), relative, self.action_names, *sorted(self.without), *added

    def _settings(self) -> dict[str, Any]:
        return {**self.encoder.encoding, "action_names": self.action_names}

    def _weights(self) -> dict[str, np.ndarray]:
        """In half the space, if that loses nothing."""
        is_rounded = (self.network.flat.astype(np.float16) == self.network.flat).all()
        return {name: own.astype(np.float16) if is_rounded else own for name, own in self.network.weights.items()}

    @classmethod
    def restore(cls, manifest: dict[str, Any], weights: dict[str, np.ndarray], device: str, **fields: Any) -> Self:
        encoding = {name: bool(manifest[name]) for name in ENCODING}
        encoder = SetEncoder(fields["trained_for"].schema, fields["without"], **encoding)
        names = tuple(manifest["action_names"])
        network = SetNetwork(encoder.input_sizes, names)
        network.take(weights)
        return cls(network=network, encoder=encoder, action_names=names, **fields)
