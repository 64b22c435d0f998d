import numpy as np
import pytest
from stable_baselines3.common.monitor import Monitor
from toy_game import ENV_ID

from ocperception import make_env
from ocperception.agents import distill_agent, train_agent
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.training.rehearsal import LENGTH, Rehearsal, check_rehearsal


def play(env, seed=None):
    """The vectors, rewards and infos of an episode in which nothing is pressed."""
    vector, info = env.reset(seed=seed)
    steps, is_over = [(vector, 0, info)], False
    while not is_over:
        vector, reward, *ends, info = env.step(0)
        steps.append((vector, reward, info))
        is_over = any(ends)
    return tuple(zip(*steps, strict=True))


@pytest.mark.parametrize("game", ["Pong", "SpaceInvaders"])
def test_half_of_the_steps_repeat_the_moments_before_a_setback(game):
    env = Rehearsal(Monitor(make_env(game, source="ram")))
    whole, _, infos = play(env, seed=0)
    assert "episode" in infos[-1]
    rehearsed = 0
    while rehearsed < len(whole) - 1:
        vectors, rewards, infos = play(env)
        assert len(vectors) <= LENGTH + 1 and not any("episode" in info for info in infos)
        assert any(np.array_equal(vectors[0], own) for own in whole)
        assert min(rewards[:50]) < 0 or infos[:50][-1]["lives"] < infos[0]["lives"]
        rehearsed += len(vectors) - 1
    assert "episode" in play(env)[2][-1]


def test_training_rehearses_and_its_curve_has_whole_games_only(tmp_path):
    changes = {"learning_starts": 2000}
    options = {"steps": 1500, "envs": 1, "hyperparameters": changes, "progress": False}
    assert train_agent("Pong", tmp_path, rehearse=True, **options).provenance["rehearse"]
    [(step, score)] = np.loadtxt(tmp_path / "episodes.csv", delimiter=",", skiprows=1, ndmin=2)
    assert step > 700 and score < -15


def test_rules_are_fitted_to_rehearsals_too(tmp_path):
    options = {"leaves": 2, "rounds": 1, "episodes": 1, "max_steps": 240, "progress": False}
    steps = [distill_agent("Pong", tmp_path / str(own), rehearse=own, **options).provenance["steps"] for own in (0, 1)]
    assert steps == [480, 960]


def test_what_cannot_rehearse_is_refused(tmp_path):
    with pytest.raises(ValueError, match="choose dueling-dqn"):
        train_agent("Pong", tmp_path, algorithm="set-q", rehearse=True)
    with pytest.raises(ValueError, match="Only an ALE game"):
        check_rehearsal(True, EnvDescription.of_game(ENV_ID))
