"""Paths mean the same on the way in and on the way out, on any system."""

import io
import os
import shutil

import pytest
from support import ROOT, run_python

from ocperception import load_bundle
from ocperception.agents import load_agent
from ocperception.cli import main, run_command, sweep
from ocperception.data.dataset import Stacks
from ocperception.formats.paths import user_path


@pytest.fixture
def home(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    yield tmp_path / "home"
    assert not any(work.iterdir())


@pytest.mark.parametrize(
    ("line", "made"),
    [
        ("classes Pong --out=~/b", "b/bundle.json"),
        ("record Pong --source ram --agent none --steps 2 --out=~/b.gif", "b.gif"),
        ("collect toy_game:ToyGame-v0 --train 1 --validation 0 --test 0 --out=~/b", "b/dataset.json"),
    ],
)
def test_a_tilde_in_a_command(home, line, made):
    run_command(line.split())
    assert (home / made).exists()


def test_a_name_that_the_output_cannot_encode(home, monkeypatch):
    monkeypatch.setattr("sys.stdout", printed := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    main(["classes", "Pong", "--out=~/\u7403"])
    assert rb"\u7403" in printed.buffer.getvalue()


def test_a_tilde_in_python(home):
    for load in (load_bundle, load_agent):
        load("Pong").save("~/b")
        assert load("~/b").game == "Pong"
    shutil.copytree(ROOT / "tests/fixtures/v1/dataset", home / "data")
    assert len(Stacks("~/data", "train")) and user_path("~no such user").name == "~no such user"


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        (r"agent=runs\{game}-0", [r"--agent=runs\Pong-0"]),
        ("bundle=my runs/Ann's {game}", ["--bundle=my runs/Ann's Pong"]),
        ("data='my runs/a'", ["--data=my runs/a"]),
        ("features=x y", ["--features", "x", "y"]),
    ],
)
def test_a_sweep_keeps_paths_whole(vary, words, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "run_command", lambda got: print(int(got[-len(words) :] == words)))
    (job,) = sweep.grid("agent-train", ["Pong"], [0], sweep._options((vary,)))
    assert sweep.run_job(job.settings, tmp_path) == 1


def test_a_clone_without_symlinks(tmp_path):
    for name in ("ocperception", "agents", "pretrained/Pong"):
        skipped = shutil.ignore_patterns("*.nb?", "agents", "pretrained")
        shutil.copytree(ROOT / name, tmp_path / name, ignore=skipped)
    shutil.copy(ROOT / "pretrained/__init__.py", tmp_path / "pretrained")
    for name in ("agents", "pretrained"):
        (tmp_path / "ocperception" / name).write_text(f"../{name}")
    program = """
import importlib.util, ocperception.formats.store as store
print(store.shipped("agent")["Pong"], importlib.util.find_spec("ocperception.agents").origin, sep="\\n")
"""
    found = run_python("-c", program, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}).stdout.splitlines()
    assert found == [str(tmp_path / "pretrained/Pong"), str(tmp_path / "agents/__init__.py")]
