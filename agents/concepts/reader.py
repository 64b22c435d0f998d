"""An agent in two halves: from vectors to named inputs, and from those to a value for each action."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor

from ocperception.agents.agent.loading import load_agent
from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.features.names import NamedInput, pooled_inputs, vector_inputs
from ocperception.agents.rules.agent import RuleAgent
from ocperception.agents.sb3.networks import acting_part
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema
from ocperception.core.torch_state import torch_defaults

AnyAgent = Policy | str | os.PathLike[str]
Stage = Callable[[np.ndarray], np.ndarray]
_MOST_ACTIONS = 18
"""ALE's, for a player that does not say how many it has."""


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The two halves, each for a batch."""

    schema: SlotSchema
    inputs: tuple[NamedInput, ...]
    encode: Stage
    """From vectors, folded by the mirror, to `inputs`."""
    score: Stage
    """From `inputs` to the values of `actions_used`."""
    measure: str
    """What the values are, in words."""
    actions_used: np.ndarray | None
    mirror: Mirror | None

    def with_actions(self, count: int) -> "Reader":
        """For a player that does not say how many actions it has."""
        return replace(self, score=lambda inputs: self.score(inputs)[:, :count])

    def read(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs for each vector, and whether the mirror turned it."""
        turned = np.zeros(len(vectors), bool)
        if self.mirror is not None:
            vectors, turned = self.mirror.fold(vectors, self.schema)
        return self.encode(vectors), turned

    def values(self, inputs: np.ndarray, turned: np.ndarray) -> np.ndarray:
        """By the game's actions, up to the last one that the agent uses. Those that it never uses are NaN."""
        own = self.score(inputs).astype(float)
        used = np.arange(own.shape[1]) if self.actions_used is None else self.actions_used
        values = np.full((len(own), used.max() + 1 if self.mirror is None else len(self.mirror.actions)), np.nan)
        values[:, used] = own
        if self.mirror is not None:
            values[turned] = values[turned][:, self.mirror.actions]
        return values


def open_agent(agent: AnyAgent) -> Any:
    """The agent itself, given a name or a folder."""
    if isinstance(agent, str | os.PathLike):
        return load_agent(agent)
    if not hasattr(agent, "predict"):
        raise TypeError(f"Expected an agent's name or folder, or anything with SB3's predict; got {agent!r}")
    return agent


def schema_of(agent: Any, schema: SlotSchema | None) -> SlotSchema:
    """The agent's own schema, or for an SB3 model the given one."""
    own = getattr(agent, "schema", None if hasattr(agent, "provenance") else schema)
    if own is None:
        raise ValueError(
            "Concepts need an agent over object vectors, and its schema. For an SB3 model, pass schema=env.schema."
        )
    space = getattr(agent, "observation_space", None)
    if space is not None and space.shape != (len(own.feature_names),):
        raise ValueError(
            f"The model takes observations of shape {space.shape}, not the schema's {len(own.feature_names)} entries. "
            "Concepts need the plain vector."
        )
    return own


def reader_of(agent: Any, schema: SlotSchema | None = None) -> Reader:
    """Of a saved agent, an SB3 model, or anything else with `predict`, whose choice then counts 1 and the rest 0."""
    schema, policy = schema_of(agent, schema), getattr(agent, "policy", None)
    if hasattr(policy, "lstm_actor"):
        raise ValueError("A recurrent agent acts on its memory, which has no names. Use another algorithm.")
    encode: Stage
    score: Stage
    if isinstance(agent, RuleAgent):
        inputs, encode, measure = agent.inputs, agent.read, "the teacher's mean advantages under this rule"
        score = agent.tree.values_of
    elif isinstance(policy, BasePolicy) and (head := _head(policy)):
        layers, measure = head
        extractor = _extractor(policy)
        named = getattr(extractor, "inputs", None)
        if named is None and not isinstance(
            extractor, FlattenExtractor
        ):  # Its outputs have no names, but its inputs do.
            extractor, layers = torch.nn.Identity(), [extractor, *layers]
        inputs, encode, score = named or vector_inputs(schema), _stage([extractor], policy), _stage(layers, policy)
    elif isinstance(agent, SetQAgent):
        inputs, encode, score, measure = pooled_inputs(schema), agent.reader.visible, agent.action_values, "Q-values"
    else:
        inputs, encode, measure = vector_inputs(schema), np.asarray, "1 for the chosen action"
        score = functools.partial(_choices, agent)
    return Reader(
        schema=schema,
        inputs=inputs,
        encode=encode,
        score=score,
        measure=measure,
        actions_used=getattr(agent, "actions_used", None),
        mirror=getattr(agent, "mirror", None),
    )


def named_inputs(agent: Any, schema: SlotSchema | None = None) -> tuple[NamedInput, ...]:
    """What the agent reads. Unlike `reader_of`, it takes a recurrent agent too."""
    if isinstance(agent, RuleAgent):
        return agent.inputs
    if isinstance(agent, SetQAgent):
        return pooled_inputs(agent.schema)
    schema, policy = schema_of(agent, schema), getattr(agent, "policy", None)
    return (isinstance(policy, BasePolicy) and getattr(_extractor(policy), "inputs", None)) or vector_inputs(schema)


def input_names(agent: AnyAgent, *, schema: SlotSchema | None = None) -> tuple[str, ...]:
    """One name for each number that an agent's network or rules read, in their order.

    A name is a concept, such as `Ball.offset_y`, and after a colon the form in which this input gives it, such as
    `tanh4` for tanh(pixels / 4). For a `set-q` agent, the names are those of the vector's entries, with the slot as
    the form. Its network derives the rest for whichever objects are nearest.

    Args:
        agent: An agent, its name or folder, or an SB3 model.
        schema: For an SB3 model, its env's `schema`.

    Example:
        >>> names = input_names("Pong")
        >>> len(names), names[7], names[18]
        (43, 'Ball.y', 'Ball.offset_y:tanh4')
    """
    return tuple(own.name for own in named_inputs(open_agent(agent), schema))


def _extractor(policy: BasePolicy) -> Any:
    return getattr(policy, "pi_features_extractor", None) or acting_part(policy).features_extractor


def _head(policy: Any) -> tuple[list[Callable[[torch.Tensor], torch.Tensor]], str] | None:
    """What follows the features extractor."""
    if hasattr(policy, "q_net"):
        return [policy.q_net.q_net], "Q-values"
    if hasattr(policy, "quantile_net"):
        quantiles = policy.n_quantiles
        return [policy.quantile_net.quantile_net, lambda rows: rows.view(len(rows), quantiles, -1).mean(1)], "Q-values"
    if isinstance(policy, ActorCriticPolicy):
        return [policy.mlp_extractor.forward_actor, policy.action_net, lambda rows: rows.softmax(1)], "probabilities"
    return None


def _stage(layers: list[Any], policy: BasePolicy) -> Stage:
    @torch_defaults()
    @torch.no_grad()
    def run(rows: np.ndarray) -> np.ndarray:
        tensor = torch.from_numpy(np.array(rows, np.float32)).to(policy.device)
        for layer in layers:
            tensor = layer(tensor)
        return tensor.cpu().numpy()

    return run


def _choices(agent: Any, vectors: np.ndarray) -> np.ndarray:
    actions = getattr(getattr(agent, "action_space", None), "n", _MOST_ACTIONS)
    return np.eye(actions)[agent.predict(vectors, deterministic=True)[0]]
