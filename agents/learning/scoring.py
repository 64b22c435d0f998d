"""The final score of a run."""

import os
import warnings
from contextlib import closing, nullcontext
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from tqdm import trange

from ocperception.agents.agent.loading import load_agent
from ocperception.agents.learning.protocol import Playground, make_protocol_env
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.core.checks import check_int
from ocperception.core.policy import Policy
from ocperception.core.warning import PerceptionWarning
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS, play_episode, summarize

EPSILON = 0.01
"""Without sticky actions, a greedy agent that forgets to serve would wait for ever."""


class _HealthLog(gym.Wrapper):
    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.healths: list[float] = []

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        self.healths.append(outcome[4]["objects_health"])
        return outcome


def score_agent(env: gym.Env, agent: Policy, episodes: int, progress: bool) -> dict[str, Any]:
    """Whole episodes on seeds that training never uses, and the mean health of perception in them."""
    log = _HealthLog(env)
    seeds = trange(HELD_OUT_SEED, HELD_OUT_SEED + episodes, desc="Scoring", unit="episode", disable=not progress)
    played = [play_episode(log, agent, seed, MAX_STEPS, EPSILON) for seed in seeds]
    return summarize(played) | {"health": round(float(np.mean(log.healths)), 3)}


def without_health_warnings() -> warnings.catch_warnings:
    """Better play shows what the detector has not seen, and a run cannot act on a warning. Its score has the health."""
    return warnings.catch_warnings(action="ignore", category=PerceptionWarning)


def protocol_env_of(agent: SetQAgent, bundle: str | os.PathLike[str] | None = None) -> MOCObjectWrapper:
    """The ALE game as `learn` played it."""
    if not is_ale_game(agent.game):
        raise ValueError(
            f"This agent learned in {agent.game}, which is no ALE game. In Python, wrap that env in MOCObjectWrapper "
            "with the agent's folder as its bundle, and pass it as env."
        )
    steps = Playground(make_protocol_env(agent.game), is_protocol=True).steps
    return MOCObjectWrapper(steps, bundle or agent.provenance["bundle"], device="cpu")


def evaluate_learned(
    folder: str | os.PathLike[str], env: gym.Env | None = None, *, episodes: int = 10, progress: bool = True
) -> dict[str, Any]:
    """Score a result of `learn` as that does: on held-out seeds, with 1% random actions.

    Args:
        folder: The run's.
        env: One that gives the agent's vectors. By default it is its ALE game, under the benchmark's protocol.
        episodes: Papers play 100.
        progress: Show a progress bar.

    Returns:
        The `mean`, `std`, `ci95` and `returns`, the episodes that were `cut_short`, and perception's mean `health`.

    Example:
        >>> evaluate_learned("my-breakout", episodes=100)["mean"]  # doctest: +SKIP
    """
    check_int("episodes", episodes, 1, 10**4)
    agent = load_agent(folder)
    if not isinstance(agent, SetQAgent) or not agent.learned_its_objects:
        raise ValueError(f"{folder} is no result of learn. Score other agents with evaluate_transfer.")
    with closing(protocol_env_of(agent)) if env is None else nullcontext(env) as own, without_health_warnings():
        agent.check_env(own)
        return score_agent(own, agent, episodes, progress)
