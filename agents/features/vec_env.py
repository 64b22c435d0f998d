"""Applies a features extractor without weights as observations arrive, so that replaying them need not repeat it."""

from collections.abc import Callable

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn


class VecTransform(VecEnvWrapper):
    """Maps each batch of observations, and the final ones, into `space`, which is that of one observation."""

    def __init__(self, venv: VecEnv, space: gym.Space, transform: Callable[[np.ndarray], np.ndarray]) -> None:
        super().__init__(venv, space)
        self._transform = transform

    def reset(self) -> np.ndarray:
        return self._transform(np.asarray(self.venv.reset()))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in np.flatnonzero(dones):
            infos[index]["terminal_observation"] = self._transform(infos[index]["terminal_observation"][None])[0]
        return self._transform(np.asarray(observations)), rewards, dones, infos


class VecFeatures(VecTransform):
    """Gives features in place of observations. The extractor must have no weights."""

    def __init__(self, venv: VecEnv, extractor: BaseFeaturesExtractor) -> None:
        space = gym.spaces.Box(-np.inf, np.inf, (extractor.features_dim,), np.float32)
        super().__init__(venv, space, lambda batch: extractor.forward(torch.from_numpy(batch)).numpy())
