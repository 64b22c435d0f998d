"""`evaluate_transfer` lays a drop on a changed game to the policy or to perception."""

import json
import warnings

import gymnasium as gym
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.atari_wrappers import ClipRewardEnv, EpisodicLifeEnv, MaxAndSkipEnv
from stable_baselines3.common.monitor import Monitor
from support import needs

from ocperception import MOCObjectWrapper, PerceptionWarning, RAMObjectWrapper
from ocperception.agents import evaluate_transfer, load_agent
from ocperception.cli import run_command
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.foreign.hackatari import make_hackatari
from ocperception.envs.make import make_variant
from ocperception.evaluation.rollout.driver import rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED

SHORT = {"episodes": 1, "progress": False}


def test_changed_looks_are_perceptions_fault(tmp_path):
    dark = gym.wrappers.TransformObservation(gym.make("ALE/Boxing-v5"), lambda frame: frame * 0, None)
    with pytest.warns(PerceptionWarning):
        report = evaluate_transfer("Boxing", env=dark, max_steps=250, **SHORT)
    report.save(tmp_path)
    summary = json.loads((tmp_path / "transfer.json").read_text())
    assert summary["drop"]["policy"]["mean"] == 0 and summary["drop"]["perception"]["mean"] > 10
    assert summary["warned"] and summary["gap"]["class_f_score"] == 0 and summary["gap"]["unhealthy_steps"] > 100
    assert "A PerceptionWarning came" in str(report) and "RAM, unchanged game" in str(report)


def skipping():
    return MaxAndSkipEnv(gym.make("ALE/SpaceInvaders-v5", frameskip=1))


def test_lives_and_clipped_rewards_leave_whole_games_at_their_own_score():
    summary = evaluate_transfer("SpaceInvaders", env=ClipRewardEnv(EpisodicLifeEnv(skipping())), **SHORT).summary
    for arm, env in (("pixels", MOCObjectWrapper(skipping())), ("ram", RAMObjectWrapper(skipping()))):
        agent, (vector, _), score, ended = load_agent("SpaceInvaders"), env.reset(seed=HELD_OUT_SEED), 0, False
        while not ended:
            vector, reward, ended, _, info = env.step(agent.predict(vector)[0])
            score += reward
        assert summary[arm]["returns"] == [score] and score > 100 and info["lives"] == 0


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: Monitor(EpisodicLifeEnv(env)),
        lambda env: gym.wrappers.AtariPreprocessing(env, 0, frame_skip=1, terminal_on_life_loss=True),
        lambda env: gym.wrappers.TransformReward(env, lambda reward: reward - 1),
    ],
)
def test_every_rollout_plays_whole_games(wrap):
    """The first is cut short in mid-game, so the second must not go on with it."""
    plain, wrapped = gym.make("ALE/Breakout-v5", frameskip=1), wrap(gym.make("ALE/Breakout-v5", frameskip=1))
    rollout(wrapped, None, [0], max_steps=200)
    (episode,) = rollout(wrapped, None, [3])
    assert [episode] == rollout(plain, None, [3]) and not episode.cut_short


@needs("hackatari")
def test_changed_rules_are_the_policys_fault():
    with warnings.catch_warnings():
        warnings.simplefilter("error", PerceptionWarning)
        summary = evaluate_transfer("Boxing", variant="one_armed", max_steps=250, **SHORT).summary
    assert summary["drop"]["policy"]["mean"] > 10 and summary["change"] == "one_armed"
    assert abs(summary["drop"]["perception"]["mean"]) < summary["drop"]["policy"]["mean"] / 2
    assert not summary["warned"] and summary["gap"]["class_f_score"] > 90


def test_a_mode_and_a_difficulty_reach_the_game():
    with pytest.warns(UserWarning, match="mode=1, difficulty=2"):
        assert "Pong with mode=1" in str(evaluate_transfer("Pong", mode=1, difficulty=2, max_steps=5, **SHORT))


@needs("hackatari")
def test_they_outlast_a_seeded_reset_of_a_variant():
    env = make_variant("Pong", 1, 2, ["lazy_enemy"])
    env.reset(seed=0)
    assert AtariSetup.of(env).variant == {"mode": 1, "difficulty": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": "ALE/Boxing-v5"}, "must play Pong, but it plays Boxing"),
        ({"env": "CartPole-v1"}, "no RAM twin"),
        ({"env": "Nothing-v0"}, "cannot make"),
        ({"env": "ALE/Pong-v5", "mode": 0}, "either env"),
        ({"mode": 9}, "no mode 9"),
    ],
)
def test_a_bad_change_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        evaluate_transfer("Pong", **change, **SHORT)


@needs("hackatari")
def test_the_command_takes_a_variant(capsys):
    run_command(
        ["agent", "transfer", "Pong-rules", "--variant", "lazy_enemy", "--episodes=1", "--max-steps=5", "--json"]
    )
    assert json.loads(capsys.readouterr().out)["change"] == "lazy_enemy"


@needs("hackatari")
def test_hackataris_own_difficulty_outlasts_a_seeded_reset_under_a_wrapper():
    with pytest.warns(UserWarning, match="difficulty=3"):
        env = MOCObjectWrapper(make_hackatari("Boxing", [], difficulty=3))
    env.reset(seed=0)
    assert AtariSetup.of(env).variant == {"difficulty": 3}


def test_a_model_over_tokens_with_all_actions_is_taken():
    frames = gym.make("ALE/Pong-v5", full_action_space=True)
    model = PPO("MlpPolicy", RAMObjectWrapper(frames, observation="tokens"), seed=0, device="cpu")
    model.policy.action_net.bias.data[17] = 9
    summary = evaluate_transfer("Pong", model, observation="tokens", env=frames, max_steps=20, **SHORT).summary
    assert summary["drop"]["policy"]["mean"] == 0 and summary["gap"]["steps"] == 20
