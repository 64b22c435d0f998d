"""TorchRL, RLlib, EnvPool and PettingZoo. They are not among our dependencies, so `.ci/trainers` runs these."""

import runpy
from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from support import ROOT

from ocperception import MOCObjectWrapper, MOCVectorWrapper
from ocperception.compat import wrap_parallel_env
from ocperception.sweep.ray_launcher import LOCAL, ray_launcher

pytestmark = pytest.mark.filterwarnings("error:.*(bundle|frames):UserWarning")


@pytest.fixture
def main_of(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]


def test_rllib_learns_from_another_process(main_of):
    with ray_launcher(LOCAL, 2, 0, RuntimeError):  # A Ray that keeps to this machine.
        result = main_of("rllib_ppo")(steps=1536, runners=1, batch=1536)  # A game of Pong ends within these.
    assert -21 <= result["env_runners"]["episode_return_mean"] < -15
    assert 0 < result["learners"]["default_policy"]["mean_kl_loss"] < 1


def test_torchrl_learns(main_of):
    main = main_of("torchrl_ppo")
    early, late = (list(main(steps=steps, num_envs=2, rollout=16).parameters())[-1] for steps in (32, 64))
    assert 0 < (late - early).abs().max() < 0.05


def test_torchrl_rolls_out_a_vector_env():
    from torchrl.envs import GymWrapper

    options = {"vector_kwargs": {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}, "max_episode_steps": 5}
    envs = gym.make_vec("ALE/Pong-v5", 2, "sync", wrappers=[MOCObjectWrapper], **options)
    steps = GymWrapper(envs).rollout(12, break_when_any_done=False)["next"]
    assert steps["observation"].shape == (2, 12, 15) and steps["objects"].shape == (2, 12, 3, 4)
    assert steps["truncated"].sum() == 4


def test_envpool_learns(main_of):
    with pytest.warns(UserWarning, match="EnvPool always max-pools"):
        before, after = (main_of("envpool_ppo")(steps=steps, num_envs=2, rollout=16)[-1].bias for steps in (0, 32))
    assert 0 < (after - before).abs().max() < 0.05


@pytest.mark.filterwarnings("ignore:EnvPool always")
def test_envpool_gives_the_objects_and_starts_afresh():
    import envpool

    def pool(game, **options):
        whole_frames = {"img_height": 210, "img_width": 160, "gray_scale": False, "stack_num": 1}
        return envpool.make(f"{game}-v5", env_type="gymnasium", num_envs=2, **whole_frames | options)

    envs = MOCVectorWrapper(pool("Pong", max_episode_steps=30))
    envs.reset()
    vectors, _, _, truncated, infos = [envs.step(np.zeros(2, int)) for _ in range(30)][-1]
    assert vectors.shape == (2, 15) and infos["objects"][0].labels.tolist() == ["Player", "Ball", "Enemy"]
    assert truncated.all() and not envs.step(np.zeros(2, int))[-1]["objects"][0].motion.any()
    with pytest.raises(ValueError, match="vectorization_mode='async'"):
        MOCVectorWrapper(pool("Asteroids"))
    with pytest.raises(ValueError, match="gray_scale=False"):
        MOCVectorWrapper(pool("Pong", gray_scale=True))


def two_players(game="pong-v3", api="parallel", **options):
    import pettingzoo

    return pettingzoo.make(api, f"atari/{game}", auto_rom_install_path=Path(ale_py.__file__).parent, **options)


def test_both_of_pettingzoos_players_return_the_ball(main_of):
    assert min(main_of("pettingzoo_pong")(steps=800).values()) >= 5


def test_the_parallel_env_keeps_pettingzoos_api_and_adds_up_rewards():
    from pettingzoo.test import parallel_api_test

    parallel_api_test(wrap_parallel_env(two_players(max_cycles=50)), 30)
    totals = []
    for env in (wrap_parallel_env(two_players(max_cycles=802)), two_players(max_cycles=802)):
        env.reset(seed=0)
        rewards = []
        while env.agents:
            rewards.append(env.step(dict.fromkeys(env.agents, 1))[1]["first_0"])
        totals.append((len(rewards), sum(rewards)))
    assert totals == [(201, totals[1][1]), (802, totals[1][1])] and totals[1][1]


def test_sprites_that_take_turns_are_found_for_two_players():
    env = wrap_parallel_env(two_players("space_invaders-v2"))
    env.reset(seed=0)
    steps = [env.step(dict.fromkeys(env.agents, 1))[-1]["second_0"]["objects"].labels.tolist() for _ in range(100)]
    assert np.median([own.count("Alien") for own in steps]) >= 30 and sum("Bullet" in own for own in steps) > 40


def test_what_the_parallel_env_cannot_read_is_refused():
    with pytest.raises(TypeError, match="'parallel'"):
        wrap_parallel_env(two_players(api="aec"))
    with pytest.raises(ValueError, match="whole RGB frames"):
        wrap_parallel_env(two_players(obs_type="grayscale_image"))
    with pytest.raises(ValueError, match="This bundle is for Boxing"):
        wrap_parallel_env(two_players(), "Boxing")
