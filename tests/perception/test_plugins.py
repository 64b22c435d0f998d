"""An observation form and a runtime are one new module each. The modules here are the contributing guide's own."""

import re
import sys

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT, play

from ocperception import MOCObjectWrapper, MOCVectorWrapper, RAMObjectWrapper, load_bundle
from ocperception.perception import encoders, runtimes


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    """Puts the example under one of the guide's headings into a package, for one test."""
    guide = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    added = []

    def add(package, name, heading):
        example = re.search(rf"## {heading}\n.*?```python\n(.*?)```", guide, re.DOTALL)[1]
        (tmp_path / f"{name}.py").write_text(example, encoding="utf-8")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        added.append((package, name))

    yield add
    for package, name in added:
        sys.modules.pop(f"{package.__name__}.{name}", None)
        vars(package).pop(name, None)


def pongs():
    return gym.make_vec("ALE/Pong-v5", 2, vectorization_mode="sync")


@pytest.mark.parametrize("wrapper", [MOCObjectWrapper, RAMObjectWrapper])
def test_one_new_module_makes_an_observation_form(add_module, wrapper):
    with pytest.raises(ValueError, match=r"observation.*vector"):
        wrapper(gym.make("ALE/Pong-v5"), observation="counts")
    add_module(encoders, "counts", "Adding an observation form")

    env = wrapper(gym.make("ALE/Pong-v5"), observation="counts")
    counts = [observation for observation, _ in play(env, 30)]
    vectors = [observation for observation, _ in play(wrapper(gym.make("ALE/Pong-v5")), 30)]
    assert env.observation_space == gym.spaces.Box(0, 1, (3,), np.int64)
    assert all(observation in env.observation_space for observation in counts)
    present = [name.endswith(".present") for name in env.schema.feature_names]
    np.testing.assert_array_equal(counts, np.array(vectors)[:, present])
    assert counts[0].tolist() != counts[-1].tolist() == [1, 1, 1]


def test_a_new_observation_form_is_batched(add_module):
    add_module(encoders, "counts", "Adding an observation form")
    envs = MOCVectorWrapper(pongs(), observation="counts")
    envs.reset(seed=0)
    for _ in range(30):
        counts, *_ = envs.step(np.zeros(2, int))
    assert envs.observation_space == gym.spaces.Box(0, 1, (2, 3), np.int64)
    assert counts.dtype == np.int64 and counts.tolist() == [[1, 1, 1], [1, 1, 1]]


def test_one_new_module_makes_a_runtime(add_module):
    with pytest.raises(ValueError, match=r"RUNTIME.*torch.*tuned"):
        load_bundle("Boxing", device="toy-cpu")
    add_module(runtimes, "toy", "Adding a runtime")

    frame, _ = gym.make("ALE/Boxing-v5").reset(seed=0)
    (both,) = load_bundle("Boxing", device="cpu").perceive(frame[None])
    (one,) = load_bundle("Boxing", device="toy-cpu").perceive(frame[None])
    assert len(both) == 2 and one in (both[0], both[1])

    env = MOCObjectWrapper(gym.make("ALE/Boxing-v5"), device="toy-cpu")
    assert env.device == "toy-cpu"
    assert env.reset(seed=0)[1]["objects"].labels.tolist() == one.labels.tolist()

    envs = MOCVectorWrapper(gym.make_vec("ALE/Boxing-v5", 2, vectorization_mode="sync"), device="toy-cpu")
    assert [len(objects) for objects in envs.reset(seed=0)[1]["objects"]] == [1, 1]
