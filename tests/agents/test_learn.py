"""`learn` from end to end, and `atari100k`."""

import json
import shutil
from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from support import ROOT
from toy_game import ToyGame

from ocperception import MOCObjectWrapper, load_bundle, make_env
from ocperception.agents import (
    LearnSettings,
    evaluate_learned,
    explain_agent,
    explain_decision,
    learn,
    load_agent,
    train_agent,
)
from ocperception.agents.atari100k.grid import chosen_games, jobs_for
from ocperception.agents.atari100k.references import BASELINES
from ocperception.agents.atari100k.summary import summarize_runs
from ocperception.agents.learning import learn as learning
from ocperception.agents.learning import scoring, sight
from ocperception.agents.learning import stages as learning_stages
from ocperception.agents.set_q import loop
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.training import memory
from ocperception.cli import main
from ocperception.evaluation.rollout.driver import rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.sweep import runner
from ocperception.training.classes import broadening
from ocperception.training.classes.editing import edit_classes
from ocperception.training.pipeline import stages


@pytest.fixture(autouse=True)
def brief(monkeypatch, tmp_path):
    monkeypatch.setattr(broadening, "_FRAMES", 50)
    monkeypatch.setattr(learning, "_GIF_STEPS", 5)
    monkeypatch.setattr(scoring, "MAX_STEPS", 90)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shipped_network(monkeypatch):
    """In place of the detector's gradient steps, which see stored frames only."""
    monkeypatch.setattr(stages, "train_network", lambda stacks, *_: load_bundle(stacks.game).network)


def stop_at_a_checkpoint(patch):
    real = loop.save_checkpoint

    def save_and_stop(path, state):
        real(path, state)
        if state["used"]:
            raise KeyboardInterrupt

    patch.setattr(learning_stages, "_CHECKPOINT_EVERY", 1000)
    patch.setattr(loop, "save_checkpoint", save_and_stop)


class KeepMiddle(gym.Wrapper):
    """Pays for each step in which the bar is near the middle, where it cannot stay without seeing its place."""

    steps = 0

    def step(self, action):
        self.steps += 1
        frame, _, terminated, truncated, info = self.env.step(action)
        return frame, float(abs(info["true_boxes"][0, 0] - 33) < 7), terminated, truncated, info


def test_an_env_is_learned_from_nothing_through_an_interruption(monkeypatch, tmp_path):
    settings, env = LearnSettings(watch_steps=1200, detector_steps=250, replays=16), KeepMiddle(ToyGame())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_at_a_checkpoint(patch)
        learn(env, "toy", 5000, settings=settings, progress=False)
    with pytest.raises(FileExistsError, match="steps: 5000, now 6000"):
        learn(env, "toy", 6000, settings=settings, progress=False)
    load_bundle("Pong").save("toy")
    with pytest.raises(FileExistsError, match=r"already holds bundle\.json"):
        learn(env, "toy", 5000, settings=settings, progress=False)
    (tmp_path / "toy/bundle.json").unlink()
    agent = learn(env, "toy", 5000, settings=settings, episodes=3, progress=False)

    assert env.steps == 5000 + 3 * 90 + 5  # The score's episodes and the GIF come on top.
    assert agent.schema.class_names[0] == "Player" and agent.provenance["score"]["mean"] > 40
    with pytest.raises(FileExistsError, match="already holds"):
        learn(env, "toy", 5000, settings=settings, progress=False)

    shutil.move("toy", "moved")
    wrapped = MOCObjectWrapper(ToyGame(), "moved")
    loaded, vector = load_agent("moved", env=wrapped), wrapped.reset(seed=0)[0]
    assert (loaded.fingerprint, loaded.trained_for.bundle) == (agent.fingerprint, str(tmp_path / "moved"))
    assert loaded.action_values(vector) == pytest.approx(agent.action_values(np.stack([vector, vector]))[1], abs=1e-4)
    assert "Player" in explain_decision(loaded, vector).objects and (tmp_path / "moved/play.gif").is_file()
    again = evaluate_learned("moved", MOCObjectWrapper(env, "moved"), episodes=3, progress=False)
    assert again["returns"] == agent.provenance["score"]["returns"]
    with pytest.raises(ValueError, match=r"make_env\(env="):
        explain_agent("moved")
    for action in range(4):
        held = rollout(env, lambda steps, action=action: [action], range(HELD_OUT_SEED, HELD_OUT_SEED + 3))
        assert np.mean([episode.score for episode in held]) < again["mean"] - 20


