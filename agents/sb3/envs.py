"""The env in which an SB3 model trains."""

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor

from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.mirror import Mirror, MirroredEnv
from ocperception.agents.concepts.rewards import ObjectReward, ObjectRewardWrapper
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3.rewards import TrainingRewards


def make_training_env(
    game: EnvDescription,
    recipe: AgentRecipe,
    actions_used: np.ndarray,
    mirror: Mirror | None,
    reward: ObjectReward | None = None,
) -> gym.Env:
    """The env with the recipe's noise and rewards, in which action `i` is the game's `actions_used[i]`."""
    noise = {"position_noise": recipe.position_noise, "dropout": recipe.dropout, "occlusion": recipe.occlusion}
    plain = game.make(**noise) if game.source == "ram" else game.make()
    env: gym.Env = Monitor(plain)
    if mirror is not None:
        env = MirroredEnv(env, mirror, plain.schema)
    env = gym.wrappers.TransformAction(env, actions_used.__getitem__, gym.spaces.Discrete(len(actions_used)))
    env = TrainingRewards(env, recipe)
    return env if reward is None else ObjectRewardWrapper(env, reward)
