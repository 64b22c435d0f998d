"""`agent train --algorithm set-q`: `learn`'s learner on given objects."""

import json

import numpy as np
import pytest

from ocperception import make_env
from ocperception.agents import explain_decision, load_agent, train_agent
from ocperception.agents.set_q import loop
from ocperception.cli import main
from ocperception.evaluation.rollout.driver import play_episode, rollout


def follow_the_ball(objects, reward):
    return float(abs(objects["Player"].y - objects["Ball"].y) < 16) if "Ball" in objects else 0.0


def test_it_learns_a_reward_of_the_objects_and_reports_the_games_own(tmp_path):
    options = {"reward": follow_the_ball, "without": ["Enemy"], "hyperparameters": {"replays": 16}, "progress": False}
    trained = train_agent("Pong", tmp_path, algorithm="set-q", steps=5000, **options)
    assert trained.provenance["final_return"] < -15 and (tmp_path / "episodes.csv").read_text().count("\n") > 1

    agent, steps = load_agent(tmp_path), []
    rollout(agent.make_env(), agent, [0], max_steps=400, record=steps.append)  # Pixels, though it trained on RAM.
    seen = [step for step in steps if "Ball" in step.info["objects"].labels]
    gaps, vector = [abs(np.diff(step.info["objects"].centers[:2, 1])) for step in seen], seen[-1].observation
    assert np.mean(np.array(gaps) < 16) > 0.42  # Random play has 0.26.
    assert (agent.fingerprint, agent.without) == (trained.fingerprint, ("Enemy",))
    weights = explain_decision(agent, vector).objects
    assert weights["Enemy"] == 0 < weights["Player"]


def test_the_twins_noise_reaches_the_training_alone(tmp_path):
    clean, noisy = (
        train_agent("Pong", tmp_path / name, algorithm="set-q", steps=200, hyperparameters=noise, progress=False)
        for name, noise in (("clean", {}), ("noisy", {"position_noise": 2}))
    )
    assert noisy.provenance["recipe"] == clean.provenance["recipe"] | {"position_noise": 2}
    assert not np.array_equal(noisy.network.flat, clean.network.flat)
    np.testing.assert_array_equal(*(own.make_env("ram").reset(seed=0)[0] for own in (clean, noisy)))


def test_the_command_resumes_on_pixels_with_the_scenery(tmp_path, monkeypatch, capsys):
    command = ["agent", "train", "MsPacman", "--algorithm", "set-q", "--source", "pixels", "--out", str(tmp_path)]
    command += ["--steps", "300", "--checkpoint-every", "100", "--features", "present", "x", "y", "scenery"]
    real, saved_at = loop.save_checkpoint, []

    def save_and_stop_once(path, state):
        real(path, state)
        saved_at.append(state["used"])
        if state["used"] == 200:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", save_and_stop_once)
    with pytest.raises(SystemExit):
        main(command)
    with pytest.raises(SystemExit):
        main([*command, "--without", "Ghost"])
    assert "without" in capsys.readouterr().err
    main(command)
    assert saved_at == [0, 100, 200, 300, 300]
    env = make_env("MsPacman", features=("present", "x", "y", "scenery"))
    assert play_episode(env, load_agent(tmp_path, env=env), 0, max_steps=5).steps == 5


def test_an_unfinished_run_of_the_last_release_goes_on_without_the_new_parts(tmp_path, monkeypatch):
    added = {"by_looks": False, "grid": False, "neighbours": False, "forecast": 0}
    options, real = (
        {"algorithm": "set-q", "steps": 200, "checkpoint_every": 100, "progress": False},
        loop.save_checkpoint,
    )

    def save_as_it_did(path, state):
        state["learner"] = {name: state["learner"][name] for name in ("networks", "optimizer", "replay")}
        real(path, state)
        if state["used"]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_as_it_did)
        train_agent("Pong", tmp_path, hyperparameters=added, **options)
    record = json.loads((path := tmp_path / "unfinished-agent/run.json").read_text())
    settings = {key: own for key, own in record["settings"].items() if key.removeprefix("recipe.") not in added}
    del settings["player_hold"], settings["changed"]
    path.write_text(json.dumps(record | {"defaults": 2, "settings": settings}))
    for later in ({"player_hold": 3}, {"hyperparameters": {"dropout": 0.1}}):
        with pytest.raises(FileExistsError, match="other settings"):
            train_agent("Pong", tmp_path, **options, **later)
    assert train_agent("Pong", tmp_path, **options).provenance["recipe"].items() >= added.items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"envs": 4}, "one env"),
        ({"refine": "Pong"}, "Refining trains a dueling-dqn"),
        ({"hyperparameters": {"gamma": 0.9}}, "discount"),
        ({"hyperparameters": {"trace": 2}}, "trace should be"),
        ({"hyperparameters": {"dropout": 2}}, "dropout"),
        ({"hyperparameters": {"dropout": 0.1}, "source": "pixels"}, "Only objects from RAM take dropout"),
        ({"without": ["Enemi"]}, "Did you mean Enemy"),
        ({"without": ["Player", "Ball", "Enemy"]}, "would see nothing"),
        ({"features": ["x", "y"]}, "needs the features present"),
    ],
)
def test_what_it_cannot_do_is_refused_and_leaves_nothing(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train_agent("Pong", tmp_path / "out", algorithm="set-q", **options)
    assert not (tmp_path / "out").exists()