def test_learn_stays_within_its_steps_never_reads_ram_and_plays_as_scored(shipped_network, monkeypatch, capsys):
    frames, learned_from, replayed = [], [], []

    def forbidden(*_):
        raise AssertionError("RAM or a snapshot was used")

    class Watched(ale_py.ALEInterface):
        getRAM = setRAM = cloneState = cloneSystemState = restoreState = restoreSystemState = forbidden

        def act(self, *arguments):
            frames.append(self.getFloat("repeat_action_probability"))
            return super().act(*arguments)

    def score(*arguments):
        learned_from.append(len(frames))
        return scoring.score_agent(*arguments)

    def learner(*arguments):
        replayed.append((own := QLambda(*arguments)).replay)
        return own

    command = ["learn", "boxing", "--steps", "2400", "--watch-steps", "300", "--replays", "2", "--episodes", "1"]
    command += ["--refits", "1"]
    with monkeypatch.context() as patch:
        patch.setattr(learning_stages, "QLambda", learner)
        patch.setattr(ale_py, "ALEInterface", Watched)
        patch.setattr(learning, "score_agent", score)
        patch.setattr(scoring, "MAX_STEPS", 500)
        with monkeypatch.context() as first, pytest.raises(SystemExit):
            stop_at_a_checkpoint(first)  # Before the detector is fitted again.
            main([*command, "--out", "mine"])
        main([*command, "--out", "mine"])
    assert 0.98 * 4 * 2400 < learned_from[0] <= 4 * 2400 and not any(frames)
    assert 0.98 * 2400 < replayed[-1].size <= 2400
    printed, loaded = capsys.readouterr().out, {}
    exec("\n".join(printed.splitlines()[-3:]), loaded)
    agent = loaded["agent"]
    returns = agent.provenance["score"]["returns"]
    assert "a human 12.1" in printed
    assert "agent" in load_bundle("mine").provenance["data"]["play"] and Path("mine/curve.png").is_file()

    env = make_env("Boxing", bundle="mine")
    assert env.bundle.provenance["classes"] == "clusters" and env.schema.scenery
    assert [plain_play(agent, own, 500)[0] for own in (env, loaded["env"])] == [returns[0]] * 2
    with pytest.warns(UserWarning, match=r"not trained with repeat_action_probability=0\.25"):
        agent.check_env(MOCObjectWrapper(gym.make("ALE/Boxing-v5"), "mine"))
    for option in ("--agent", "--bundle"):
        main(["record", "Boxing", option, "mine", "--steps", "2"])
        assert "an agent on Boxing" in capsys.readouterr().out


def test_freeway_is_learned_on_the_emulator(monkeypatch):
    """With a finished detector, to save time. Any will do."""
    monkeypatch.setattr(sight, "train_bundle", lambda game, folder, *_, **__: load_bundle(game).save(folder))
    monkeypatch.setattr(scoring, "MAX_STEPS", 600)
    agent = learn("Freeway", "out", 9000, episodes=1, progress=False)
    assert agent.provenance["score"]["mean"] >= 4  # In these 600 steps. Random actions never get across.


def plain_play(agent, env, steps):
    """The score and the actions of a user's own loop."""
    agent.reset(HELD_OUT_SEED)
    (vector, _), score, actions = env.reset(seed=HELD_OUT_SEED), 0, []
    for _ in range(steps):
        actions.append(int(agent.predict(vector)[0]))
        vector, reward, *_ = env.step(actions[-1])
        score += reward
    return score, actions


