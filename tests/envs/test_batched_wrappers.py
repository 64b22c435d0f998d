"""One wrapper around a vector env gives what a wrapper around each env gives."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

from ocperception import MOCObjectWrapper, MOCVectorWrapper, VecMOCWrapper, load_bundle
from ocperception.agents import load_agent

ACTIONS = np.random.default_rng(0).integers(6, size=(50, 2))
FULL_FRAMES = {"img_height": 210, "img_width": 160, "grayscale": False, "stack_num": 1, "maxpool": False}


def makers(wrap=lambda env: env):
    """Two envs whose episodes end at different steps."""
    return [lambda limit=limit: wrap(gym.make("ALE/Pong-v5", max_episode_steps=limit)) for limit in (20, 23)]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_gymnasium_in_every_autoreset_mode(mode):
    ours = MOCVectorWrapper(gym.vector.SyncVectorEnv(makers(), autoreset_mode=mode), device="cpu")
    single = gym.vector.SyncVectorEnv(makers(lambda env: MOCObjectWrapper(env, device="cpu")), autoreset_mode=mode)
    assert ours.observation_space == single.observation_space
    assert data_equivalence(ours.reset(seed=3), single.reset(seed=3), exact=True)
    endings = 0
    for actions in ACTIONS:
        step = ours.step(actions)
        assert data_equivalence(step, single.step(actions), exact=True)
        endings += step[3].sum()
        if mode is AutoresetMode.DISABLED and step[3].any():
            assert data_equivalence(
                *(envs.reset(options={"reset_mask": step[3]}) for envs in (ours, single)), exact=True
            )
    assert endings == 4


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_ales_native_vector_env(mode):
    options = {
        "autoreset_mode": mode,
        "max_num_frames_per_episode": 120,
        "noop_max": 0,
        "num_threads": 1,
        **FULL_FRAMES,
    }
    ours, plain = MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 2, **options)), gym.make_vec("ALE/Pong-v5", 2, **options)
    ours.reset(seed=0), plain.reset(seed=0)
    bundle, endings = load_bundle("Pong"), 0
    for actions in ACTIONS:
        vectors, _, _, truncated, infos = ours.step(actions)
        for objects, expected in zip(infos["objects"], bundle.perceive(plain.step(actions)[0][:, 0]), strict=True):
            assert sorted(objects.boxes.tolist()) == sorted(expected.boxes.tolist())
        assert vectors in ours.observation_space
        endings += truncated.sum()
        if mode is AutoresetMode.SAME_STEP and truncated[0]:
            assert infos["final_obs"][0] in ours.single_observation_space and not vectors[0, 3:5].any()
    assert endings >= 2


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_sb3(device):
    ours, single = VecMOCWrapper(DummyVecEnv(makers()), device=device), DummyVecEnv(makers(MOCObjectWrapper))
    ours.seed(3), single.seed(3)
    np.testing.assert_array_equal(ours.reset(), single.reset())
    endings = 0
    for actions in ACTIONS:
        (*arrays, infos), (*expected, single_infos) = ours.step(actions), single.step(actions)
        assert data_equivalence(arrays, expected, exact=True)
        for info, other in zip(infos, single_infos, strict=True):
            np.testing.assert_array_equal(info.pop("objects").boxes, other.pop("objects").boxes)
            assert data_equivalence(info, other, exact=True)
            endings += "terminal_observation" in info
    assert endings == 4


def test_agents_check_batched_envs_too():
    for envs in (VecMOCWrapper(DummyVecEnv(makers())), MOCVectorWrapper(gym.vector.SyncVectorEnv(makers()))):
        load_agent("Pong", env=envs)
        with pytest.raises(ValueError, match="game: expected Boxing"):
            load_agent("Boxing", env=envs)


def test_unusable_vector_envs_are_refused_with_the_fix():
    with pytest.raises(ValueError, match="img_height=210"):
        MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 2))
    with pytest.raises(ValueError, match="no object wrapper"):
        VecMOCWrapper(DummyVecEnv(makers(MOCObjectWrapper)))
    with pytest.raises(TypeError, match="VecMOCWrapper"):
        MOCVectorWrapper(DummyVecEnv(makers()))


def test_a_stack_of_one_is_a_frame():
    envs = VecMOCWrapper(DummyVecEnv(makers(lambda env: gym.wrappers.FrameStackObservation(env, 1))))
    assert envs.reset()[:, 0].tolist() == [1, 1]
    with pytest.raises(ValueError, match="Expected a uint8 frame"):
        load_bundle("Pong", device="cpu").runtime().propose_one(np.zeros((1, 210, 160, 3), np.uint8))
