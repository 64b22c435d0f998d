"""`agent benchmark`, and what the transfer report says about the twins' actions."""

import json
import shutil

import numpy as np
import pytest

from ocperception import SlotSchema, load_bundle
from ocperception.agents import evaluate_transfer, load_agent, train_agent
from ocperception.agents.transfer.benchmark import run_job
from ocperception.agents.transfer.disagreement import Disagreement
from ocperception.agents.transfer.summary import headline
from ocperception.cli import run_command

SCHEMA = SlotSchema({"Player": 1, "Ball": 1}, features=("present", "x", "dx", "Gauge.Fuel"))
TRUE = np.array([1, 0, 0, 1, 0.5, 0.5, 1], np.float32)


class Careful:
    """Acts if the ball is in view, on the right and moving right, and there is fuel."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return int((observation[3:] > 0).all()), None


def test_a_different_action_is_laid_to_the_class_and_feature_that_cause_it():
    disagreement = Disagreement(Careful(), SCHEMA, TRUE.shape, seed=0)
    for seen in (
        [1, 0.9, 0, 1, 0.4, 0.5, 1],  # Errors that change nothing.
        [1, 0.9, 0, 1, 0.4, -0.5, 1],
        [1, 0, 0, 0, 0, 0, 1],
        [1, 0, 0, 1, 0.5, 0.5, 0],
        [1, 0, 0, 0, 0, 0, 0],  # No one part mends this.
    ):
        disagreement.add(np.array(seen, np.float32), TRUE)
    assert disagreement.summary() == {
        "differ": 0.8,
        "noise_floor": 0,
        "causes": {
            "Ball": {"share": 0.4, "features": {"dx": 0.2, "present": 0.2}},
            "Gauge.Fuel": {"share": 0.2, "features": {}},
        },
    }


def test_the_noise_floor_is_what_one_pixel_changes():
    disagreement, on_the_edge = Disagreement(Careful(), SCHEMA, TRUE.shape, seed=0), TRUE.copy()
    on_the_edge[4] = 0.5 / 80
    for _ in range(300):
        disagreement.add(on_the_edge, on_the_edge)
    assert disagreement.summary() == {"differ": 0, "noise_floor": pytest.approx(1 / 3, abs=0.08), "causes": {}}


def test_the_plot_has_the_format_of_its_name(tmp_path):
    report = evaluate_transfer("Pong", episodes=1, max_steps=5, progress=False)
    assert report.summary["human_normalized"]["pixels"]["value"] == pytest.approx(20.7 / 35.3)
    report.save_plot(tmp_path / "plot.PDF")
    assert (tmp_path / "plot.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match=r"\.png or \.pdf or \.svg"):
        report.save_plot(tmp_path / "plot.jpg")


def test_the_benchmark_keeps_its_results_and_lists_every_game_that_was_tried(tmp_path, capsys):
    (tmp_path / "Boxing-0").mkdir()
    (tmp_path / "Boxing-0" / "log.txt").write_text("Killed.")
    words = ["agent", "benchmark", "pong", "--out", str(tmp_path), "--steps", "8", "--episodes=2", "--max-steps=5"]
    words += ["--add-features", "controls"]
    run_command([*words, "--json", "--plot", str(tmp_path / "scores.svg")])
    boxing, pong = json.loads(capsys.readouterr().out)["runs"]
    assert "not finished" in boxing["error"] and pong["result"]["pixels"]["cut_short"] == 2
    assert "Boxing (failed)" in (tmp_path / "scores.svg").read_text(encoding="utf-8")
    agent = load_agent(folder := tmp_path / "Pong-0")
    assert (agent.algorithm, agent.provenance["source"]) == ("set-q", "ram")
    assert agent.schema.chosen_features == (*load_bundle("Pong").schema.chosen_features, "controls")
    assert [kind.hold for kind in agent.make_env().schema.classes] == [3, 0, 0]
    assert "--player-hold 3" in agent.provenance["command"]
    assert next(folder.glob("agent-*.safetensors")).stat().st_size < 2.1 * len(agent.network.flat)

    shutil.rmtree(folder / "report")
    run_command(words)
    assert "| Boxing | 0    | failed" in capsys.readouterr().out and not (folder / "report").exists()
    with pytest.raises(FileExistsError, match="other settings"):
        run_command([*words, "--algorithm", "dueling-dqn"])

    for typo in (["discont=0.9"], ["dropout=2"], ["dropout=0.1", "--algorithm", "dqn"]):
        with pytest.raises(ValueError, match=typo[0].partition("=")[0]):
            run_command([*words, "--seeds", "1", "--hyperparameters", *typo])
    with pytest.raises(ValueError, match="--add-features is given twice"):
        run_command([*words, "--seeds", "1", "--add-features", "w"])
    assert not (tmp_path / "Pong-1").exists()

    job = json.loads((folder / "result.json").read_bytes())["settings"]  # As after a kill during the scoring.
    assert run_job(job | {"episodes": 1}, folder)["episodes"] == 1
    with pytest.raises(FileExistsError, match="an agent with other settings"):
        run_job(job | {"steps": 9}, folder)


def test_a_refinement_can_begin_to_hold_the_player(tmp_path):
    train_agent("Pong", tmp_path, refine="Pong", player_hold=2, steps=8, envs=1, progress=False)
    assert [kind.hold for kind in load_agent(tmp_path).make_env().schema.classes] == [2, 0, 0]


def test_the_headline_leaves_out_no_failure():
    def run(game, pixels, retention, interval=None):
        result = {
            "pixels": {"returns": pixels},
            "random": {"returns": [0, 1, 0]},
            "retention": {"value": retention, "ci95": interval},
            "human_normalized": {"pixels": {"value": pixels[0]}},
        }
        return {"game": game, "result": result}

    runs = [
        run("Pong", [8, 9, 9], 1.0, [0.7, 1.1]),
        run("Boxing", [4, 5, 5], 0.5, [0.4, 0.6]),
        run("Carnival", [-1, 9, 0], None),
        {"game": "Alien", "result": None},
    ]
    assert headline(runs) == {
        "games": 4,
        "above_random": ["Pong", "Boxing"],
        "games_with_human_score": 3,
        "median_human_normalized": 4,
        "median_retention": 0.25,
        "low_retention": ["Boxing"],
    }
