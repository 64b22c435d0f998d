import copy

import gymnasium as gym
import numpy as np
import pytest

from ocperception import MOCVectorWrapper


def test_a_copy_of_a_vector_env_asks_for_a_reset():
    envs, actions = MOCVectorWrapper(gym.make_vec("ALE/Boxing-v5", 2, "sync")), np.zeros(2, int)
    envs.reset()
    twin = copy.deepcopy(envs)
    with pytest.raises(gym.error.ResetNeeded, match="start afresh"):
        twin.step(actions)
    twin.reset()
    assert twin.step(actions)[0].any() and envs.step(actions)[0].any()
