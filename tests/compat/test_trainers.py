"""EnvPool and TorchRL. They are not among our dependencies: install them to run the tests that need them."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from support import needs

from ocperception import MOCObjectWrapper, MOCVectorWrapper

FULL_FRAMES = {"img_height": 210, "img_width": 160, "gray_scale": False, "stack_num": 1}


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


@needs("torchrl")
def test_torchrl_rolls_out():
    from torchrl.envs import GymWrapper

    steps = GymWrapper(same_step_pongs()).rollout(12, break_when_any_done=False)["next"]
    assert steps["observation"].shape == (2, 12, 15) and steps["objects"].shape == (2, 12, 3, 4)
    assert steps["truncated"].sum() == 4


def test_a_pool_with_channels_first_gives_the_usual_vectors():
    class Pool(gym.vector.VectorEnv):
        """What the wrapper reads of an EnvPool env."""

        spec = SimpleNamespace(config=SimpleNamespace(task="pong", frame_skip=1, gray_scale=False, batch_size=2))
        num_envs, metadata = 2, {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}
        single_observation_space = gym.spaces.Box(0, 255, (3, 210, 160), np.uint8)

        def reset(self, *, seed=None, options=None):
            return gym.make_vec("ALE/Pong-v5", 2, "sync").reset(seed=seed)[0].transpose(0, 3, 1, 2), {}

    with pytest.warns(UserWarning, match="frameskip=1"):
        vectors = MOCVectorWrapper(Pool()).reset(seed=0)[0]
    assert vectors.any() and vectors.tolist() == same_step_pongs().reset(seed=0)[0].tolist()


@needs("envpool")
def test_envpool():
    import envpool

    def pool(game, **options):
        return envpool.make(f"{game}-v5", env_type="gymnasium", num_envs=2, **FULL_FRAMES | options)

    with pytest.warns(UserWarning, match="EnvPool always max-pools"):
        envs = MOCVectorWrapper(pool("Pong"), bundle="Pong")
    envs.reset()
    vectors, *_, infos = [envs.step(np.zeros(2, int)) for _ in range(30)][-1]
    assert vectors.shape == (2, 15) and infos["objects"][0].labels.tolist() == ["Player", "Ball", "Enemy"]
    with pytest.raises(ValueError, match="vectorization_mode='async'"):
        MOCVectorWrapper(pool("Asteroids"))
    with pytest.raises(ValueError, match="gray_scale=False"):
        MOCVectorWrapper(pool("Pong", gray_scale=True))
