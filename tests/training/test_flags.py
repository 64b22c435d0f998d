"""From the flags of `train` to its settings."""

import json
from dataclasses import asdict, replace

import pytest

from ocperception.cli import run_command, train
from ocperception.formats.upgrades import run as upgrade
from ocperception.runs.run_folder import open_run
from ocperception.training import settings_for


@pytest.fixture
def settings_of(monkeypatch):
    def parse(words, out="unused"):
        given = []
        monkeypatch.setattr(train, "train_bundle", lambda game, out, settings, **_: given.append(settings))
        monkeypatch.setattr(train, "report_bundle", lambda *_: None)
        run_command(["train", *words.split(), "--out", str(out)])
        return given[0]

    return parse


def test_defaults_follow_the_game_model_scheme_and_preset(settings_of):
    assert settings_of("tennis --model slot-attention --scheme=motion --preset paper") == settings_for(
        "Tennis", "slot-attention", "motion", "paper"
    )


def test_a_flag_wins_over_the_preset_even_if_it_repeats_the_usual_default(settings_of):
    paper = settings_for("Pong", preset="paper")
    chosen = settings_of("Pong --preset paper --steps=3000 --learning_rate 0.005 --moc.beta 1 --moc.neighbours-only")
    moc = replace(paper.moc, beta=1, neighbours_only=True)
    assert chosen == replace(paper, steps=3000, learning_rate=0.005, moc=moc)


def test_a_switch_can_be_set_either_way_under_any_preset(settings_of):
    assert settings_of("Pong --preset plain --sprites").sprites
    assert not settings_of("Pong --preset plain --no-sprites").sprites


def test_negative_flags_and_the_teachers(settings_of):
    chosen = settings_of("Pong --no-sprites --teacher.join-rows 1")
    assert not chosen.sprites and chosen.teacher.join_rows == 1


def with_earlier_defaults(settings, run):
    return upgrade.with_earlier_defaults(settings, run.record, "bundle")


def left_unfinished(folder, settings, by_first_release):
    with pytest.raises(KeyboardInterrupt), open_run(folder, "bundle", asdict(settings), overwrite=False) as run:
        raise KeyboardInterrupt
    if by_first_release:
        record = json.loads(run.record.read_text())
        del record["defaults"], record["settings"]["elbo.shift_std"]
        run.record.write_text(json.dumps(record))
    return run


@pytest.mark.parametrize(
    ("words", "released"),
    [
        ("", "--space.dilations 1 2"),
        ("--preset plain", "--motion mode"),
        ("--scheme base", "--space.background still --space.background-dim 8 --elbo.rendered-proposals 32"),
    ],
)
def test_only_the_first_releases_runs_resume_with_its_defaults(settings_of, tmp_path, words, released):
    now, then = settings_of(f"Pong {words}"), settings_of(f"Pong {words} {released}")
    assert with_earlier_defaults(now, left_unfinished(tmp_path / "new", then, by_first_release=False)) == now != then
    run = left_unfinished(tmp_path / "old", then, by_first_release=True)
    assert with_earlier_defaults(now, run) == then
    assert with_earlier_defaults(now, left_unfinished(tmp_path / "old", then, by_first_release=False)) == then, (
        "resumed again"
    )
    assert with_earlier_defaults(replace(now, seed=1), run) == replace(now, seed=1)
    assert with_earlier_defaults(replace(now, motion="flow"), run) == replace(now, motion="flow")
    run.give_up()
    assert with_earlier_defaults(now, run) == now
