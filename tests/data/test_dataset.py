import json
import shutil

import numpy as np
import pytest
from support import needs_ram

from ocperception import load_bundle, make_env
from ocperception.core.policy import Player
from ocperception.data.collect import SPLIT_SIZES, collect_dataset
from ocperception.data.dataset import SPLITS, Stacks
from ocperception.data.labels import Labels
from ocperception.formats.files import FormatError


def test_splits_have_their_sizes_and_their_own_episodes(pong_data):
    assert [len(Stacks(pong_data, split)) for split in SPLITS] == [160, 20, 30]
    splits = json.loads((pong_data / "dataset.json").read_text())["splits"]
    seeds = [seed for split in splits.values() for seed in split["episode_seeds"]]
    assert len(seeds) == len(set(seeds)) >= 3
    assert list(SPLIT_SIZES["paper"].values()) == [8192, 1024, 1024]


def test_it_is_compact(pong_data):
    assert (pong_data / "train.frames").stat().st_size < 160 * 4 * 210 * 160 * 3 / 50


def test_stored_frames_are_the_live_games_consecutive_frames(pong_data):
    stacks = Stacks(pong_data, "test")
    seed = stacks.manifest["splits"]["test"]["episode_seeds"][0]
    with pytest.warns(UserWarning, match="frameskip"):
        env = make_env("Pong", frameskip=1)
    env.reset(seed=seed)
    player, frames, objects = Player(None, 6, seed), [], []
    for action in np.repeat([player.act(None) for _ in range(100)], 4):
        objects.append(env.step(action)[4]["objects"])
        frames.append(env.frame)
    stack = stacks[6]
    start = next(start for start in range(0, 400, 4) if np.array_equal(frames[start : start + 4], stack))
    stored, live = load_bundle("Pong").perceive(stack)[-1], objects[start + 3]
    assert len(live) >= 2
    assert dict(zip(stored.labels, stored.boxes.tolist(), strict=True)) == dict(
        zip(live.labels, live.boxes.tolist(), strict=True)
    )


@needs_ram
def test_labels_mark_the_hud(pong_data):
    labels = Labels(Stacks(pong_data, "test"))[10, 3]
    assert set(labels.objects.labels[~labels.relevant]) == {"PlayerScore", "EnemyScore"}
    assert set(labels.visible.labels) >= {"Player", "Enemy"}


def test_a_cut_off_file_is_named(pong_data, tmp_path):
    folder = shutil.copytree(pong_data, tmp_path / "data")
    (folder / "train.frames").write_bytes((folder / "train.frames").read_bytes()[:-5])
    with pytest.raises(FormatError, match=r"train\.frames is cut off"):
        Stacks(folder, "train")


def test_nothing_is_overwritten(pong_data):
    with pytest.raises(FileExistsError, match="not an empty folder"):
        collect_dataset("Pong", pong_data)


@needs_ram
def test_an_interrupted_collection_leaves_nothing(tmp_path):
    class Interrupting:
        def predict(self, *args, **kwargs):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collect_dataset("Pong", tmp_path / "data", {"train": 4}, agent=Interrupting(), progress=False)
    assert list(tmp_path.iterdir()) == []


def test_labels_count_from_the_end_as_stacks_do(pong_data):
    labels = Labels(Stacks(pong_data, "test"))
    for time in range(4):
        assert labels[-1, time].visible.boxes.tolist() == labels[29, time].visible.boxes.tolist() != []
    with pytest.raises(IndexError):
        labels[-31, 0]
