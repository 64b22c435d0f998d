"""Batches, devices, sizes and changed inputs, for agents and their tasks."""

import copy
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import ROOT, needs_gnn

from ocperception import load_bundle
from ocperception.agents import load_agent, train_agent
from ocperception.agents.agent import loading
from ocperception.agents.sb3.progress import Progress
from ocperception.agents.tasks.pictures import load_digit_images
from ocperception.training.classes.editing import edit_classes

V1 = ROOT / "tests/fixtures/v1"


@pytest.mark.parametrize("name", ["mirror", "crowds"])
def test_a_batch_gets_a_row_of_values_each(name):
    agent, vectors = load_agent(V1 / "agents" / name), np.load(V1 / "agents" / name / "vectors.npy")
    values = agent.action_values(vectors)
    np.testing.assert_allclose(values, [agent.action_values(own) for own in vectors], atol=1e-4)
    assert values.argmax(axis=1).tolist() == agent.predict(vectors)[0].tolist()
    assert agent.action_values(vectors[:1]).shape == (1, agent.action_space.n)
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        np.testing.assert_array_equal(twin.action_values(vectors), values)


def test_every_algorithm_values_the_actions_that_it_chooses():
    vectors = np.sin(np.arange(300.0).reshape(20, 15) ** 2).astype(np.float32)
    for agent in map(load_agent, (V1 / "agents/ppo", "Pong-rules")):
        assert agent.action_values(vectors).argmax(axis=1).tolist() == agent.predict(vectors)[0].tolist()
    assert load_agent(V1 / "agents/ppo").action_values(vectors).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("name", ["agents/dueling-dqn", pytest.param("students/vectors", marks=needs_gnn)])
def test_inputs_go_to_the_networks_device(name, monkeypatch):
    """The meta device stands in for a GPU. It computes nothing, so the network is stopped at its door."""

    def stop(network, inputs):
        raise InterruptedError(getattr(inputs[0], "appearances", inputs[0]).device)

    monkeypatch.setattr(loading, "torch_device", str)
    agent = load_agent(V1 / name, device="meta")
    is_student = name.startswith("students")
    (agent.network if is_student else agent.policy.q_net.features_extractor).register_forward_pre_hook(stop)
    with pytest.raises(InterruptedError, match="meta"):
        (agent.predict if is_student else agent.action_values)(np.ones(15, np.float32))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@needs_gnn
def test_agents_and_students_on_cuda():
    vectors, frames = np.ones((2, 15), np.float32), np.load(V1 / "students/frames.npz")["frames"]
    values = [load_agent("Pong", device=device).action_values(vectors) for device in ("cpu", "cuda")]
    np.testing.assert_allclose(*values, atol=1e-3)
    actions = [load_agent(V1 / "students/pixels", device=device).predict(frames)[0] for device in ("cpu", "cuda")]
    np.testing.assert_array_equal(*actions)


def test_a_buffer_beyond_memory(tmp_path, monkeypatch):
    def zeros(shape, *arguments, zeros=np.zeros, **options):
        if np.prod(shape) > 10**9:  # Some systems would promise the memory.
            raise MemoryError("Unable to allocate 400 GiB")
        return zeros(shape, *arguments, **options)

    monkeypatch.setattr(np, "zeros", zeros)
    with pytest.raises(ValueError, match=r"400 GiB\. Choose a smaller buffer_size"):
        train_agent("Pong", tmp_path / "out", envs=1, hyperparameters={"buffer_size": 10**9})
    assert not any(tmp_path.iterdir())


def test_a_run_knows_its_bundle_by_content(tmp_path, monkeypatch):
    def killed(*arguments):
        raise KeyboardInterrupt

    def train(bundle):
        train_agent("Pong", tmp_path / "out", bundle=bundle, steps=40, envs=1, progress=False)

    monkeypatch.setattr(Progress, "resume", killed)
    replace(load_bundle("Pong"), scores={}).save(bundle := tmp_path / "bundle")
    for folder in (bundle, shutil.copytree(bundle, tmp_path / "copy")):
        with pytest.raises(KeyboardInterrupt):
            train(folder)
    (folder / "classes.csv").write_text("found,name,capacity\nPlayer,,1\nEnemy,,1\nBall,,1\n")
    edit_classes(folder)
    with pytest.raises(FileExistsError, match="bundle's content"):
        train(folder)


def test_digits_that_reach_into_the_margin_stay_whole(tmp_path):
    images = np.zeros((10, 28, 28), np.uint8)
    for value, (top, left) in enumerate(np.random.default_rng(0).integers(9, size=(10, 2))):
        images[value, top : top + 20, left : left + 20] = 200 + value
    assert images[:, 3:-3, 3:-3].sum() < images.sum()
    (tmp_path / "train-images-idx3-ubyte").write_bytes(np.array([2051, 10, 28, 28], ">u4").tobytes() + images.tobytes())
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(np.array([2049, 10], ">u4").tobytes() + bytes(range(10)))
    inks, _ = load_digit_images(str(tmp_path), "train", 22)
    assert inks.sum(axis=(1, 2)).tolist() == images.sum(axis=(1, 2)).tolist()
