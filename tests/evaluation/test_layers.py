"""The layers' emulator, and the shipped bundles as it sees them."""

import json
from dataclasses import replace

import gymnasium as gym
import pytest
from PIL import Image
from support import ROOT

from ocperception import MOCObjectWrapper, load_bundle
from ocperception.cli import main
from ocperception.evaluation.layers.emulator import build
from ocperception.evaluation.layers.emulator.lockstep import Lockstep, OutOfStep
from ocperception.evaluation.layers.emulator.verify import verify
from ocperception.evaluation.layers.frame import LayeredFrame
from ocperception.evaluation.layers.plays import PlaySettings, moments
from ocperception.evaluation.layers.scoring import score_play
from ocperception.evaluation.layers.tally import StepScore, Tally
from ocperception.evaluation.layers.truth.kinds import Kinds
from ocperception.evaluation.layers.truth.objects import true_objects
from ocperception.games.atari57 import ATARI_57
from ocperception.perception.bundle.grades import FAIR_CLASS, grade, kinds_under

needs_layers = pytest.mark.skipif(not build.is_built(), reason="needs: ocperception layers build")


@needs_layers
@pytest.mark.parametrize("game", ["Pong", "Qbert"])
def test_frames_and_ram_equal_the_released_ales_and_colours_follow_from_layers(game):
    assert game in ATARI_57 and len(set(ATARI_57)) == 57
    verify(game, 100)


@needs_layers
def test_the_check_fails_on_a_wrong_step_or_a_lost_layer(monkeypatch):
    env = gym.make("ALE/Boxing-v5")
    env.reset(seed=0)
    lockstep = Lockstep(env)
    env.step(3)
    with pytest.raises(OutOfStep, match="differ at frame 4"):
        lockstep.step(4)
    colors = LayeredFrame.colors_from_layers
    monkeypatch.setattr(LayeredFrame, "colors_from_layers", lambda frame, places: colors(frame, places, without=1))
    with pytest.raises(OutOfStep, match="do not follow"):
        verify("Boxing", 1)


@needs_layers
def test_pong_scores_99_until_a_class_is_dropped_or_boxes_are_shifted_or_added():
    changes = {
        "none": lambda objects: objects,
        "dropped": lambda objects: objects[objects.labels != "Ball"],
        "shifted": lambda objects: type(objects)(objects.boxes + 3, objects.labels),
        "added": lambda objects: type(objects)([*objects.boxes, (70, 4, 78, 20)], [*objects.labels, "Ball"]),
    }
    tallies, kinds = {name: Tally() for name in changes}, Kinds.of("Pong")
    for moment in moments("Pong", PlaySettings(frames=70, search_steps=0, seed=5), wrap=MOCObjectWrapper):
        if moment.is_sample:
            truth = true_objects(moment.step.frames, moment.later, kinds, moment.changed)
            for name, change in changes.items():
                tallies[name].add(StepScore.of(change(moment.step.info["objects"]), truth))
    plain, dropped, shifted, added = (tally.summary() for tally in tallies.values())
    assert min(plain["found"], plain["real"]) >= 99 and plain["tightness"] > 90
    assert dropped["found"] < 70 and shifted["tightness"] < 30 and added["real"] < 75


@needs_layers
@pytest.mark.parametrize(
    ("game", "frames", "hole", "whole"),
    [("UpNDown", 30, "cars", None), ("Frogger", 30, "logs", "cars"), ("Assault", 120, "enemy shots", "mother ship")],
)
def test_the_known_holes_are_found(game, frames, hole, whole):
    bundle = ROOT / "tests/fixtures/v2-holes" / game
    scores = score_play(bundle, PlaySettings(frames=frames, search_steps=0, seed=5)).scores
    assert hole in kinds_under(scores, FAIR_CLASS) and grade(scores) != "good"
    assert whole is None or whole in set(kinds_under(scores, 101)) - set(kinds_under(scores, 90))


@needs_layers
def test_evaluate_draws_the_misses_and_names_levels_only_where_they_are_counted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mspacman-misses.png").write_text("mine")
    main(["evaluate", "MsPacman", "--frames", "20", "--agent", "none"])
    printed = capsys.readouterr().out
    assert "lacks pills" in printed and "Searched route" in printed and "and level 1" in printed
    assert (255, 0, 0) in {color for _, color in Image.open("mspacman-misses-2.png").getcolors(2**16)}
    with pytest.raises(SystemExit):
        main(["evaluate", "MsPacman", "--out", "mspacman-misses.png"])
    assert (tmp_path / "mspacman-misses.png").read_text() == "mine"
    capsys.readouterr()
    main(["evaluate", "Boxing", "--frames", "6", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert list(report["layers"]["parts"]) == ["random", "agent", "route"]
    assert "highest_level" not in report["plays"]["route"] and len(list(tmp_path.iterdir())) == 2


@needs_layers
def test_the_sheet_of_a_game_without_rules(tmp_path):
    main(["layers", "sheet", "Kaboom", "--frames", "8", "--search-steps", "0", "--out", str(tmp_path / "sheet.png")])
    assert Image.open(tmp_path / "sheet.png").height > 2 * 210 + 100


def test_a_bundle_that_was_adapted_to_another_env_is_refused(tmp_path):
    pong = load_bundle("Pong")
    replace(pong, provenance=pong.provenance | {"classes": "adapted"}).save(tmp_path)
    with pytest.raises(ValueError, match="adapted to another env"):
        score_play(tmp_path)


def test_without_the_build_only_names_are_scored_and_nothing_is_good(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(build, "library_path", lambda: tmp_path / "none.so")
    main(["evaluate", "Pong", "--frames", "20", "--agent", "none", "--search-steps", "0"])
    printed = capsys.readouterr().out
    assert "No grade" in printed and "ocperception layers build" in printed and "F-scores: 100" in printed
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(FileNotFoundError, match="name yours in CXX"):
        build.build()