def test_a_released_result_plays_as_it_did_whatever_its_classes_are_called(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/v1-learn", tmp_path / "mine")
    expected, agent = json.loads((folder / "expected.json").read_text()), load_agent(folder)
    assert plain_play(agent, agent.make_env(), len(expected))[1] == expected

    def edit(rows):
        (folder / "classes.csv").write_text("found,name,capacity\n" + "".join(f"{row},1\n" for row in rows))
        edit_classes(folder)
        return make_env("Pong", bundle=folder)

    found = ("Player", "ObjectA", "ObjectB", "ObjectC")
    for names in (("Bat", "ObjectB", "ObjectA", "Thing"), ("ObjectA", "Player", "ObjectB", "ObjectC")):
        env = edit(map(",".join, zip(found, names, strict=True)))
        renamed = load_agent(folder, env=env)
        assert renamed.schema.class_names == names and plain_play(renamed, env, len(expected))[1] == expected
    with pytest.raises(ValueError, match="order has changed"):
        load_agent(folder, env=edit(["Player,Player", "ObjectB,ObjectA", "ObjectA,ObjectB", "ObjectC,ObjectC"]))


def test_a_released_grid_is_reported_with_its_marks(capsys):
    shutil.copytree(ROOT / "tests/fixtures/v1-atari100k", "grid")
    with pytest.raises(SystemExit):  # It is of another recipe.
        main(["atari100k", "Assault", "--out", "grid"])
    assert "other settings" in capsys.readouterr().err
    main(["atari100k", "--out", "grid", "--report-only"])
    lines = capsys.readouterr().out.splitlines()
    assert "Below random play: CrazyClimber." in lines[-1] and "health was under 0.5" in lines[-1]
    marked = [own for line in lines if line.startswith("|") for own in line.split() if own[-1] in "†‡"]
    assert marked == ["559.5‡", "4,530.0†"]


def test_outside_games_have_a_row_of_their_own_and_unfinished_seeds_none():
    names = chosen_games(["pong", "boxing"], outside=True)
    run = {"steps": 1, "episodes": 1, "seed": 1, "cpu_minutes": 1, "has_player": True}
    runs = [run | {"game": game, "score": {"mean": BASELINES[game][game == "Pong"], "health": 1}} for game in names]
    found = summarize_runs(runs)["aggregates"]
    gaps = {name: (own["games"], own["optimality_gap"]["value"]) for name, own in found.items()}
    assert gaps == {"all": (2, 0.5), "tuned": (1, 0), "untuned": (1, 1), "outside": (6, 1)}
    assert "outside" not in summarize_runs(runs[:-1])["aggregates"]
    assert summarize_runs(runs[:-1])["unfinished"] == ["outside"]
    assert not summarize_runs([*runs, *(own | {"seed": 2} for own in runs[:2])])["unfinished"]
    mended = summarize_runs([*runs, runs[0] | {"game": "Asterix"}])["aggregates"]
    assert (mended["untuned"]["games"], mended["untouched"]["games"]) == (2, 1)
    assert "all" not in summarize_runs([*runs, runs[0] | {"seed": 2}])["aggregates"]


def test_a_run_that_would_outgrow_the_memory_is_refused_at_the_start(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "memory_limit", lambda: 6 * 10**9)
    with pytest.raises(ValueError, match=r"25.0 GB, and there are 6.0, enough for 1,041,666. Choose fewer steps"):
        learn("Pong", "out", 5_000_000)
    with pytest.raises(ValueError, match="fewer steps or workers"):
        jobs_for(["Pong"], [1, 2], 1_000_000, 1, LearnSettings(), workers=2)
    with pytest.raises(ValueError, match="fewer steps"):
        train_agent("Pong", "out", algorithm="set-q", steps=5_000_000, features=LearnSettings().features)
    with pytest.raises(ValueError, match="smaller buffer_size"):
        train_agent("Pong", "out", steps=10**8, hyperparameters={"buffer_size": 10**8})
    assert not any(tmp_path.iterdir())


def test_a_grid_is_resumed_and_set_beside_the_published_results(shipped_network, monkeypatch, capsys):
    monkeypatch.setattr(runner, "_launch_locally", lambda task: task())
    command = ["atari100k", "boxing", "--out", "grid", "--steps", "400", "--episodes", "1", "--workers", "1"]
    main([*command, "--seeds", "4", "--json"])
    boxing = json.loads(capsys.readouterr().out)["games"]["Boxing"]
    assert boxing["normalized"] == pytest.approx([(boxing["scores"][0] - 0.1) / 12])
    monkeypatch.setattr(runner, "_launch_locally", None)
    main([*command, "--seeds", "4"])
    printed = capsys.readouterr().out
    assert "SPR" in printed and "unlike ours" in printed

    monkeypatch.setattr(runner, "_launch_locally", lambda task: task())
    Path("grid/Boxing-4/result.json").unlink()
    weights = load_agent("grid/Boxing-4").fingerprint
    with pytest.raises(SystemExit):
        main([*command, "--seeds", "4", "--trace", "0"])
    assert "an agent with other settings" in capsys.readouterr().err
    main([*command, "--seeds", "4", "--episodes", "2"])
    scored = json.loads(Path("grid/Boxing-4/result.json").read_text())["result"]["score"]["returns"]
    assert scored[:1] == boxing["scores"] and len(scored) == 2 and load_agent("grid/Boxing-4").fingerprint == weights
    with pytest.raises(SystemExit):
        main(["atari100k", "Tennis", "--out", "grid"])
    assert "does not have Tennis" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("game", "steps", "message"),
    [
        ("Pongg", 1000, "Did you mean Pong"),
        ("Pong", 10, "steps must be"),
        (gym.make("CartPole-v1"), 1000, "not uint8 RGB"),
        (gym.wrappers.TransformAction(ToyGame(), round, gym.spaces.Box(0, 3)), 1000, "discrete actions"),
    ],
)
def test_unfit_input_is_refused_and_leaves_nothing(game, steps, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        learn(game, "out", steps)
    assert not (tmp_path / "out").exists()
