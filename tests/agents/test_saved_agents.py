import copy
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support import ROOT, needs_contrib, run_python, vectors

from ocperception import make_env
from ocperception.agents import evaluate_transfer, load_agent, train_agent
from ocperception.agents.agent.sb3_policy import acting_part
from ocperception.agents.algorithms import ALGORITHMS, SB3Algorithm
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3 import progress, trainer
from ocperception.agents.sb3.model import build_model
from ocperception.agents.sb3.recipes import recipe_for
from ocperception.cli import main
from ocperception.evaluation.rollout.driver import play_episode, rollout
from ocperception.formats.files import FormatError
from ocperception.formats.store import shipped
from ocperception.games import checked_games
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.training.classes.editing import edit_classes

SMALL = {"source": "pixels", "envs": 1, "progress": False}


# One episode, so three standard deviations below the means in docs/results/agents.md.
@pytest.mark.parametrize(("game", "least"), [("Pong", 14), ("Boxing", 76)])
def test_shipped_agents_were_trained_on_ram_and_win_from_pixels(game, least):
    agent = load_agent(game)
    env = agent.make_env()
    assert (agent.algorithm, agent.provenance["source"]) == ("dueling-dqn", "ram")
    episode = play_episode(env, agent, seed=4242)
    assert episode.score >= least and not episode.cut_short


@pytest.mark.parametrize("game", sorted(shipped("agent").keys() & shipped("bundle").keys() - checked_games().keys()))
def test_shipped_set_q_agents_were_trained_on_ram_and_beat_random_play_from_pixels(game):
    agent = load_agent(game)
    assert (agent.algorithm, agent.provenance["source"]) == ("set-q", "ram")
    env = agent.make_env()
    own, at_random = (play_episode(env, policy, 4242, max_steps=800).score for policy in (agent, None))
    assert own > 1.5 * at_random


@pytest.mark.parametrize("name", ["AirRaid-rules", "Boxing-rules", "MsPacman-set-q", "SpaceInvaders-set-q"])
def test_further_agents_beat_random_play_from_pixels(name):
    agent = load_agent(name)
    env = agent.make_env()
    own, at_random = (play_episode(env, policy, 4242, max_steps=1200).score for policy in (agent, None))
    assert own > 1.5 * at_random + 20


@pytest.mark.parametrize("game", checked_games())
def test_the_recipes_are_those_that_made_the_shipped_agents(game):
    made, schema = load_agent(game).provenance, load_agent(game).schema
    while run := made:
        made = run.get("refines")
        today = recipe_for("dueling-dqn", game, schema, refine="refines" in run)
        used = AgentRecipe(**{name: run["recipe"][name] for name in asdict(today) if name in run["recipe"]})
        assert run["source"] == "ram"
        assert json.loads(json.dumps(asdict(used))) == json.loads(json.dumps(asdict(today)))


def test_the_default_algorithm_is_set_q_where_no_recipe_is_tuned(tmp_path):
    assert train_agent("Freeway", tmp_path, steps=8, **SMALL).algorithm == "set-q"


def test_an_agent_finds_its_env_after_a_move_and_follows_new_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edit_classes("Pong", out="work/bundle")
    options = {"bundle": "work/bundle", "features": ("present", "x", "y"), "without": ["Enemy"], "steps": 8}
    trained = train_agent("Pong", "work/agent", **options, **SMALL)
    seen = vectors(trained.make_env(), 40)
    monkeypatch.chdir(shutil.move("work", "moved"))
    Path("bundle/classes.csv").write_text("found,name,capacity\nPlayer,Bat,1\nBall,Enemy,1\nEnemy,Ball,1\n")
    edit_classes("bundle")
    agent = load_agent("agent")
    assert agent.without == ("Ball",) and agent.make_env("ram").schema.class_names == ("Bat", "Enemy", "Ball")
    np.testing.assert_array_equal(agent.action_values(vectors(agent.make_env(), 40)), trained.action_values(seen))
    load_agent("Pong", env=make_env("Pong", bundle="bundle"))
    shutil.rmtree("bundle")
    with pytest.raises(FileNotFoundError, match="which is gone"):
        load_agent("agent").make_env()


