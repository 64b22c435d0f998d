"""Anything that plays, as a function that says how good each action is."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import gymnasium as gym
import numpy as np
import torch

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.sb3_policy import acting_part

Teacher = Callable[[np.ndarray, gym.Env, bool], np.ndarray]
"""From an observation, its env and whether it starts an episode, to one number an action."""


def scripted_teacher(observation: np.ndarray, env: gym.Env, first: bool) -> np.ndarray:
    """The `Teacher` of an env that has a script."""
    return env.unwrapped.scripted_values()  # type: ignore[attr-defined]


def as_teacher(player: Any) -> Teacher:
    """Q-learners give their values, and policy gradients their log-probabilities.

    Args:
        player: An SB3 model, a saved agent, or a function of the observation, which may return such numbers or an
            action. An action, like that of any other `predict`, counts 1 and the others 0.
    """
    policy = getattr(player, "policy", None)
    if not callable(player) and not hasattr(player, "predict"):
        raise TypeError(f"A teacher must be an SB3 agent or a function of the observation; got {player!r}")

    memories = WeakKeyDictionary[gym.Env, Any]()

    @torch.no_grad()
    def teach(observation: np.ndarray, env: gym.Env, first: bool) -> np.ndarray:
        actions = int(env.action_space.n)  # type: ignore[attr-defined]
        if isinstance(player, Agent) and player.measure == "Q-values":
            return player.action_values(observation)
        if not hasattr(player, "predict"):
            answer = player(observation)
        elif isinstance(player, Agent) or policy is None or hasattr(policy, "lstm_actor"):
            memory = None if first else memories.get(env)
            answer, memories[env] = player.predict(observation, state=memory, deterministic=True)
        elif hasattr(policy, "get_distribution"):
            answer = policy.get_distribution(policy.obs_to_tensor(observation)[0]).distribution.logits[0].cpu().numpy()
        else:  # QR-DQN has an axis of quantiles.
            answer = (
                acting_part(policy)(policy.obs_to_tensor(observation)[0]).reshape(-1, actions).mean(0).cpu().numpy()
            )
        if np.shape(answer) == (actions,) and np.isfinite(answer).all():
            return np.asarray(answer, np.float32)
        if np.shape(answer) or not env.action_space.contains(answer):
            raise ValueError(f"The teacher must give an action or {actions} finite values; it gave {answer!r}")
        return np.eye(actions, dtype=np.float32)[answer]

    return teach
