"""`collect` and `evaluate` on counts that make no sense, and after a kill."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from toy_game import ToyGame

from ocperception.cli import run_command
from ocperception.data.collect import collect_dataset
from ocperception.data.sources.kinds import open_footage


def collect(folder, sizes=None):
    collect_dataset(ToyGame(), folder, sizes or {"train": 2}, progress=False)


def test_the_next_run_removes_what_a_killed_one_left(tmp_path):
    for name in (".data[1].k3_x9q2a.partial", ".data[1].v2.k3_x9q2a.partial"):
        (tmp_path / name / "data").mkdir(parents=True)
    collect(tmp_path / "data[1]")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".data[1].v2.k3_x9q2a.partial", "data[1]"]


def test_a_second_run_leaves_a_live_one_alone(tmp_path):
    class Contested(ToyGame):
        def step(self, action):
            with pytest.raises(FileExistsError, match="Another process is collecting"):
                collect(tmp_path / "data")
            self.tried = True
            return super().step(action)

    collect_dataset(env := Contested(), tmp_path / "data", {"train": 2}, progress=False)
    assert env.tried and (tmp_path / "data/dataset.json").exists()


@pytest.mark.parametrize(("sizes", "cause"), [({"train": 0}, "Every split has 0"), ({"val": 3}, "got 'val'")])
def test_sizes_that_give_nothing(sizes, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        collect(tmp_path / "data", sizes=sizes)
    assert not any(tmp_path.iterdir())


def test_evaluating_nothing(tmp_path):
    with pytest.raises(ValueError, match="frames must be a whole number from 1"):
        run_command(["evaluate", "Pong", "--frames", "0"])
    collect(tmp_path / "data")
    with pytest.raises(ValueError, match="has no test stacks"):
        run_command(["evaluate", "Pong", "--data", str(tmp_path / "data")])


@pytest.mark.parametrize("env_skip", [None, 1, 2], ids=["by name", "frameskip=1", "frameskip=2"])
def test_an_agent_plays_at_its_own_frame_skip(env_skip):
    frames = []

    def predict(*_, **__):
        frames.append(ale.getEpisodeFrameNumber())
        return 0, None

    agent = SimpleNamespace(predict=predict, frame_skip=6)
    footage = open_footage(gym.make("ALE/Pong-v5", frameskip=env_skip) if env_skip else "Pong", agent)
    ale = footage._env.unwrapped.ale
    list(footage.episode(0, agent, 30))
    assert np.median(np.diff(frames)) == 6
    with pytest.raises(ValueError, match="frameskip=6"):
        open_footage(gym.make("ALE/Pong-v5"), agent)
