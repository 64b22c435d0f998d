"""A network of a study as the features extractor of an algorithm from `ALGORITHMS`, which trains it by rewards."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import Tensor, nn
from tqdm import tqdm

from ocperception.agents.agent.sb3_policy import acting_part
from ocperception.agents.algorithms import sb3_algorithm
from ocperception.agents.features.vec_env import VecTransform

RlAlgorithm = Literal["dqn", "ppo"]
"""The entries that have `study_changes`."""
FEATURES = 64


class _FlatArrays(VecTransform):
    def __init__(self, venv: VecEnv, to_arrays: Callable[[np.ndarray], np.ndarray]) -> None:
        sample = to_arrays(np.asarray(venv.reset()))[0]
        # Flat, so that SB3 does not take frames for images to rearrange.
        space = gym.spaces.Box(0, 255, (sample.size,), sample.dtype)
        super().__init__(venv, space, lambda batch: to_arrays(batch).reshape(len(batch), -1))
        self.shape = sample.shape


class _Extractor(BaseFeaturesExtractor):
    def __init__(self, space: gym.Space, build: Callable[[int], nn.Module], to_inputs: Callable[[Tensor], Any]) -> None:
        super().__init__(space, FEATURES)
        self.network, self._to_inputs = build(FEATURES), to_inputs

    def forward(self, observations: Tensor) -> Tensor:
        return self.network(self._to_inputs(observations)).relu()


def reinforce(
    algorithm: RlAlgorithm,
    make_env: Callable[[], gym.Env],
    build: Callable[[int], nn.Module],
    *,
    to_arrays: Callable[[np.ndarray], np.ndarray] = np.asarray,
    to_inputs: Callable[[Tensor], Any] = torch.as_tensor,
    steps: int,
    seed: int,
    title: str,
    progress: bool,
) -> nn.Module:
    """Train a network that scores each action.

    Args:
        build: Makes the network, given its number of outputs.
        to_arrays: Turns a batch of observations into arrays of one shape, for SB3's buffers.
        to_inputs: Turns a batch of those into what the network takes.
    """
    entry = sb3_algorithm(algorithm)
    recipe = entry.recipe.changed(entry.study_changes)
    env = _FlatArrays(DummyVecEnv([make_env] * recipe.envs), to_arrays)
    extractor = {"build": build, "to_inputs": lambda rows: to_inputs(rows.unflatten(1, env.shape))}
    policy = {"features_extractor_class": _Extractor, "features_extractor_kwargs": extractor, **recipe.network}
    options = {"policy_kwargs": policy, "seed": seed, "device": "cpu", **recipe.options}
    model = entry.model_class()(entry.policy, env, recipe.learning_rate, **options)
    with closing(env), tqdm(total=steps, desc=title, unit="step", mininterval=1, disable=not progress) as bar:
        model.learn(steps, callback=lambda *_: bar.update(recipe.envs) or True)
    body: Any = acting_part(model.policy)
    head = body.q_net if algorithm == "dqn" else body.action_net
    return nn.Sequential(body.features_extractor.network, nn.ReLU(), head).eval()