@pytest.mark.parametrize("algorithm", ["ppo", pytest.param("recurrent-ppo", marks=needs_contrib)])
def test_the_observation_alone_gives_the_play_that_is_scored(algorithm):
    agent, steps = load_agent(ROOT / "tests/fixtures/v1/agents" / algorithm), []
    rollout(agent.make_env("ram"), agent, [0], max_steps=80, record=steps.append)
    for _ in range(2):
        assert [agent.predict(step.observation)[0] for step in steps[:-1]] == [step.action for step in steps[1:]]
        agent.reset()


def test_the_slot_order_matters_only_to_an_agent_that_reads_it(tmp_path):
    arrival = make_env("MsPacman", source="ram", features=("x", "y"), slot_order="arrival")
    by_slot = train_agent("MsPacman", tmp_path, features=("x", "y"), steps=8, envs=1, progress=False)
    with pytest.raises(ValueError, match="slot_order: expected position, got arrival"):
        by_slot.check_env(arrival)
    by_nearness = load_agent("MsPacman", env=make_env("MsPacman", source="ram"))
    assert by_nearness.make_env("ram").schema.slot_order == "arrival"


def test_a_recipe_reads_any_features():
    schema = load_agent("Carnival").schema.with_features(("x", "y"))
    assert "nearest" not in recipe_for("dueling-dqn", "Carnival", schema).network


@pytest.mark.parametrize(
    "algorithm",
    ["dueling-dqn", "ppo", *(pytest.param(name, marks=needs_contrib) for name in ("qr-dqn", "recurrent-ppo"))],
)
def test_each_algorithm_saves_what_it_trained(tmp_path, monkeypatch, algorithm):
    models = []
    monkeypatch.setattr(trainer, "build_model", lambda *options: models.append(build_model(*options)) or models[0])
    trained = train_agent("pong", tmp_path, algorithm=algorithm, features=("x", "y"), steps=256, **SMALL)
    env = make_env("Pong", features=("x", "y"))
    loaded = load_agent(tmp_path, env=env)
    assert (loaded.game, loaded.schema, loaded.frame_skip) == ("Pong", env.schema, 4)
    torch.testing.assert_close(*(acting_part(owner.policy).state_dict() for owner in (models[0], loaded)))
    observations = np.random.default_rng(0).uniform(-1, 1, (200, 6)).astype(np.float32)
    np.testing.assert_array_equal(*(agent.predict(observations, deterministic=True)[0] for agent in (trained, loaded)))
    assert play_episode(env, loaded, 0, max_steps=5).steps == 5
    with pytest.raises(FileExistsError, match="--overwrite"):
        train_agent("Pong", tmp_path, algorithm=algorithm, steps=256, **SMALL)


def test_a_new_algorithm_is_one_entry(tmp_path, monkeypatch):
    options = {"learning_starts": 8, "buffer_size": 100}
    recipe = AgentRecipe(steps=64, envs=1, learning_rate=1e-3, network={"net_arch": [8]}, options=options)
    entry = SB3Algorithm(name="mine", model="stable_baselines3:DQN", recipe=recipe, refinement={})
    monkeypatch.setitem(ALGORITHMS, entry.name, entry)
    first = train_agent("Pong", tmp_path / "first", algorithm="mine", hyperparameters={"gamma": 0.5}, progress=False)
    train_agent("Pong", tmp_path / "second", algorithm="mine", refine=first, progress=False)
    agent, seen = load_agent(tmp_path / "second"), vectors(make_env("Pong", source="ram"), 20)
    assert type(agent.policy).__name__ == "DQNPolicy" and agent.fingerprint != first.fingerprint
    assert agent.action_values(seen).argmax(axis=1).tolist() == agent.predict(seen, deterministic=True)[0].tolist()


