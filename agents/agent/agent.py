"""What every trained agent offers, whether it is an SB3 policy or a GNN student."""

import os
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from ocperception.core.schema import SlotSchema

FORMAT_VERSION = 1
"""Of `agent.json`."""
AnyEnv = gym.Env | gym.vector.VectorEnv | VecEnv


class Agent(Protocol):
    """A trained player, as `load_agent` and `train_agent` return it."""

    @property
    def game(self) -> str:
        """The ALE game or the task that it plays."""

    @property
    def provenance(self) -> dict[str, Any]:
        """How it was trained: the command, the seed and the recipe, among others."""

    @property
    def schema(self) -> SlotSchema:
        """The layout of the vectors that it takes. A student that takes frames has none."""

    @property
    def frame_skip(self) -> int:
        """The emulator frames a step with which it was trained."""

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """Choose actions, as an SB3 model does.

        Args:
            observation: One observation, or a batch.
            state: A recurrent agent's memory, from its last call.
            episode_start: For each observation, whether a recurrent agent should forget.
            deterministic: Take the likeliest action instead of sampling. Q-learners and students always do.

        Returns:
            The action or actions, and the next `state`.
        """

    def check_env(self, env: AnyEnv) -> None:
        """Check that the agent can play in an env.

        Args:
            env: A single env, or a vector env of Gymnasium or SB3.

        Raises:
            ValueError: It has other observations or actions. The message names each difference.
        """

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `agent.json` and one safetensors file, for `load_agent`.

        Args:
            folder: It is made if it is missing.
            overwrite: Replace an agent that is already there.
        """


def env_attribute(env: Any, name: str) -> Any:
    """From whichever wrapper has it, around a vector env or inside one."""
    if isinstance(env, gym.Env):
        return env.get_wrapper_attr(name)
    if hasattr(env, name):
        return getattr(env, name)
    return env_attribute(env.env, name) if isinstance(env, gym.vector.VectorWrapper) else env.get_attr(name)[0]
