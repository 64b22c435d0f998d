"""Applies a features extractor without weights as observations arrive, so that replaying them need not repeat it."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn


class VecFeatures(VecEnvWrapper):
    def __init__(self, venv: VecEnv, extractor: BaseFeaturesExtractor) -> None:
        super().__init__(venv, gym.spaces.Box(-np.inf, np.inf, (extractor.features_dim,), np.float32))
        self._extractor = extractor

    def _extract(self, observations: np.ndarray) -> np.ndarray:
        return self._extractor.forward(torch.from_numpy(observations)).numpy()

    def reset(self) -> np.ndarray:
        return self._extract(np.asarray(self.venv.reset()))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in np.flatnonzero(dones):
            infos[index]["terminal_observation"] = self._extract(infos[index]["terminal_observation"][None])[0]
        return self._extract(np.asarray(observations)), rewards, dones, infos
