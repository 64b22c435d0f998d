"""From the flags of `train` to its settings."""

from dataclasses import asdict, replace

import pytest

from ocperception.cli import detector, run_command
from ocperception.core.run_folder import open_run
from ocperception.training import settings_for


@pytest.fixture
def settings_of(monkeypatch):
    def parse(words, out="unused"):
        given = []
        monkeypatch.setattr(detector, "train_bundle", lambda game, out, settings, **_: given.append(settings))
        monkeypatch.setattr(detector, "report_bundle", lambda *_: None)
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


def test_negative_flags_and_the_teachers(settings_of):
    chosen = settings_of("Pong --no-sprites --teacher.join-rows 1")
    assert not chosen.sprites and chosen.teacher.join_rows == 1


@pytest.mark.parametrize(
    ("words", "released"),
    [
        ("", {"space": {"dilations": (1, 2)}}),
        ("--preset plain", {"motion": "mode"}),
        ("--scheme base", {"space": {"background": "still", "background_dim": 8}, "elbo": {"rendered_proposals": 32}}),
    ],
)
def test_the_same_command_resumes_a_run_with_the_first_releases_defaults(settings_of, tmp_path, words, released):
    with pytest.raises(KeyboardInterrupt), open_run(tmp_path, "bundle", released, overwrite=False):
        raise KeyboardInterrupt
    assert settings_of(f"Pong {words} --overwrite", tmp_path) == settings_of(f"Pong {words}")
    with pytest.raises(FileExistsError), open_run(tmp_path, "bundle", asdict(settings_of(f"Pong {words}")), False):
        pass
    with open_run(tmp_path, "bundle", asdict(settings_of(f"Pong {words}", tmp_path)), overwrite=False):
        pass
