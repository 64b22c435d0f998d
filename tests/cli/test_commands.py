import json
import re
from dataclasses import replace

import pytest
from PIL import Image
from support import needs_gnn, play

from ocperception import SlotSchema, load_bundle, make_env
from ocperception.agents.refactor.recipes import recipe_for
from ocperception.cli import main
from ocperception.cli.commands import COMMANDS
from ocperception.core.extras import is_installed
from ocperception.data.dataset import Stacks
from ocperception.formats.store import shipped
from ocperception.models.build import build_model
from ocperception.perception.bundle.network import Network
from ocperception.reproduction.plan import Plan
from ocperception.reproduction.studies import STUDIES


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        try:
            main(line.split())
        except SystemExit as stop:
            assert stop.code == status, capsys.readouterr().err
        else:
            assert status == 0
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_help(run, command):
    assert f"ocperception {command}" in run(f"{command} --help")
    assert command in run("--help")


def test_list(run):
    games = {game["game"]: game for game in json.loads(run("list --json"))["games"]}
    assert games["Pong"]["agent"] and games["Boxing"]["classes"] == {"Player": 1, "Enemy": 1}
    assert games["Pong"]["grade"] == "good" and games["Pong"]["twin"] and not games["Surround"]["twin"]
    assert re.search(r"\| Pong +\| good ", run("list")) and "students: FallingDigit, Forager" in run("list")


def test_demo_writes_a_gif_and_keeps_the_last(run, tmp_path):
    assert "an agent on Pong, objects from pixels" in run("demo --steps 30")
    run("demo --steps 2")
    assert Image.open(tmp_path / "pong-demo.gif").n_frames > 15 and (tmp_path / "pong-demo-2.gif").exists()
    assert "--overwrite" in run("record Pong --out pong-demo.gif", status=1)


def test_no_agent_plays_on_slots_that_it_was_not_trained_for(run, tmp_path):
    bundle = load_bundle("Pong")
    for name, classes in (("reversed", bundle.schema.classes[::-1]), ("fewer", bundle.schema.classes[:2])):
        renames = {kind.name: None for kind in bundle.schema.classes if kind not in classes}
        replace(bundle, spec=replace(bundle.spec, schema=SlotSchema(classes), renames=renames)).save(tmp_path / name)
    assert "an agent on Pong" in run("record Pong --bundle reversed --steps 2")
    assert "random play" in run("record Pong --bundle fewer --steps 2")
    assert "does not fit" in run("record Pong --bundle fewer --steps 2 --agent Pong", status=1)


def test_collect_and_evaluate(run):
    run("collect boxing --out data --train 2 --validation 0 --test 12 --agent Boxing")
    assert Stacks("data", "test").manifest["play"].startswith("half random, half agent")
    report = json.loads(run("evaluate Boxing --data data --json"))
    assert report["overall"]["objects"] == 24 and report["overall"]["f_score"] >= report["motion_only"]["f_score"] > 0
    assert "holds Boxing" in run("evaluate Pong --data data", status=1)


def test_train_makes_a_bundle_that_works(run, pong_data, tmp_path):
    command = f"train Pong --data {pong_data} --out mine --steps 250 --pairs 1"
    scores = json.loads(run(f"{command} --json"))
    assert scores["overall"]["f_score"] > 80
    assert json.loads(run(f"evaluate mine --data {pong_data} --device cpu --json")).items() < scores.items()
    assert max(load_bundle("mine").provenance["examples"].values()) <= 16
    assert "| Ball " in run("classes mine") and "Ball" in (tmp_path / "mine" / "report.html").read_text()
    assert "## Limits" in (tmp_path / "mine" / "MODEL_CARD.md").read_text()
    assert make_env("Pong", bundle="mine").observation_space == make_env("Pong").observation_space
    assert "already holds bundle.json" in run(command, status=1)


def test_slot_attention_is_a_bundle_with_its_own_defaults(run, pong_data):
    run(f"train Pong --data {pong_data} --out slots --model slot-attention --steps 200 --pairs 1 --slots.width 16")
    env = make_env("Pong", bundle="slots")
    assert (env.bundle.network.settings.count, env.bundle.network.settings.width) == (10, 16)
    assert {"Player", "Enemy"} <= {name for _, info in play(env, 30) for name in info["objects"].labels}


