"""Anything that plays, as a function that says how good each action is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from ocperception.agents.agent.sb3_policy import acting_part, has_values
from ocperception.agents.refactor.cnn import PooledCNN
from ocperception.agents.refactor.reinforcement import FEATURES, reinforce
from ocperception.evaluation.rollout.driver import Step
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint

Teacher = Callable[[Step], np.ndarray]
"""Gives one number an action."""


def scripted_teacher(step: Step) -> np.ndarray:
    """The `Teacher` of an env that has a script."""
    return step.env.unwrapped.scripted_values()  # type: ignore[attr-defined]


def as_teacher(player: Any) -> Teacher:
    """Q-learners give their values, and SB3's policy gradients their log-probabilities.

    Args:
        player: An SB3 model, a saved agent, or a function of the observation, which may return such numbers or an
            action. An action, like that of any other `predict`, counts 1 and the others 0.
    """
    if not callable(player) and not hasattr(player, "predict"):
        raise TypeError(f"A teacher must be an SB3 agent or a function of the observation; got {player!r}")
    policy, memories = getattr(player, "policy", None), WeakKeyDictionary[gym.Env, Any]()

    @torch.no_grad()
    def teach(step: Step) -> np.ndarray:
        space, observation = step.env.action_space, step.observation
        actions = int(space.n)  # type: ignore[attr-defined]
        if getattr(player, "measure", None) == "Q-values":
            answer = player.action_values(observation)
        elif hasattr(player, "learn") and has_values(policy) and not hasattr(policy, "lstm_actor"):
            answer = _sb3_values(policy, observation, actions)
        elif hasattr(player, "predict"):
            memory = memories.get(step.env) if step.number else None
            answer, memories[step.env] = player.predict(observation, state=memory, deterministic=True)
        else:
            answer = player(observation)
        if np.shape(answer) == (actions,) and np.isfinite(answer).all():
            return np.asarray(answer, np.float32)
        if np.shape(answer) or not space.contains(answer):
            raise ValueError(f"The teacher must give an action or {actions} finite values; it gave {answer!r}")
        return np.eye(actions, dtype=np.float32)[answer]

    return teach


def _sb3_values(policy: Any, observation: np.ndarray, actions: int) -> np.ndarray:
    batch, _ = policy.obs_to_tensor(observation)
    is_stochastic = hasattr(policy, "get_distribution")
    outputs = policy.get_distribution(batch).distribution.logits if is_stochastic else acting_part(policy)(batch)
    return outputs.reshape(-1, actions).mean(0).cpu().numpy()  # QR-DQN has an axis of quantiles.


def learn_teacher(
    make_env: Callable[[], gym.Env], steps: int, seed: int, checkpoint: Path, progress: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """Train a CNN by DQN on frames, unless `checkpoint` holds it. It gives a frame's value of each action."""
    if not checkpoint.exists():
        trained = reinforce("dqn", make_env, PooledCNN, steps=steps, seed=seed, title="Teacher", progress=progress)
        save_checkpoint(checkpoint, trained.state_dict())
    weights = load_checkpoint(checkpoint)
    head = nn.Sequential(nn.Linear(FEATURES, len(weights["2.0.bias"])))
    network = nn.Sequential(PooledCNN(FEATURES), nn.ReLU(), head)
    network.load_state_dict(weights)
    return torch.no_grad()(lambda frame: network(torch.from_numpy(frame[None]))[0].numpy())
