"""Somebody else's model as an `Agent`, so that nothing else needs to tell the two apart."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.agent.sb3_policy import SplitPolicy, has_values
from ocperception.agents.features.names import NamedInput
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema

AnyAgent = Policy | str | os.PathLike[str]
"""An agent, its name or folder, or anything with SB3's `predict`."""
_ALE_ACTIONS = 18


def open_agent(agent: AnyAgent) -> Any:
    """The agent itself, given a name or a folder."""
    if isinstance(agent, str | os.PathLike):
        return load_agent(agent)
    if not hasattr(agent, "predict"):
        raise TypeError(f"Expected an agent's name or folder, or anything with SB3's predict; got {agent!r}")
    return agent


def as_agent(agent: AnyAgent, schema: SlotSchema | None = None, actions: int = _ALE_ACTIONS) -> Agent:
    """An agent over object vectors. `schema` and `actions` are for a model that does not know its own."""
    model = open_agent(agent)
    own = getattr(model, "schema", None if isinstance(model, Agent) else schema)
    if own is None:
        raise ValueError(
            "This needs an agent over object vectors, and its schema. For an SB3 model, pass schema=env.schema."
        )
    if isinstance(model, Agent):
        return model
    space = getattr(model, "observation_space", None)
    if space is not None and space.shape != (len(own.feature_names),):
        raise ValueError(
            f"The model takes observations of shape {space.shape}, not the schema's {len(own.feature_names)} entries. "
            "This needs the plain vector."
        )
    count = getattr(getattr(model, "action_space", None), "n", actions)
    return ForeignAgent(
        algorithm=type(model).__name__,
        trained_for=EnvDescription(game="", schema=own),
        provenance={},
        action_space=gym.spaces.Discrete(count),
        actions_used=np.arange(count),
        model=model,
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ForeignAgent(Agent):
    """It knows no game. Unless its policy is one of SB3's, the action that it chooses counts 1 and the others 0."""

    model: Any

    @cached_property
    def _split(self) -> SplitPolicy | None:
        policy = getattr(self.model, "policy", None)
        return SplitPolicy(policy, self.schema) if has_values(policy) else None

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        return self._split.inputs if self._split else super().inputs

    @property
    def measure(self) -> str:
        return self._split.measure if self._split else "1 for the chosen action"

    def encode(self, batch: np.ndarray) -> np.ndarray:
        return self._split.encode(batch) if self._split else batch

    def score(self, inputs: np.ndarray) -> np.ndarray:
        if self._split:
            return self._split.score(inputs)
        return np.eye(int(self.action_space.n))[self.model.predict(inputs, deterministic=True)[0]]

    def _choose(self, batch: np.ndarray, state: Any, episode_start: Any, sample: bool) -> tuple[np.ndarray, Any]:
        return self.model.predict(batch, state, episode_start, deterministic=not sample)

    def _not_ours(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(f"A {self.algorithm} model does not know its game. Pass the env that it plays in.")

    make_env = _settings = _weights = restore = _not_ours  # type: ignore[assignment]
