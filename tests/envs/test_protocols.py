"""Max-pooling, and wrappers between the frame skip and ours."""

import re
import threading
import warnings

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.atari_wrappers import EpisodicLifeEnv, FireResetEnv, MaxAndSkipEnv, NoopResetEnv
from stable_baselines3.common.vec_env import DummyVecEnv
from support import needs, play, vectors

from ocperception import MOCObjectWrapper, MOCVectorWrapper, VecMOCWrapper, make_env
from ocperception.envs.make import make_frame_env

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
POOLS = [MaxAndSkipEnv, gym.wrappers.MaxAndSkipObservation]


def pooled(game, pool=MaxAndSkipEnv):
    return pool(gym.make(f"ALE/{game}-v5", frameskip=1), 4)


def full_size_preprocessing(env, skip):
    return gym.wrappers.AtariPreprocessing(env, 0, skip, screen_size=(160, 210), grayscale_obs=False)


class Raised(gym.ObservationWrapper):
    """It draws into the frame that it is given, and counts its calls."""

    calls = 0

    def observation(self, frame):
        self.calls += 1
        frame[:] = np.roll(frame, -6, axis=0)
        return frame


@pytest.mark.parametrize("pool", [*POOLS, pytest.param(full_size_preprocessing, marks=needs("cv2"))])
@pytest.mark.parametrize("game", ["Pong", "SpaceInvaders"])
def test_max_pooling_gives_the_vectors_of_make_env(game, pool):
    np.testing.assert_array_equal(vectors(MOCObjectWrapper(pooled(game, pool)), 90), vectors(make_env(game), 90))


def test_the_usual_training_script_sees_enemy_shots():
    env = NoopResetEnv(gym.make("SpaceInvadersNoFrameskip-v4"))
    env = MOCObjectWrapper(FireResetEnv(EpisodicLifeEnv(MaxAndSkipEnv(env))))
    env.reset(seed=0)
    assert sum("Bullet" in env.step(0)[4]["objects"].labels for _ in range(120)) > 40


def test_two_frames_survive_wrappers_in_between():
    between = [gym.wrappers.RecordEpisodeStatistics, lambda env: gym.wrappers.ClipReward(env, -1, 1)]
    np.testing.assert_array_equal(*(vectors(make_env("SpaceInvaders", wrappers=own), 90) for own in (between, ())))


@pytest.mark.parametrize("make", [pooled, make_frame_env])
def test_a_users_transform_applies_to_both_frames_and_keeps_its_own_state(make):
    raised = Raised(make("SpaceInvaders"))
    inside = MaxAndSkipEnv(Raised(gym.make("ALE/SpaceInvaders-v5", frameskip=1)))
    seen = vectors(MOCObjectWrapper(raised), 90)
    np.testing.assert_array_equal(seen, vectors(MOCObjectWrapper(inside), 90))
    assert raised.calls == 91 and not np.array_equal(seen, vectors(make_env("SpaceInvaders"), 90))


def test_a_change_that_cannot_be_repeated_is_seen_and_named_once():
    class Blanked(gym.Wrapper):
        def step(self, action):
            frame, *rest = self.env.step(action)
            return np.zeros_like(frame), *rest

    with pytest.warns(UserWarning, match="Max-pooling doubles.*before the one that skips") as caught:
        assert not len(play(MOCObjectWrapper(Blanked(pooled("Pong"))), 30)[-1][1]["objects"])
    assert len(caught) == 1


def test_a_random_transform_leaves_the_game_as_it_is():
    class Noisy(gym.ObservationWrapper):
        def observation(self, frame):
            return frame ^ self.np_random.integers(2, size=frame.shape, dtype=np.uint8)

    plain, seen = (Noisy(gym.wrappers.StickyAction(pooled("Pong"), 0.5)) for _ in range(2))
    play(plain, 40)
    with pytest.warns(UserWarning, match="cannot be repeated"):
        play(MOCObjectWrapper(seen), 40)
    np.testing.assert_array_equal(plain.unwrapped.ale.getRAM(), seen.unwrapped.ale.getRAM())


def test_a_wrapper_that_cannot_be_copied():
    class Guarded(gym.ObservationWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.lock = threading.Lock()

        def observation(self, frame):
            return frame

    np.testing.assert_array_equal(vectors(MOCObjectWrapper(Guarded(pooled("Pong"))), 30), vectors(make_env("Pong"), 30))


@needs("cv2")
def test_a_vector_wrapper_says_that_it_cannot_undo_atari_preprocessing():
    envs = gym.vector.SyncVectorEnv([lambda: pooled("Pong", full_size_preprocessing)])
    with pytest.warns(UserWarning, match="Wrap each env in MOCObjectWrapper") as caught:
        MOCVectorWrapper(envs)
    assert len(caught) == 1


@pytest.mark.parametrize("make", [pooled, make_frame_env])
@pytest.mark.parametrize("kind", ["sync", "async", "sb3"])
def test_vector_wrappers_find_the_two_frames(make, kind):
    single, makers = make_env("SpaceInvaders"), [lambda: make("SpaceInvaders")] * 2
    if kind == "sb3":
        envs = VecMOCWrapper(DummyVecEnv(makers))
        envs.seed(3)
        envs.reset()
    else:
        envs = MOCVectorWrapper((gym.vector.SyncVectorEnv if kind == "sync" else gym.vector.AsyncVectorEnv)(makers))
        envs.reset(seed=3)
    single.reset(seed=3)
    for _ in range(70):
        observations, *_, infos = envs.step(np.zeros(2, int))
        observation, *_, info = single.step(0)
        np.testing.assert_array_equal(observations[0], observation)
        assert (infos[0]["objects_health"] if kind == "sb3" else infos["objects_health"][0]) == info["objects_health"]
    envs.close()


def test_ales_own_pooling_is_refused():
    native = gym.make_vec("ALE/Pong-v5", 2, img_height=210, img_width=160, grayscale=False, stack_num=1)
    with pytest.raises(ValueError, match="maxpool=False"):
        MOCVectorWrapper(native)


@pytest.mark.parametrize("options", [{}, {"repeat_action_probability": 0.0, "full_action_space": True, "mode": 1}])
def test_following_the_advice_keeps_the_dynamics(options):
    own = gym.make("ALE/SpaceInvaders-v5", **options)
    with pytest.warns(UserWarning, match="alternate frames") as caught:
        MOCObjectWrapper(own)
    with warnings.catch_warnings(action="ignore"):
        advised = eval(re.search(r"make_env\(.*?\)", str(caught[0].message))[0], {"make_env": make_env})
    play(own, 150), play(advised, 150)
    assert own.action_space == advised.action_space
    np.testing.assert_array_equal(own.unwrapped.ale.getRAM(), advised.unwrapped.ale.getRAM())


def test_a_random_frame_skip_gets_no_advice():
    with pytest.warns(UserWarning, match="cannot be helped") as caught:
        MOCObjectWrapper(gym.make("SpaceInvaders-v4"))
    assert "make_env" not in str(caught[0].message)
