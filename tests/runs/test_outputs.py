"""No command replaces a file without --overwrite, and a killed run resumes and leaves nothing behind."""

from pathlib import Path

import numpy as np
import pytest
from toy_game import recording

from ocperception import load_bundle
from ocperception.cli import run_command
from ocperception.formats.files import partial_path, write_atomically
from ocperception.runs import run_folder
from ocperception.runs.checkpoint import save_checkpoint
from ocperception.runs.run_folder import open_run

TRAIN, LEARN = "train rec.npy --out Z", "learn Pong --out Z"


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ocperception.sweep.runner._launch_locally", lambda task: task())
    np.save("rec.npy", recording(200))
    (tmp_path / "Z").mkdir()
    return tmp_path / "Z"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kill_at_the_start(line, monkeypatch):
    def start(*arguments, start=run_folder._start):
        start(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run_folder, "_start", start)
        run_command(line.split())


@pytest.mark.parametrize("line", [TRAIN, LEARN])
def test_an_unfinished_run_does_not_replace_a_bundle_that_came_later(line, out, monkeypatch):
    kill_at_the_start(line, monkeypatch)
    load_bundle("Pong").save(out)
    before = contents(out)
    with pytest.raises(FileExistsError, match=r"already holds bundle\.json.*--overwrite"):
        run_command(line.split())
    assert contents(out) == before


def test_leave_to_overwrite_outlasts_a_kill_but_covers_no_later_result(out, monkeypatch):
    load_bundle("Pong").save(out)
    kill_at_the_start(f"{TRAIN} --overwrite", monkeypatch)
    kill_at_the_start(TRAIN, monkeypatch)
    load_bundle("Boxing").save(out, overwrite=True)
    with pytest.raises(FileExistsError, match=r"bundle\.json"):
        run_command(TRAIN.split())


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *(
            (LEARN, name)
            for name in ("play.gif", "curve.png", "classes.csv", "report.html", "MODEL_CARD.md", "agent.json")
        ),
        *((TRAIN, name) for name in ("classes.csv", "report.html", "MODEL_CARD.md")),
        *(("classes Pong --out Z", name) for name in ("classes.csv", "MODEL_CARD.md", "bundle.json")),
        ("adapt Pong --mode 1 --out Z", "report.html"),
        ("agent train Pong --out Z", "episodes.csv"),
        ("agent train Pong --algorithm set-q --out Z", "episodes.csv"),
        ("agent distill Pong --out Z", "rules.txt"),
        ("agent transfer Pong --out Z", "returns.png"),
        ("agent explain Pong --out Z/page.html", "page.html"),
        *((f"agent {own} --plot Z/a.pdf", "a.pdf") for own in ("explain Pong", "transfer Pong", "benchmark --out Z")),
        ("record Pong --out Z/play.gif", "play.gif"),
        *(("reproduce --out Z", name) for name in ("results.md", "results.json")),
    ],
)
def test_the_users_own_file_is_refused_before_any_work(line, name, out):
    (out / name).write_text("mine")
    with pytest.raises(FileExistsError, match=f"already holds {name}.*--overwrite"):
        run_command(line.split())
    assert contents(out) == {name: b"mine"}


@pytest.mark.parametrize("name", ["MODEL_CARD.md", "bundle-scores.json"])
def test_saving_scores_replaces_no_file_of_the_users(name, out):
    load_bundle("Pong").save(out)
    (out / name).write_text("mine")
    with pytest.raises(FileExistsError, match=f"already holds {name}.*--overwrite"):
        run_command(["evaluate", "Z", "--save"])
    assert (out / name).read_text() == "mine"


def test_a_sweep_does_not_replace_a_bundle_that_it_did_not_make(out):
    load_bundle("Pong").save(folder := out / "train_rec.npy_seed=0")
    with pytest.raises(ValueError, match=r"already holds bundle\.json\. Move that away"):
        run_command(["sweep", "train", "--games", "rec.npy", "--out", "Z"])
    assert load_bundle(folder).game == "Pong"


def test_editing_in_place_replaces_only_the_bundles_own_card(out):
    load_bundle("Pong").save(out)
    (out / "MODEL_CARD.md").write_text("mine")
    with pytest.raises(FileExistsError, match="MODEL_CARD"):
        run_command(["classes", "Z"])
    run_command(["classes", "Z", "--overwrite"])
    run_command(["classes", "Z"])
    assert (out / "MODEL_CARD.md").read_text(encoding="utf-8").startswith("# Pong bundle")


def finish(out, overwrite=False, meanwhile=lambda run: None):
    with open_run(out, "model", {}, overwrite, ["model.json", "a.txt", "b.txt"]) as run:
        for name in ("model.json", "a.txt", "b.txt"):
            write_atomically(run.results / name, b"1")
        meanwhile(run)


FINISHED = dict.fromkeys(["model.json", "a.txt", "b.txt"], b"1")


def test_a_file_that_comes_during_a_run_stays_and_so_does_the_run(out):
    with pytest.raises(FileExistsError, match=r"a\.txt"):
        finish(out, meanwhile=lambda run: (save_checkpoint(run.checkpoint, {}), (out / "a.txt").write_text("mine")))
    assert (out / "a.txt").read_text() == "mine" and not (out / "model.json").exists()
    finish(out, overwrite=True, meanwhile=lambda run: run.checkpoint.stat())
    assert contents(out) == FINISHED


def test_a_kill_while_results_move_resumes_and_leaves_nothing(out, monkeypatch):
    def killed_at_b(path, target, replace=Path.replace):
        if target == out / "b.txt":
            partial_path(target).touch()
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed_at_b)
        finish(out)
    assert (out / "a.txt").exists() and not (out / "model.json").exists()
    finish(out)
    assert contents(out) == FINISHED


def test_a_write_removes_what_a_killed_one_left(out):
    partial_path(out / "a[1].gif").touch()
    write_atomically(out / "a[1].gif", b"1")
    assert contents(out) == {"a[1].gif": b"1"}


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "run.json"])
def test_overwrite_starts_afresh_over_a_damaged_run(name, out):
    with pytest.raises(KeyboardInterrupt), open_run(out, "model", {}, False) as run:
        save_checkpoint(run.checkpoint, {"step": 1})
        raise KeyboardInterrupt
    (run.work / name).write_bytes((run.work / name).read_bytes()[:-9])
    with pytest.raises(FileExistsError, match=f"{name} is cut off.*--overwrite"):
        finish(out)
    with open_run(out, "model", {}, True) as run:
        assert not run.checkpoint.exists()


def test_weights_whose_manifest_was_renamed_are_kept(tmp_path):
    load_bundle("Pong").save(tmp_path)
    (tmp_path / "bundle.json").rename(tmp_path / "old.json")
    load_bundle("Boxing").save(tmp_path)
    load_bundle("Tennis").save(tmp_path, overwrite=True)
    assert len([*tmp_path.glob("*.safetensors")]) == 2
    (tmp_path / "old.json").replace(tmp_path / "bundle.json")
    assert load_bundle(tmp_path).game == "Pong"


def test_a_run_that_gave_up_passes_its_leave_to_overwrite_to_no_other(tmp_path):
    load_bundle("Pong").save(tmp_path)
    with pytest.raises(KeyError), open_run(tmp_path, "bundle", {"game": "A"}, True) as run, run.giving_up_on(KeyError):
        raise KeyError
    with pytest.raises(FileExistsError, match=r"bundle\.json"), open_run(tmp_path, "bundle", {"game": "B"}, False):
        pass
