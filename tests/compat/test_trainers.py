"""What EnvPool and TorchRL need of us. `tests/trainers` has the real packages."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from ocperception import MOCObjectWrapper, MOCVectorWrapper


def same_step_pongs(mode="sync"):
    options = {"vector_kwargs": {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}, "max_episode_steps": 5}
    return gym.make_vec("ALE/Pong-v5", 2, mode, wrappers=[MOCObjectWrapper], **options)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_objects_of_several_envs_stack_into_each_slots_box(mode):
    envs = same_step_pongs(mode)
    objects = envs.reset(seed=0)[1]["objects"]
    envs.close()
    boxes = np.stack(objects)
    assert boxes.shape == (2, 3, 4) and boxes[0, objects[0].slots].tolist() == objects[0].boxes.tolist()
    assert len(objects[0]) < 3 and boxes[0].any(axis=1).sum() == len(objects[0])


def test_a_pool_with_channels_first_gives_the_usual_vectors():
    class Pool(gym.vector.VectorEnv):
        """What the wrapper reads of an EnvPool env."""

        spec = SimpleNamespace(config=SimpleNamespace(task="pong", frame_skip=1, gray_scale=False, batch_size=2))
        num_envs, metadata = 2, {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}
        single_observation_space = gym.spaces.Box(0, 255, (3, 210, 160), np.uint8)
        single_action_space = gym.spaces.Discrete(6)

        def reset(self, *, seed=None, options=None):
            return gym.make_vec("ALE/Pong-v5", 2, "sync").reset(seed=seed)[0].transpose(0, 3, 1, 2), {}

    with pytest.warns(UserWarning, match="frameskip=1"):
        vectors = MOCVectorWrapper(Pool()).reset(seed=0)[0]
    assert vectors.any() and vectors.tolist() == same_step_pongs().reset(seed=0)[0].tolist()