@pytest.mark.parametrize("algorithm", ["dueling-dqn", "ppo"])
def test_an_interrupted_run_resumes(tmp_path, monkeypatch, algorithm):
    saves = []

    def save_and_interrupt_once(path, state):
        save_checkpoint(path, state)
        saves.append(load_checkpoint(path))
        if len(saves) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "save_checkpoint", save_and_interrupt_once)
    options = {"algorithm": algorithm, "steps": 384, "checkpoint_every": 128, **SMALL}
    with pytest.raises(KeyboardInterrupt):
        train_agent("Pong", tmp_path, **options)
    with pytest.raises(FileNotFoundError, match="not finished"):
        load_agent(tmp_path)
    resume, resumed = progress.Progress.resume, {}

    def resume_and_look(self, model):
        resume(self, model)
        resumed.update(
            copy.deepcopy(
                {"policy": model.policy.state_dict(), "moments": model.policy.optimizer.state_dict()["state"]}
            )
        )

    monkeypatch.setattr(progress.Progress, "resume", resume_and_look)
    train_agent("Pong", tmp_path, **options)
    assert saves[0]["optimizer"]["state"]
    torch.testing.assert_close(resumed, {"policy": saves[0]["policy"], "moments": saves[0]["optimizer"]["state"]})
    assert [state["steps"] for state in saves] == [128, 256]
    if algorithm == "dueling-dqn":
        first, second = (state["buffer"]["observations"] for state in saves)
        assert len(second) == 256 and (second[:128] == first).all()
    assert load_agent(tmp_path).provenance["recipe"]["steps"] == 384


def test_hyperparameters_reach_the_model_and_the_record(tmp_path, monkeypatch):
    models = []
    monkeypatch.setattr(trainer, "build_model", lambda *options: models.append(build_model(*options)) or models[0])
    changes = {"gamma": 0.5, "learning_rate": 0.01, "prioritized": False, "max_grad_norm": 0.5}
    recipe = train_agent("Pong", tmp_path, steps=8, hyperparameters=changes, **SMALL).provenance["recipe"]
    model = models[0]
    assert (model.gamma, model.lr_schedule(1), model.prioritized, model.max_grad_norm) == (0.5, 0.01, False, 0.5)
    assert all(getattr(model, name) == recipe["options"][name] for name in ("gamma", "learning_starts"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"gae_lambda": 1}, "one of .*gamma"), ({"batch_size": 0.5}, "whole"), ({"gap_weight": 2}, "from 0 to 1")],
)
def test_bad_hyperparameters_are_refused(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=cause):
        train_agent("Pong", tmp_path / "agent", steps=8, hyperparameters=changes, **SMALL)
    assert not (tmp_path / "agent").exists()


def test_saving_replaces_an_agent_only_when_asked(tmp_path):
    load_agent("Pong").save(tmp_path)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        load_agent("Boxing").save(tmp_path)
    assert load_agent(tmp_path).game == "Pong"
    load_agent("Boxing").save(tmp_path, overwrite=True)
    assert load_agent(tmp_path).game == "Boxing"


def test_a_new_process_gives_the_same_actions(tmp_path):
    observations = vectors(make_env("Pong"), 100)
    np.save(tmp_path / "observations.npy", observations)
    program = (
        "import sys, numpy; from ocperception.agents import load_agent;"
        "print(load_agent('Pong').predict(numpy.load(sys.argv[1]), deterministic=True)[0].tolist())"
    )
    actions = json.loads(run_python("-c", program, tmp_path / "observations.npy").stdout)
    assert actions == load_agent("Pong").predict(observations, deterministic=True)[0].tolist() and len(set(actions)) > 1


@pytest.mark.parametrize(
    ("make", "difference"),
    [
        (lambda: make_env("Pong", features=("x", "y")), r"features: expected .* got \('x', 'y'\)"),
        (lambda: DummyVecEnv([lambda: make_env("Boxing")]), "game: expected Pong, got Boxing"),
        (lambda: make_env("Pong", full_action_space=True), "actions: expected"),
        (lambda: gym.wrappers.FrameStackObservation(make_env("Pong"), 4), r"observations: .* got \(4, 15\)"),
        (lambda: gym.wrappers.NormalizeObservation(make_env("Pong")), "normalises"),
        (lambda: VecNormalize(DummyVecEnv([lambda: make_env("Pong")])), "normalises"),
        (lambda: gym.make("ALE/Pong-v5"), "needs an env that gives object vectors"),
    ],
)
def test_an_unfitting_env_is_refused_by_its_difference(make, difference):
    with pytest.raises(ValueError, match=difference):
        load_agent("Pong", env=make())


def test_a_vector_of_another_schema_is_refused():
    with pytest.raises(ValueError, match=r"expects vectors of shape \(15,\)"):
        load_agent("Pong").predict(np.zeros(6, np.float32))


