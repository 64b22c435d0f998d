"""The real OCAtari and HackAtari under our wrappers."""

import warnings
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv
from support import needs, play, run_python, vectors

from ocperception import (
    MOCObjectWrapper,
    MOCVectorWrapper,
    PerceptionWarning,
    RAMObjectWrapper,
    VecMOCWrapper,
    make_env,
)
from ocperception.agents import load_agent
from ocperception.data.sources.kinds import identify, open_footage
from ocperception.envs.foreign.hackatari import make_hackatari
from ocperception.evaluation.rollout.driver import rollout

pytestmark = [needs("hackatari"), pytest.mark.filterwarnings("error::UserWarning")]
WRAPPERS = {"pixels": MOCObjectWrapper, "ram": RAMObjectWrapper}


def ocatari(game, **options):
    from ocatari.core import OCAtari

    return OCAtari(f"ALE/{game}-v5", **{"obs_mode": "ori", "create_buffer_stacks": []} | options)


@pytest.mark.parametrize("source", WRAPPERS)
def test_ocatari_gives_the_vectors_of_the_plain_game(source):
    env = WRAPPERS[source](ocatari("SpaceInvaders"))
    assert np.array_equal(vectors(env, 60), vectors(make_env("SpaceInvaders", source=source), 60))


@pytest.mark.parametrize("pooling", [False, True])
def test_hackatari_shows_both_frames_of_a_flicker(pooling):
    env = MOCObjectWrapper(make_hackatari("SpaceInvaders", [], dopamine_pooling=pooling))
    for seed in (0, 1):
        assert np.array_equal(vectors(env, 80, seed), vectors(make_env("SpaceInvaders"), 80, seed))


def test_ghosts_whose_turns_fall_early_in_every_step_are_found():
    env = MOCObjectWrapper(make_hackatari("MsPacman", ["caged_ghosts"]))
    assert np.median([(info["objects"].labels == "Ghost").sum() for _, info in play(env, 200)]) == 4


def test_an_agent_keeps_its_return_in_ms_pacmans_second_maze():
    """Pixels once had three ghosts in the pen where RAM has one, which sent the agent into a dead end for 40 points."""
    agent, returns, ghosts = load_agent("MsPacman"), [], []
    for source in ("ram", "pixels"):
        steps = []
        (episode,) = rollout(
            agent.make_env(source, variant="set_level_1"), agent, [0], max_steps=260, record=steps.append
        )
        returns.append(episode.score)
        ghosts.append(steps[50].observation[5:25])
    np.testing.assert_array_equal(*ghosts)
    assert returns[0] > 200 and returns[1] > 0.7 * returns[0]


def test_both_sources_see_a_variant():
    def enemy(env):
        return np.array([vector[env.schema.feature_names.index("Enemy.y")] for vector, _ in play(env, 150)])

    ram, pixels = (enemy(wrap(make_hackatari("Pong", ["lazy_enemy"]))) for wrap in (RAMObjectWrapper, MOCObjectWrapper))
    assert np.median(abs(ram - pixels)) < 0.01
    assert (abs(ram - enemy(make_env("Pong", source="ram"))) > 0.05).mean() > 0.1


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="This bundle is for Boxing, but the env plays Pong"):
        MOCObjectWrapper(make_hackatari("Pong", []), "Boxing")
    for use in (MOCObjectWrapper, RAMObjectWrapper, open_footage):
        with pytest.raises(ValueError, match="obs_mode='ori'"):
            use(ocatari("Pong", obs_mode="obj"))
    with pytest.raises(ValueError, match=r"no variant 'lazy'.*lazy_enemy"):
        make_hackatari("Pong", ["lazy"])
    with pytest.raises(ValueError, match="no variants of AirRaid"):
        make_hackatari("AirRaid", ["lazy_enemy"])


def test_the_set_up_is_read_through_the_holder():
    with pytest.warns(UserWarning, match="not for difficulty=1"), pytest.warns(UserWarning, match="for frameskip=2"):
        MOCObjectWrapper(make_hackatari("Pong", [], difficulty=1, frameskip=2))


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (lambda: make_hackatari("SpaceInvaders", [], frameskip=40), (True, False)),
        (lambda: make_hackatari("Pong", [], max_num_frames_per_episode=40), (False, True)),
        (lambda: ocatari("Pong", max_episode_steps=5), (False, True)),
        (lambda: gym.wrappers.TimeLimit(ocatari("Pong"), 5), (False, True)),
    ],
)
def test_episodes_end_in_gymnasiums_order(make, flags):
    env, ended = RAMObjectWrapper(make()), (False, False)
    env.reset(seed=0)
    while not any(ended):
        ended = env.step(0)[2:4]
    assert ended == flags


@pytest.mark.parametrize("sb3", [False, True])
def test_a_vector_wrapper_knows_the_game_and_mends_the_flags(sb3):
    makers = [lambda: make_hackatari("Pong", ["lazy_enemy"], max_num_frames_per_episode=8)]
    envs, wrap = (DummyVecEnv(makers), VecMOCWrapper) if sb3 else (gym.vector.SyncVectorEnv(makers), MOCVectorWrapper)
    with pytest.raises(ValueError, match="is for Boxing"):
        wrap(envs, "Boxing")
    envs = wrap(envs)
    assert (envs.atari_setup.game, envs.atari_setup.frame_skip) == ("Pong", 4)
    envs.reset()
    last = [envs.step(np.zeros(1, int)) for _ in range(2)][-1]
    assert last[3][0]["TimeLimit.truncated"] if sb3 else (last[2][0], last[3][0]) == (False, True)


def test_a_snapshot_replays():
    env = MOCObjectWrapper(make_hackatari("SpaceInvaders", ["relocate_shields_right"]))
    play(env, 50)
    snapshot = env.clone_state()
    first = [env.step(4)[0] for _ in range(20)]
    env.restore_state(snapshot)
    assert np.array_equal(first, [env.step(4)[0] for _ in range(20)])


def test_an_agent_collects_a_variants_frames():
    plain, red = (make_hackatari("Boxing", names) for names in ([], ["color_player_red"]))
    agent = load_agent("Boxing")
    with closing(open_footage(red, agent)) as footage, closing(open_footage(plain)) as usual:
        assert footage.name == "Boxing"
        assert identify(red, footage) != identify(plain, usual)
        stack, other = (list(own.episode(0, agent, 20))[-1][0] for own in (footage, usual))
    assert set(map(tuple, stack[-1].reshape(-1, 3))) - set(map(tuple, other[-1].reshape(-1, 3)))


def test_importing_hackatari_does_not_silence_us():
    script = """
import warnings
from hackatari import HackAtari
import ocperception
env = ocperception.MOCObjectWrapper(HackAtari("Boxing", ["color_player_red"], obs_mode="ori", frameskip=5))
warnings.warn("of another library")
env.reset(seed=0)
for _ in range(250):
    env.step(0)
"""
    printed = run_python("-c", script).stderr
    assert "PerceptionWarning" in printed and "frameskip=5" in printed and "another library" not in printed


@pytest.mark.parametrize("first", [True, False])
def test_the_users_filter_holds_before_and_after_hackataris(first):

    env = make_hackatari("Pong", [])
    filters = [("error", PerceptionWarning), ("ignore", UserWarning)]
    with warnings.catch_warnings(), pytest.raises(PerceptionWarning):
        for action, category in filters if first else filters[::-1]:
            warnings.filterwarnings(action, category=category)
        MOCObjectWrapper(env)
        warnings.warn("lost", PerceptionWarning, stacklevel=1)
