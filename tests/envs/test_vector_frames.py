"""The vector wrappers reach the frames of their envs, or refuse."""

import copy
from contextlib import closing

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from stable_baselines3.common.atari_wrappers import MaxAndSkipEnv
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor
from support import needs

from ocperception import MOCObjectWrapper, MOCVectorWrapper, VecMOCWrapper

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FULL_FRAMES = {"img_height": 210, "img_width": 160, "grayscale": False, "stack_num": 1}
ACTIONS = np.random.default_rng(0).integers(6, size=(50, 2))


def plain(game="SpaceInvaders", **options):
    return gym.make(f"ALE/{game}-v5", **{"max_num_frames_per_episode": 170} | options)


def pooled(game="SpaceInvaders"):
    return MaxAndSkipEnv(plain(game, frameskip=1))


def preprocessed():
    return gym.wrappers.AtariPreprocessing(plain("Pong", frameskip=1), screen_size=(160, 210), grayscale_obs=False)


def history(envs):
    """Each step's vectors, and those with which episodes ended."""
    is_sb3 = not isinstance(envs, gym.vector.VectorEnv)
    with closing(envs):
        seen, finals = [(envs.seed(3), envs.reset())[1] if is_sb3 else envs.reset(seed=3)[0]], []
        for actions in ACTIONS:
            vectors, *_, infos = envs.step(actions)
            last = [own.get("terminal_observation") for own in infos] if is_sb3 else infos.get("final_obs", ())
            seen.append(vectors)
            finals += [own for own in last if own is not None]
    return np.array(seen).tolist(), np.array(finals).tolist()


KINDS = {
    "sync": lambda makers: MOCVectorWrapper(SyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP)),
    "async": lambda makers: MOCVectorWrapper(AsyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP)),
    "sb3": lambda makers: VecMOCWrapper(VecMonitor(DummyVecEnv(makers))),
    "sb3 in processes": lambda makers: VecMOCWrapper(SubprocVecEnv(makers, "fork")),
}


@pytest.mark.parametrize("make", [plain, pooled, pytest.param(preprocessed, marks=needs("cv2"))])
def test_every_kind_gives_what_the_single_wrapper_gives(make):
    expected = history(DummyVecEnv([lambda: MOCObjectWrapper(make())] * 2))
    assert len(expected[1]) == 2
    for kind, wrap in KINDS.items():
        assert history(wrap([make] * 2)) == expected, kind


def test_workers_that_have_never_imported_us_give_their_frames():
    spawned = gym.make_vec("ale_py:ALE/Asteroids-v5", 2, "async", vector_kwargs={"context": "spawn"})
    single = gym.make_vec("ALE/Asteroids-v5", 2, "sync", wrappers=[MOCObjectWrapper])
    assert history(MOCVectorWrapper(spawned)) == history(single)


@pytest.mark.parametrize("wrap", [KINDS["sync"], lambda makers: VecMOCWrapper(DummyVecEnv(makers))])
@pytest.mark.parametrize("make", [lambda: plain("Pong"), pooled])
def test_a_copy_goes_on_as_the_original_does(wrap, make):
    envs = wrap([make] * 2)
    envs.reset()
    for actions in ACTIONS[:20]:
        envs.step(actions)
    first, second = (
        [own.step(actions)[0].tolist() for actions in ACTIONS[20:40]] for own in (copy.deepcopy(envs), envs)
    )
    assert first == second and first[0] != first[-1]


@pytest.mark.parametrize("kind", ["sync", "sb3"])
@pytest.mark.parametrize(
    ("other", "named"),
    [({"game": "Boxing"}, "Boxing"), ({"game": "Pong", "mode": 1}, "mode=1"), ({"game": "Pong", "frameskip": 2}, "=2")],
)
def test_envs_that_differ_are_refused(kind, other, named):
    makers = [lambda own=own: plain(**own, full_action_space=True) for own in ({"game": "Pong"}, other)]
    with pytest.raises(ValueError, match=rf"env 0 is Pong.*env 1 is .*{named}.*Wrap each env"):
        KINDS[kind](makers)


def test_a_change_that_hides_the_frames_is_refused_in_the_callers_process():
    def noisy():
        return gym.wrappers.TransformObservation(plain(), lambda frame: frame ^ np.uint8(np.random.rand() < 0.5), None)  # noqa: NPY002

    with pytest.raises(ValueError, match="TransformObservation changes"):
        history(KINDS["sb3 in processes"]([noisy] * 2))
    flipped = gym.wrappers.vector.TransformObservation(SyncVectorEnv([plain] * 2), lambda frames: frames[:, ::-1])
    with pytest.raises(ValueError, match=r"A vector wrapper changes.*in each env"):
        history(MOCVectorWrapper(flipped))


def test_ales_native_vector_env_is_refused_where_it_withholds_frames():
    with pytest.raises(ValueError, match="maxpool=False"):
        MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 2, **FULL_FRAMES))
    for skip in (1, 4):
        with pytest.raises(ValueError, match="vectorization_mode='async'"):
            MOCVectorWrapper(gym.make_vec("ALE/Asteroids-v5", 2, maxpool=False, frameskip=skip, **FULL_FRAMES))
    with pytest.raises(ValueError, match=r"gym\.make_vec"):
        MOCVectorWrapper(ale_py.AtariVectorEnv("pong", 2, **FULL_FRAMES), "Pong")


def test_infos_as_a_list_work_outside_and_are_refused_inside():
    listed = gym.wrappers.vector.DictInfoToList
    with pytest.raises(ValueError, match=r"DictInfoToList\(MOCVectorWrapper\(envs\)\)"):
        MOCVectorWrapper(listed(SyncVectorEnv([plain] * 2)))
    infos = listed(MOCVectorWrapper(SyncVectorEnv([plain] * 2))).reset(seed=0)[1]
    assert ["Alien" in own["objects"].labels for own in infos] == [True, True]
