"""The final score of a run."""

import os
import warnings
from contextlib import closing, nullcontext
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import trange

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.loading import load_agent
from ocperception.core.checks import check_int
from ocperception.core.warning import PerceptionWarning
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS, summarize
from ocperception.perception.health.signal import LOW

EPSILON = 0.01
"""Without sticky actions, a greedy agent that forgets to serve would wait for ever."""


def score_agent(env: gym.Env, agent: Agent, episodes: int, progress: bool) -> dict[str, Any]:
    """Whole episodes on seeds that training never uses, and the mean health of perception in them."""
    healths = []

    def note_health(step: Step) -> None:
        if step.number:
            healths.append(step.info.get("objects_health", 1.0))

    seeds = trange(HELD_OUT_SEED, HELD_OUT_SEED + episodes, desc="Scoring", unit="episode", disable=not progress)
    with without_health_warnings():
        played = rollout(env, agent, seeds, max_steps=MAX_STEPS, record=note_health)
    if (health := round(float(np.mean(healths)), 3)) < LOW:
        warnings.warn(
            f"Perception's mean health was {health:.2f} while the {agent.game} agent was scored, so it played from "
            "vectors that may be wrong. With learn, refits show the detector more of the game.",
            PerceptionWarning,
            stacklevel=3,
        )
    return summarize(played) | {"health": health}


def without_health_warnings() -> warnings.catch_warnings:
    """Better play shows what the detector has not seen, and a run cannot act on that. Its score warns once."""
    return warnings.catch_warnings(action="ignore", category=PerceptionWarning)


def evaluate_learned(
    folder: str | os.PathLike[str], env: gym.Env | None = None, *, episodes: int = 10, progress: bool = True
) -> dict[str, Any]:
    """Score a result of `learn` as that does: on held-out seeds, with 1% random actions.

    Args:
        folder: The run's. Any other agent is scored as its `predict` plays.
        env: One that gives the agent's vectors; `agent.make_env()` by default.
        episodes: Papers play 100.
        progress: Show a progress bar.

    Returns:
        The `mean`, `std`, `ci95` and `returns`, the episodes that were `cut_short`, and perception's mean `health`.

    Example:
        >>> evaluate_learned("my-breakout", episodes=100)["mean"]  # doctest: +SKIP
    """
    check_int("episodes", episodes, 1, 10**4)
    agent = load_agent(folder, env=env)
    with closing(agent.make_env()) if env is None else nullcontext(env) as own:
        return score_agent(own, agent, episodes, progress)