def test_another_frame_skip_gives_one_warning():
    env = make_env("Pong", source="ram", frameskip=2)
    with pytest.warns(UserWarning, match="not trained with frameskip=2") as caught:
        load_agent("Pong", env=env)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 9}, "Upgrade"),
        ({"network": {"net_arch": [10**9]}}, "net_arch"),
        ({"network": {"net_arch": [8]}}, "does not describe"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, change, cause):
    path = shutil.copytree(shipped("agent")["Pong"], tmp_path / "agent") / "agent.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(FormatError, match=rf"agent\.json.*{cause}"):
        load_agent(path.parent)


def test_the_transfer_report_exposes_a_faulty_bundle(tmp_path):
    from ocperception import load_bundle

    bundle = load_bundle("Pong")
    bundle.ridge.weights[1] = -1e6  # Never a ball.
    bundle.save(tmp_path)
    report = evaluate_transfer("Pong", bundle=tmp_path, episodes=2, max_steps=400, progress=False)
    report.save(tmp_path)
    summary = json.loads((tmp_path / "transfer.json").read_text())
    assert report.retention < 0.5 and f"Retention: {report.retention:.3f}" in str(report)
    assert summary["ram"]["cut_short"] == 2 and (tmp_path / "worst_frames.png").exists()
    assert np.diff(sorted(summary["gap"]["worst_steps"])).min() >= 15
    ball = summary["gap"]["classes"]["Ball"]
    assert ball["misses"] + ball["wrong_classes"] == ball["objects"] > 100
    actions = summary["actions"]
    assert next(iter(actions["causes"])) == "Ball" and actions["causes"]["Ball"]["features"].keys() == {"present"}
    assert actions["differ"] > actions["noise_floor"] > 0 and f"actions in {actions['differ']:.1%}" in str(report)


def test_refining_starts_from_the_given_agent(tmp_path):
    start = load_agent("Pong")
    refined = train_agent("Pong", tmp_path, refine=start, steps=8, **SMALL)
    changes = [
        (new - old).abs().max()
        for new, old in zip(refined.policy.q_net.parameters(), start.policy.q_net.parameters(), strict=True)
    ]
    assert 0 < max(changes) < 0.02
    assert load_agent(tmp_path).provenance["refines"] == start.provenance
    with pytest.raises(ValueError, match="game: expected Pong, got Boxing"):
        train_agent("Boxing", tmp_path / "other", refine="Pong", steps=8, **SMALL)


@pytest.mark.filterwarnings("ignore:.*frameskip=2")
def test_refining_inherits_the_input_and_never_replaces_its_start(tmp_path):
    bundle = shutil.copytree(shipped("bundle")["Pong"], tmp_path / "bundle")
    options = {"steps": 8, "bundle": bundle, "seed": np.int64(1), **SMALL}
    train_agent("Pong", tmp_path / "start", features=("x", "y"), frame_skip=2, **options)
    refined = train_agent("Pong", tmp_path / "refined", refine=tmp_path / "start", steps=8, envs=1, progress=False)
    assert (refined.schema.features, refined.frame_skip) == (("x", "y"), 2)
    assert (refined.trained_for.source, refined.trained_for.bundle) == ("pixels", str(options["bundle"]))
    with pytest.raises(ValueError, match="would be lost"):
        train_agent("Pong", tmp_path / "start", refine=tmp_path / "start", overwrite=True, **options)


def test_a_stored_agent_of_version_2_has_its_env_and_its_play():
    folder = ROOT / "tests/fixtures/v2-agent"
    agent, steps = load_agent(folder), []
    rollout(agent.make_env("ram"), agent, [0], max_steps=60, record=steps.append)
    played = {"first_frame": steps[0].info["episode_frame_number"], "actions": [step.action for step in steps[1:]]}
    assert played == json.loads((folder / "expected.json").read_text()) and agent.without == ("Enemy", "Ball.miss_y")


def test_the_demo_shows_any_shipped_agent_and_a_recording_every_class(tmp_path, capsys):
    for command, player in (("demo", "an agent"), ("record", "random play")):
        main([command, "Assault", "--steps", "2", "--out", str(tmp_path / f"{command}.gif")])
        assert f"{player} on Assault" in capsys.readouterr().out
