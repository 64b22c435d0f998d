import functools
import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from ocperception import MOCObjectWrapper, make_env

STEPS = 25
ACTIONS = np.random.default_rng(0).integers(6, size=(STEPS, 2))
METHODS = [method for method in ("spawn", "fork") if method in multiprocessing.get_all_start_methods()]


@pytest.fixture(scope="module")
def expected():
    """The last observation and objects of two single envs."""
    results = []
    for index in range(2):
        env = make_env("Pong", device="cpu")
        env.reset(seed=5 + index)
        observation, *_, info = [env.step(action) for action in ACTIONS[:, index]][-1]
        results.append((observation.tolist(), info["objects"]))
    return results


@pytest.mark.parametrize("method", [None, *METHODS])
def test_gymnasium_vector_envs(expected, method):
    makers = [functools.partial(make_env, "Pong", device="cpu")] * 2
    envs = gym.vector.AsyncVectorEnv(makers, context=method) if method else gym.vector.SyncVectorEnv(makers)
    envs.reset(seed=5)
    observations, *_, info = [envs.step(actions) for actions in ACTIONS][-1]
    assert envs.get_attr("device") == ("cpu", "cpu")
    envs.close()
    assert list(zip(observations.tolist(), info["objects"], strict=True)) == expected


@pytest.mark.parametrize("method", [None, *METHODS])
def test_sb3_vector_envs(expected, method):
    envs = make_vec_env(
        "ALE/Pong-v5",
        2,
        seed=5,
        env_kwargs={"max_episode_steps": STEPS},
        wrapper_class=MOCObjectWrapper,
        wrapper_kwargs={"device": "cpu"},
        vec_env_cls=SubprocVecEnv if method else DummyVecEnv,
        vec_env_kwargs={"start_method": method} if method else {},
    )
    envs.reset()
    *_, dones, infos = [envs.step(actions) for actions in ACTIONS][-1]
    envs.close()
    assert dones.all()
    assert [(info["terminal_observation"].tolist(), info["objects"]) for info in infos] == expected


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.cuda
def test_forked_workers_run_with_the_default_device(expected):
    envs = gym.vector.AsyncVectorEnv([functools.partial(make_env, "Pong")] * 2, context="fork")
    envs.reset(seed=5)
    observations = [envs.step(actions)[0] for actions in ACTIONS][-1]
    envs.close()
    assert observations.tolist() == [vector for vector, _ in expected]
