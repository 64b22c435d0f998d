"""`collect` and `evaluate` on counts that make no sense, and after a kill."""

import pytest
from toy_game import ToyGame

from ocperception.cli import run_command
from ocperception.data.collect import collect_dataset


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