def test_reproduce_writes_tables_and_figures_and_skips_finished_runs(run, tmp_path):
    command = "reproduce --games Pong --models space --presets compact --schemes base --seeds 0 --steps 3"
    command += " --stacks 16 8 8 --episodes 0 --out paper"
    (result,) = json.loads(run(f"{command} --json"))["runs"]
    stored = tmp_path / "paper" / "Pong_space_base_compact_seed=0_steps=3" / "result.json"
    written = stored.stat().st_mtime_ns
    assert f"| {result['relevant']['f_score']:.1f} (0.2) " in run(command) and stored.stat().st_mtime_ns == written
    assert "### 64-shot accuracy" in (tmp_path / "paper" / "results.md").read_text()
    assert len(list((tmp_path / "paper").glob("*.png"))) == 6


def test_plain_moc_is_reproduced_with_both_backgrounds():
    jobs = Plan(games=("Pong",), presets=("plain",)).runs()
    assert [(job.settings["steps"], job.settings.get("motion")) for job in jobs] == [(1500, None), (1500, "mode")]


def test_the_ablation_takes_out_what_it_names(run, tmp_path, monkeypatch):
    monkeypatch.setattr("ocperception.sweep.runner._launch_locally", lambda task: task())
    monkeypatch.setattr("ocperception.training.classes.broadening._FRAMES", 8)
    monkeypatch.setattr("ocperception.reproduction.plan.VARIANTS", ["The whole recipe", "Untrained encoder"])
    trained = []

    def note_and_lend(stacks, teacher, settings, *_):
        trained.append(settings.untrained_encoder)
        shipped = load_bundle("Pong").network
        untrained = Network.of(build_model(shipped.settings, stacks.frame_size))  # A small bundle has no decoder.
        return Network(shipped.settings, untrained.tensors | shipped.tensors)

    monkeypatch.setattr("ocperception.training.pipeline.stages.train_network", note_and_lend)
    command = "reproduce --games Pong --models space --presets compact --schemes base --seeds 0 --steps 1 --workers 1"
    whole, _ = json.loads(run(f"{command} --stacks 64 8 8 --episodes 0 --ablate True --out paper --json"))["ablations"]
    assert trained == [False, True] and whole["class_f_score"] > 80 and whole["teacher"] > 50
    assert f"| The teacher alone   | {whole['teacher']:.1f} " in (tmp_path / "paper" / "results.md").read_text()


@needs_gnn
def test_reproduce_refactors_as_published(run, tmp_path, monkeypatch):
    def small(task, motion):
        return replace(recipe_for(task, motion=motion), demonstrations=64, episodes=1)

    monkeypatch.setattr("ocperception.sweep.runner._launch_locally", lambda task: task())
    monkeypatch.setattr("ocperception.reproduction.studies.recipe_for", small)
    monkeypatch.setitem(STUDIES, "Forager", STUDIES["Forager"]._replace(teacher_steps=8))
    command = "reproduce --games Pong --models space --presets compact --schemes base --seeds 0 --steps 1 --workers 1"
    command += " --stacks 8 8 8 --episodes 0 --refactor --out paper --json"
    assert "nowhere does not exist" in run(f"{command} --digits nowhere", status=1) and not list(tmp_path.iterdir())
    digits, forager = json.loads(run(command))["studies"]
    assert "DQN" in forager["teacher"] and forager["recipe"]["detector"]["scheme"] == "base"
    assert "CNN student" in [row["title"] for row in digits["rows"]]
    assert "the paper's GNN student has 8.32" in (tmp_path / "paper" / "results.md").read_text()
    assert "other settings" in run(command.replace("--steps 1", "--steps 2"), status=1)
    monkeypatch.setitem(STUDIES, "Forager", STUDIES["Forager"]._replace(teacher_steps=16))
    assert "16 steps" in json.loads(run(command))["studies"][1]["teacher"]


@needs_gnn
def test_refactor_on_an_atari_game(run, tmp_path, monkeypatch):
    monkeypatch.setattr("ocperception.agents.refactor.tasks.game.MAX_STEPS", 300)
    command = "refactor Pong --out student --demonstrations 64 --steps 2 --episodes 1 --no-baselines --json"
    teacher, random, student = ([own["mean"] for own in row["scores"]] for row in json.loads(run(command))["rows"])
    assert teacher[0] > 0 > random[0] and len(student) == 2
    assert "Slot swaps" in run("agent transfer Pong --agent student --episodes 1 --max-steps 5")


