"""What a repeated command resumes, refuses, replaces and keeps."""

import json
import shutil
from dataclasses import replace

import pytest
from support import TINY_MODEL
from toy_game import ToyGame

from ocperception.data.collect import collect_dataset
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.motion import TeacherSettings
from ocperception.runs.checkpoint import save_checkpoint
from ocperception.runs.run_folder import open_run
from ocperception.training import train_bundle
from ocperception.training.classes.sightings import NothingFound
from ocperception.training.pipeline import stages
from ocperception.training.settings import TrainSettings

SETTINGS = TrainSettings(steps=1, pairs=1, pasted=0, sprites=False, space=TINY_MODEL)


def collect(folder, seed):
    collect_dataset(ToyGame(), folder, {"train": 8, "test": 2}, seed=seed, progress=False)
    return folder


def kill_training(data, out, monkeypatch):
    def killed(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(stages, "train_network", killed)
    with pytest.raises(KeyboardInterrupt):
        train_bundle("Toy", out, SETTINGS, data=data)


def test_a_data_set_is_known_by_its_content(tmp_path, monkeypatch):
    data, out = collect(tmp_path / "data", seed=0), tmp_path / "out"
    kill_training(data, out, monkeypatch)
    kill_training(data.rename(tmp_path / "moved"), out, monkeypatch)
    shutil.rmtree(tmp_path / "moved")
    with pytest.raises(FileExistsError, match="data's content"):
        kill_training(collect(tmp_path / "moved", seed=1), out, monkeypatch)


def test_a_run_from_before_the_teachers_settings_resumes_and_then_holds_to_them(tmp_path, monkeypatch):
    data, out = collect(tmp_path / "data", seed=0), tmp_path / "out"
    kill_training(data, out, monkeypatch)
    path = out / "unfinished-bundle" / "run.json"
    record = json.loads(path.read_text())
    older = {key: value for key, value in record["settings"].items() if not key.startswith("teacher.")}
    path.write_text(json.dumps(record | {"settings": older}))
    kill_training(data, out, monkeypatch)
    with pytest.raises(FileExistsError, match=r"teacher\.join_rows: 3, now 1"):
        train_bundle("Toy", out, replace(SETTINGS, teacher=TeacherSettings(join_rows=1)), data=data)


def interrupt(out, settings, overwrite=False, log="new"):
    with pytest.raises(KeyboardInterrupt), open_run(out, "agent", settings, overwrite) as run:
        run.logs.mkdir(parents=True, exist_ok=True)
        (run.logs / log).touch()
        save_checkpoint(run.checkpoint, {})
        raise KeyboardInterrupt
    return run


def test_a_run_that_recorded_names_alone_resumes_and_learns_the_content(tmp_path):
    run = interrupt(tmp_path, {"data": "a"})
    with pytest.raises(FileExistsError, match="data: a, now b"):
        interrupt(tmp_path, {"data": Fingerprinted("b", "1")})
    interrupt(tmp_path, {"data": Fingerprinted("a", "1")})
    assert json.loads(run.record.read_text())["settings"] == {"data": "a", "data's content": "1"}


def test_more_steps_need_no_overwrite_after_nothing_was_found(tmp_path):
    data = collect(tmp_path / "data", seed=0)
    for steps in (1, 2):
        with pytest.raises(NothingFound, match="more steps"):
            train_bundle("Toy", tmp_path / "out", replace(SETTINGS, steps=steps), data=data, progress=False)


def test_old_logs_stay_until_their_result_is_replaced(tmp_path):
    def logs():
        return sorted(path.name for path in (tmp_path / "tensorboard").glob("*/*"))

    interrupt(tmp_path, {"steps": 1}, log="abandoned")
    interrupt(tmp_path, {"steps": 2}, overwrite=True, log="old")
    with open_run(tmp_path, "agent", {"steps": 2}, False):
        (tmp_path / "agent.json").touch()
    interrupt(tmp_path, {"steps": 3}, overwrite=True, log="abandoned")
    interrupt(tmp_path, {"steps": 4}, overwrite=True)
    assert logs() == ["new", "old"]
    with open_run(tmp_path, "agent", {"steps": 4}, False):
        pass
    assert logs() == ["new"] and (tmp_path / "tensorboard/agent/new").exists()
