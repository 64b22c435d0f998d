"""What a release stored opens whole in every later one."""

import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv
from support import ROOT, TINY_MODEL, needs_contrib, needs_gnn
from tqdm import tqdm

from ocperception import load_bundle, make_env
from ocperception.agents import load_agent
from ocperception.agents.recipe import AgentRecipe
from ocperception.agents.sb3.model import build_model
from ocperception.agents.sb3.progress import Progress
from ocperception.cli import run_command
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.models.space.elbo import ElboSettings
from ocperception.runs.checkpoint import load_checkpoint
from ocperception.runs.run_folder import open_run
from ocperception.sweep.grid import grid
from ocperception.sweep.runner import run_jobs
from ocperception.training.classes.table import read_table
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.fitting import train_detector
from ocperception.training.trainer.options import RunOptions

V1 = ROOT / "tests" / "fixtures" / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text())


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_bundle(device):
    (objects,) = load_bundle(V1 / "bundle", device=device).perceive(np.load(V1 / "frame.npy")[None])
    assert {"boxes": objects.boxes.tolist(), "labels": objects.labels.tolist()} == EXPECTED["bundle"]


@pytest.mark.parametrize(
    "algorithm",
    ["dueling-dqn", "ppo", *(pytest.param(name, marks=needs_contrib) for name in ("qr-dqn", "recurrent-ppo"))],
)
def test_agent(algorithm):
    observations = np.sin(np.arange(300.0).reshape(20, 15) ** 2).astype(np.float32)
    agent = load_agent(V1 / "agents" / algorithm, env=make_env("Pong"))
    assert agent.predict(observations, deterministic=True)[0].tolist() == EXPECTED["agents"][algorithm]


@pytest.mark.parametrize("name", ["crowds", "mirror"])
def test_agent_with_derived_features(name):
    """Saved weights hold the extractors to their exact values."""
    agent, expected = load_agent(V1 / "agents" / name), EXPECTED["agents"][name]
    vectors = np.load(V1 / "agents" / name / "vectors.npy")
    assert agent.predict(vectors)[0].tolist() == expected["actions"]
    np.testing.assert_allclose([agent.action_values(own).max() for own in vectors], expected["values"], atol=1e-4)


def test_slot_attention_bundle():
    (objects,) = load_bundle(V1 / "slot-bundle", device="cpu").perceive(Stacks(V1 / "dataset", "train")[2][3:])
    assert {"boxes": objects.boxes.tolist(), "labels": objects.labels.tolist()} == EXPECTED["slot-bundle"]


@needs_gnn
def test_students():
    frames = np.load(V1 / "students" / "frames.npz")["frames"]
    vectors = np.sin(np.arange(300.0).reshape(20, 15) ** 2).astype(np.float32)
    for name, observations in (("pixels", frames), ("vectors", vectors)):
        assert load_agent(V1 / "students" / name).predict(observations)[0].tolist() == EXPECTED["students"][name]


def test_class_table():
    bundle = load_bundle(V1 / "bundle")
    assert read_table(V1 / "classes.csv", replace(bundle.spec, renames={}), bundle.ridge.names) == bundle.spec


def test_sweep_result():
    jobs = grid("evaluate", ["Pong"], [0], {"frames": ["3"]})
    assert [own.result for own in run_jobs(None, jobs, V1 / "sweep", progress=False)] == [EXPECTED["sweep"]]


def test_sweep_table_of_results_that_lack_newer_scores(tmp_path, capsys):
    out = shutil.copytree(V1 / "sweep", tmp_path / "sweep")
    run_command(["sweep", "evaluate", "--games", "Pong", "--seeds", "0", "--vary", "frames=3", "--out", str(out)])
    assert "Class F-score" in capsys.readouterr().out


def test_data_set():
    stacks = Stacks(V1 / "dataset", "train")
    assert {"sum": stacks[2].sum(), "boxes": Labels(stacks)[2, 3].visible.boxes.tolist()} == EXPECTED["dataset"]


def test_unfinished_detector_run(toy_data, tmp_path):
    shutil.copytree(V1 / "unfinished-bundle", tmp_path / "unfinished-bundle")
    space, elbo = replace(TINY_MODEL, max_proposals=512), ElboSettings(reconstructed_frames=2)
    begun = TrainSettings(steps=200, pairs=2, motion="scenery", pasted=8, space=space, elbo=elbo)
    begun = with_earlier_defaults(begun, tmp_path / "unfinished-bundle/run.json", "bundle")
    with (
        pytest.raises(FileExistsError, match=r"\(pairs: 2, now 3\)"),
        open_run(tmp_path, "bundle", asdict(replace(begun, pairs=3)), overwrite=False),
    ):
        pass
    with open_run(tmp_path, "bundle", asdict(begun), overwrite=False) as run:
        before = load_checkpoint(run.checkpoint)["model"]["proposer.presence.weight"]
        model = train_detector(
            Stacks(toy_data, "train"),
            TrainSettings(
                steps=201, space=TINY_MODEL, matrix_rate=begun.matrix_rate, learning_rate=begun.learning_rate
            ),
            run,
            RunOptions(device="cpu", progress=False),
        )
    assert 0 < (model.proposer.presence.weight - before).abs().max() < 1e-4


def test_unfinished_agent_run():
    stored = json.loads((V1 / "agents" / "dueling-dqn" / "agent.json").read_text())["provenance"]["recipe"]
    env = make_env("Pong")
    model = build_model(
        "dueling-dqn", AgentRecipe(**stored).sized(stored["steps"], 1), DummyVecEnv([lambda: env]), env.schema, 0, "cpu"
    )
    Progress(tqdm(disable=True), V1 / "unfinished-agent" / "checkpoint.safetensors", 1).resume(model)
    assert model.num_timesteps == model.replay_buffer.size() == 32
    assert model.learn(4, reset_num_timesteps=False).num_timesteps == 36


@pytest.mark.parametrize("name", ["without", "rules"])
def test_agents_over_chosen_concepts(name):
    """Stored rules hold each concept that they name to its exact value."""
    folder = V1.with_name("v1-concepts")
    agent, expected = load_agent(folder / name), json.loads((folder / "expected.json").read_text())[name]
    length = len(agent.schema.feature_names)
    vectors = np.sin(np.arange(20.0 * length).reshape(20, length) ** 2).astype(np.float32)
    vectors[:, ::5] = vectors[:, ::5] > -0.7
    assert agent.predict(vectors)[0].tolist() == expected["actions"]
    if name == "rules":
        read = dict(zip(agent.concepts, agent.encode(vectors)[0], strict=True))
        assert read == pytest.approx(expected["concepts"], abs=0.02)
    else:
        np.testing.assert_allclose(agent.action_values(vectors).max(axis=1), expected["values"], atol=1e-4)


def test_a_set_q_agent():
    """Its weights mean something only with the inputs that are derived from the vector, so this holds those too."""
    folder = V1.with_name("v1-set-q")
    agent = load_agent(folder)
    length, of_slots = len(agent.schema.feature_names), slice(0, agent.schema.slot_entries, len(agent.schema.features))
    vectors = np.sin(np.arange(20.0 * length).reshape(20, length) ** 2).astype(np.float32)
    vectors[:, of_slots] = vectors[:, of_slots] > 0
    expected = json.loads((folder / "expected.json").read_text())
    np.testing.assert_allclose(agent.action_values(vectors), expected, atol=1e-4)
