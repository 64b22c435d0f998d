import shutil

import pytest

from ocperception.formats.store import shipped
from ocperception.perception.bundle.grades import faults, grade, read_scores
from ocperception.training.classes.editing import edit_classes


def scores(found=95, real=95, shots=95, sightings=100, names=(95, 95), is_sorted=True, **rest):
    kinds = [{"name": "shots", "sightings": sightings, "found": shots}]
    layers = {"sorted": is_sorted, "found": found, "real": real, "tightness": 80, "kinds": kinds, "classes": []}
    named = {"class_f_score": sum(names) / len(names), "class_f_scores": dict(zip("ABCDEF", names, strict=False))}
    return {"layers": layers, "frames": 500, "search_steps": 10_000, **named, **rest}


@pytest.mark.parametrize(
    ("changes", "expected", "words"),
    [
        ({}, "good", ""),
        ({"shots": 0}, "fair", "lacks shots"),
        ({"shots": 79}, "fair", "often misses shots"),
        ({"shots": 0, "sightings": 4}, "good", ""),
        ({"found": 89}, "fair", ""),
        ({"real": 74}, "weak", ""),
        ({"names": (100, 100, 79)}, "fair", "differs from RAM on C"),
        ({"names": (100,) * 5 + (49,)}, "weak", "differs from RAM on F"),
        ({"is_sorted": False}, None, ""),
        ({"never_found": ["Mine"]}, "fair", "has no example of Mine"),
        ({"frames": 10}, None, ""),
        ({"search_steps": 0}, None, ""),
    ],
)
def test_a_grade_takes_both_measures_and_the_worst_kind(changes, expected, words):
    assert (grade(scores(**changes)), faults(scores(**changes))) == (expected, words)


def test_ram_alone_can_show_that_a_bundle_is_weak_but_never_that_it_is_good():
    assert [grade(scores(names=(own,)) | {"layers": None}) for own in (100, 60)] == [None, "weak"]


@pytest.mark.parametrize("edit", [("Ball,Ball", "Ball,Puck"), ("other", "shot")])
def test_stored_scores_lapse_with_an_edit_of_the_classes(tmp_path, edit):
    folder = shutil.copytree(shipped("bundle")["Pong"], tmp_path / "pong")
    assert grade(read_scores(folder)) == "good"
    edit_classes("Pong", out=tmp_path / "plain")
    table = (tmp_path / "plain/classes.csv").read_text(encoding="utf-8")
    (tmp_path / "edit.csv").write_text(table.replace(*edit), encoding="utf-8")
    edit_classes(folder, tmp_path / "edit.csv")
    assert read_scores(folder) is None
    assert "No grade" in (folder / "MODEL_CARD.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("game", shipped("bundle"))
def test_a_shipped_bundle_has_its_own_grade_on_its_card(game):
    folder = shipped("bundle")[game]
    own = grade(read_scores(folder))
    assert own, f"Score it with: python benchmarks/shipped_games.py --games {game}"
    assert f"Grade: {own}." in (folder / "MODEL_CARD.md").read_text(encoding="utf-8")
