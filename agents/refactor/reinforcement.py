"""The students' networks, trained by DQN or PPO instead."""

from collections.abc import Callable
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import Tensor, nn

from ocperception.agents.features.vec_env import VecTransform
from ocperception.agents.refactor.graphs import Graphs

RlAlgorithm = Literal["dqn", "ppo"]
FEATURES = 64
_ENVS = 16
_MAX_OBJECTS = 48
_SETTINGS: dict[str, dict[str, Any]] = {
    "dqn": {"buffer_size": 30_000, "learning_starts": 1000, "train_freq": 1, "target_update_interval": 1000}
    | {"gradient_steps": 2, "batch_size": 64, "n_steps": 3, "exploration_fraction": 0.4},
    "ppo": {"n_steps": 64, "batch_size": 128, "n_epochs": 4, "ent_coef": 0.01},
}


def pack(graphs: Graphs) -> np.ndarray:
    """(B, objects, 1 + 4 + L) floats of one shape, as SB3's buffers need."""
    order = graphs.present.int().argsort(dim=1, descending=True, stable=True)[:, :_MAX_OBJECTS, None]
    rows = torch.cat([graphs.present[..., None], graphs.boxes, graphs.appearances], dim=2).take_along_dim(order, dim=1)
    return nn.functional.pad(rows, (0, 0, 0, _MAX_OBJECTS - rows.shape[1])).numpy()


def unpack(rows: Tensor, patches: bool) -> Graphs:
    """Undoes `pack`. With `patches`, the appearances are pixels."""
    present, appearances = rows[..., 0] > 0, rows[..., 5:]
    return Graphs(
        appearances.to(torch.uint8) if patches else appearances, rows[..., 1:5], present, torch.zeros_like(present)
    )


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
    make_env: Callable[[], gym.Env],
    *,
    to_arrays: Callable[[np.ndarray], np.ndarray],
    to_inputs: Callable[[Tensor], Any],
    build: Callable[[int], nn.Module],
    algorithm: RlAlgorithm,
    steps: int,
    seed: int,
    on_step: Callable[[int], object],
) -> nn.Module:
    """Train a network that scores each action.

    Args:
        make_env: Makes one env.
        to_arrays: Turns a batch of observations into arrays of one shape, for SB3's buffers.
        to_inputs: Turns a batch of those into what the network takes.
        build: Makes the network, given its number of outputs.
        algorithm: The one that trains it.
        steps: Env steps in all.
        seed: Fixes the weights, the exploration and the episodes.
        on_step: Is given the number of env steps since its last call.
    """
    env = _FlatArrays(DummyVecEnv([make_env] * _ENVS), to_arrays)
    extractor = {"build": build, "to_inputs": lambda rows: to_inputs(rows.unflatten(1, env.shape))}
    policy = {"features_extractor_class": _Extractor, "features_extractor_kwargs": extractor, "net_arch": []}
    learner: Any = DQN if algorithm == "dqn" else PPO
    model = learner(
        "MlpPolicy", env, 1e-3, gamma=0.9, policy_kwargs=policy, seed=seed, device="cpu", **_SETTINGS[algorithm]
    )

    def advance(*_: Any) -> bool:
        on_step(_ENVS)
        return True

    model.learn(steps, callback=advance)
    env.close()
    body, head = (model.q_net, model.q_net.q_net) if algorithm == "dqn" else (model.policy, model.policy.action_net)
    return nn.Sequential(body.features_extractor.network, nn.ReLU(), head).eval()
