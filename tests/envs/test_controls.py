"""The feature that remembers the latest actions."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env

from ocperception import MOCObjectWrapper, MOCVectorWrapper, VecMOCWrapper, make_env

FEATURES = ("present", "x", "controls")
NOOP, FIRE, RIGHT, LEFT, RIGHTFIRE, LEFTFIRE = range(6)


def pressed(env, vector):
    entries = zip(env.schema.feature_names, vector.tolist(), strict=True)
    return {name[9:]: round(value, 2) for name, value in entries if name.startswith("Controls.") and value}


AFTER_TWO = {"last_left": 1, "earlier_right": 1, "earlier_fire": 1, "lately_left": 0.2}
AFTER_TWO |= {"lately_right": 0.16, "lately_fire": 0.16}


@pytest.mark.parametrize("source", ["pixels", "ram"])
def test_it_follows_the_actions_through_snapshots_and_resets(source):
    env = make_env("Pong", source=source, features=FEATURES)
    env.reset(seed=0)
    env.step(RIGHTFIRE)
    snapshot = env.clone_state()
    for _ in range(2):
        assert pressed(env, env.step(LEFT)[0]) == AFTER_TWO
        env.restore_state(snapshot)
    assert not pressed(env, env.reset()[0])


def test_the_full_action_set_has_its_own_names():
    env = MOCObjectWrapper(gym.make("ALE/Pong-v5", full_action_space=True), features=FEATURES)
    env.reset(seed=0)
    assert pressed(env, env.step(2)[0]) == {"last_up": 1, "lately_up": 0.2}


def test_each_of_many_envs_has_its_own_until_its_episode_ends():
    envs = gym.make_vec("ALE/Pong-v5", 2, vectorization_mode="sync", max_episode_steps=2)
    envs = MOCVectorWrapper(envs, features=FEATURES)
    envs.reset(seed=0)
    steps = [envs.step(np.array([action, NOOP]))[0] for action in (RIGHTFIRE, LEFT, FIRE)]
    assert [pressed(envs, own) for own in (*steps[1], steps[2][0])] == [AFTER_TWO, {}, {}]

    envs = VecMOCWrapper(make_vec_env("ALE/Pong-v5", 2, env_kwargs={"max_episode_steps": 2}), features=FEATURES)
    envs.reset()
    vectors, _, _, infos = [envs.step(np.array([NOOP, action])) for action in (RIGHTFIRE, LEFT)][-1]
    assert [pressed(envs, own) for own in (infos[1]["terminal_observation"], vectors[1])] == [AFTER_TWO, {}]


def test_changed_actions_are_refused():
    env = gym.wrappers.TransformAction(gym.make("ALE/Pong-v5"), lambda own: own + 2, gym.spaces.Discrete(2))
    with pytest.raises(ValueError, match="Put wrappers that change the actions outside"):
        MOCObjectWrapper(env, features=FEATURES)
