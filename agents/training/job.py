"""What `train_agent` asks of an algorithm's trainer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.concepts.rewards import ObjectReward
from ocperception.runs.run_folder import RunFolder

Curve = list[tuple[int, float]]
"""The step at which each training episode ended, and the game's score in it."""


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """The arguments of `train_agent`, checked."""

    algorithm: str
    env: EnvDescription
    action_names: tuple[str, ...]
    start: Agent | None
    """The agent to refine."""
    without: list[str]
    reward: ObjectReward | None
    steps: int | None
    envs: int | None
    hyperparameters: Mapping[str, Any]
    seed: int
    device: str
    threads: int
    checkpoint_every: int
    progress: bool
    record: Path
    """Of the unfinished run, if there is one."""


class Trained(NamedTuple):
    agent: Agent
    curve: Curve
    cpu_seconds: float


class Trainer(Protocol):
    """Making one refuses a job that it cannot do, before anything is written."""

    recipe: dict[str, Any]
    """All its settings as JSON values, which are recorded, and which a resumed run must repeat."""

    def __init__(self, job: TrainingJob) -> None: ...

    @staticmethod
    def check_hyperparameters(algorithm: str, values: Mapping[str, Any]) -> object:
        """Refuse those that no job could have."""

    def train(self, run: RunFolder) -> Trained:
        """Go on from the run's checkpoint, if it has one."""


def recent_return(curve: Curve) -> float | None:
    """The mean of the last 20 episodes."""
    return float(np.mean([score for _, score in curve[-20:]])) if curve else None