def test_agent_train_and_transfer(run, tmp_path):
    run("agent train Boxing --out mine --steps 64 --envs 2")
    printed = run("agent transfer Boxing --agent mine --episodes 2 --max-steps 60 --out report")
    assert "Slot swaps" in printed and Image.open(tmp_path / "report" / "returns.png").width > 100
    assert json.loads((tmp_path / "report" / "transfer.json").read_text())["pixels"]["cut_short"] == 2
    assert "game: expected Boxing, got Pong" in run("agent transfer Pong --agent mine", status=1)


def test_bench_reports_each_variant_against_the_bare_env(run):
    (report,) = json.loads(run("bench Pong --steps 5 --rounds 2 --envs 1 2 --json"))["benchmarks"]
    assert report["variants"]["bare env"]["bare_steps"] == 1
    assert {"MOCObjectWrapper", "MOCObjectWrapper, eager torch"} < set(report["variants"])
    assert ("bare_steps" in report["variants"].get("OCAtari, vision", {})) == is_installed("ocatari")
    assert set(report["batches"]["cpu"]) == {"1", "2"}


def test_bench_has_a_row_for_each_shipped_atari_game(run, monkeypatch):
    few = {game: folder for game, folder in shipped("bundle").items() if game in ("Defender", "Forager", "Pong")}
    monkeypatch.setattr("ocperception.cli.bench.shipped", lambda kind: few)
    lines = run("bench --all --brief --agent none --steps 3 --rounds 2").splitlines()
    _, _, defender, pong = ([cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|"))
    assert (defender[1], defender[6:8], pong[1]) == ("Defender", ["-", "-"], "Pong")  # OCAtari lacks the first.
    assert ("-" not in pong[6:8]) == is_installed("ocatari")
    assert "either" in run("bench Pong --all", status=1)


def test_a_sweep_runs_a_command_for_each_setting(run, tmp_path):
    command = "sweep evaluate --games Pong --vary frames=3,5 agent=none --out grid"
    runs = json.loads(run(f"{command} --json"))["runs"]
    assert [own["result"]["frames"] for own in runs] == [3, 5]
    assert "F-score" in run(command) and len(list((tmp_path / "grid").glob("*/result.json"))) == 2


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fly", 2, "unknown command"),
        ("train Pnog --out x", 1, "Unknown game"),
        ("train Pong --out x --shots 65", 1, "from 1 to 64"),
        ("train Pong --out x --data nowhere", 1, "ocperception collect"),
        ("collect Pong --out x --train 999999999", 1, "1,000,000"),
        ("adapt Pong --out x", 1, "Say what has changed"),
        ("adapt Pong --out x --mode 77", 1, "no mode 77"),
        ("sweep train --games Pong --out x --vary seed=1", 1, "the sweep sets"),
        ("reproduce --games Freeway", 1, "The paper has no Freeway"),
        ("reproduce --games Pong,Boxing", 1, "spaces, not commas"),
        ("reproduce --digits mnist", 1, "Add --refactor"),
        ("refactor Nothing", 1, "Unknown task"),
        ("agent train PongNoFrameskip-v4", 1, "other dynamics than ALE/Pong-v5"),
        ("agent train Pong --frame-skip 0", 1, "from 1 to 1,000"),
        ("agent train Pong --refine Pong --algorithm ppo", 1, "Leave out one"),
        ("agent benchmark Pong Surround --out x", 1, "Surround has no RAM twin"),
        ("agent benchmark Pong Boxing --bundle Pong --out x", 1, "for Pong, not Boxing"),
        ("agent transfer Pong --out x --plot x/returns.png", 1, "another name"),
        ("record .", 1, "A folder goes after an option"),
        ("record Pong --steps 999999", 1, "3,000"),
        ("record Pong --agent Boxing", 1, "plays Boxing, not Pong"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(run, tmp_path, line, status, message):
    assert message in run(line, status)
    assert list(tmp_path.iterdir()) == []
