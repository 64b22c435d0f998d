"""`train-games`, with a shipped network in place of the minutes of training."""

import functools
import json
import shlex
import shutil
import time

import pytest

from ocperception import load_bundle
from ocperception.cli import main
from ocperception.core.detections import Detections
from ocperception.data import Labels, Stacks, collect_dataset
from ocperception.sweep import runner
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds
from ocperception.training.classes import broadening
from ocperception.training.classes.sightings import Sightings
from ocperception.training.pipeline import stages
from ocperception.training.pipeline.frames import Splits
from ocperception.training.pipeline.player_check import check_player, score_player
from ocperception.training.shipping import copying, job


@pytest.fixture
def trained(monkeypatch, tmp_path):
    """The games whose networks have been asked for."""
    games = []

    def train_network(stacks, *_):
        games.append(stacks.game)
        return load_bundle(stacks.game).network

    monkeypatch.setattr(stages, "train_network", train_network)
    monkeypatch.setattr(broadening, "_FRAMES", 50)
    monkeypatch.setattr(runner, "_launch_locally", lambda task: task())
    monkeypatch.chdir(tmp_path)
    return games


def test_a_game_is_kept_beside_a_failure_and_its_card_repeats_it(trained, pong_data, tmp_path, capsys, monkeypatch):
    for game in ("Boxing", "Pong"):
        shutil.copytree(pong_data, tmp_path / "sets" / game)
    command = ["train-games", "--out", "runs", "--data", str(tmp_path / "sets"), "--steps", "7", "--workers", "1"]
    with pytest.raises(SystemExit):
        main([*command, "boxing", "pong", "--json"])
    printed = capsys.readouterr()
    assert "1 of 2 games failed" in printed.err and "holds frames of Pong, not of Boxing" in printed.err
    pong = json.loads(printed.out)["games"][1]
    assert pong["class_f_score"] >= 90 and pong["training"] is not None and pong["collecting"] is None

    main([*command, "Pong", "--copy-to", "shipped"])
    assert trained == ["Pong"]
    assert sorted(path.suffix for path in (tmp_path / "shipped/Pong").iterdir()) == [
        ".csv",
        ".json",
        ".md",
        ".safetensors",
    ]

    card = (tmp_path / "shipped/Pong/MODEL_CARD.md").read_text(encoding="utf-8")
    assert "No grade" in card and "ocperception evaluate" in card and "Without RAM, clustering" in card
    assert str(tmp_path) not in card + (tmp_path / "shipped/Pong/bundle.json").read_text(encoding="utf-8")
    for line in card.splitlines():
        if line.startswith("    ocperception "):
            main(shlex.split(line)[1:])
    first, again = load_bundle("shipped/Pong"), load_bundle("./Pong-bundle")
    assert (again.fingerprint, again.scores) == (first.fingerprint, first.scores)
    assert again.provenance["settings"] == first.provenance["settings"]

    monkeypatch.setattr(copying, "MAX_BYTES", 1000)
    with pytest.raises(SystemExit):
        main([*command, "Pong", "--copy-to", "refused"])
    assert "at most 1,000" in capsys.readouterr().err and not (tmp_path / "refused").exists()


def test_a_missing_data_set_is_collected_and_timed(trained, tmp_path, monkeypatch):
    monkeypatch.setitem(job.SPLIT_SIZES, "default", {"train": 16, "validation": 5, "test": 4})
    monkeypatch.setattr(job, "collect_dataset", functools.partial(collect_dataset, search_steps=0))
    main(["train-games", "Boxing", "--out", "runs"])
    made = load_bundle("runs/Boxing").provenance
    assert made["command"].startswith(
        "ocperception collect Boxing --validation 0 --test 256 --search-steps 0 --out Boxing-data\n"
    )
    assert made["cpu_minutes"]["collecting"] is not None and len(Stacks(tmp_path / "runs/data/Boxing", "train")) == 16


def test_cpu_time_adds_up_over_interruptions(tmp_path):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), counting_cpu(tmp_path / "clock.json"):
            end = time.process_time() + 0.05
            while time.process_time() < end:
                pass
            raise KeyboardInterrupt
    assert read_seconds(tmp_path / "clock.json") >= 0.1


def test_pongs_player_is_found_without_ram(tmp_path):
    collect_dataset("Pong", tmp_path / "data", {"train": 400, "test": 30}, search_steps=0, progress=False)
    network, splits = load_bundle("Pong").network, Splits.inside(tmp_path / "data")
    check = check_player(network, Sightings.in_whole_frames(network, splits.train), splits, 0)
    assert check["found"] and check["f_score"] > 90


@pytest.mark.parametrize(("taken", "found"), [(["Player"], True), (["Enemy"], False), (["Player", "Enemy"], False)])
def test_only_a_class_of_the_player_alone_counts_as_the_player(pong_data, taken, found):
    stacks = Stacks(pong_data, "test")
    truths = {index: Labels(stacks)[index, 3].visible for index in range(len(stacks))}
    boxes = {index: truth.boxes[[name in taken for name in truth.labels]] for index, truth in truths.items()}
    check = score_player({index: Detections(own, ["Player"] * len(own)) for index, own in boxes.items()}, stacks)
    assert check["found"] == found and check["lies_on"] in taken
