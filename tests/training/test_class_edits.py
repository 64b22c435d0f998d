"""`classes` keeps the whole folder in step, and its table is safe in a spreadsheet."""

import shutil

import pytest
from support import ROOT

from ocperception import load_bundle
from ocperception.data.dataset import Stacks
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.perception.bundle.grades import grade, read_scores
from ocperception.runs.run_folder import open_run
from ocperception.training.classes.editing import edit_classes

V1 = ROOT / "tests/fixtures/v1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(V1 / "bundle", tmp_path / "bundle")


def edit(folder, first, second="Square", **options):
    (folder / "classes.csv").write_text(f"found,name,capacity\nObjectA,{first},1\nObjectB,{second},2\n")
    return edit_classes(folder, **options)


def test_a_folder_in_which_a_training_runs_is_refused(folder, tmp_path):
    with open_run(folder, "bundle", {}, overwrite=True):
        for out in (None, tmp_path / "copy"):
            with pytest.raises(FileExistsError, match="Another process"):
                edit(folder, "Paddle", out=out)
    assert edit(folder, "Paddle").schema.class_names[0] == "Paddle"


def test_the_report_follows_the_edit(folder, toy_data, tmp_path):
    bundle = load_bundle(folder)
    ReportSamples.take(bundle, Stacks(toy_data, "train")).save(bundle, folder)
    edit(folder, "Paddle", "ignore", out=tmp_path / "copy")
    page = (tmp_path / "copy/report.html").read_text()
    assert "<td>Paddle</td>" in page and "<td>ObjectB (ignored)</td>" in page and "<td>Bar</td>" not in page
    assert page.count("Play with the objects drawn") == 12 and "Seen " in page


def test_a_report_whose_pictures_cannot_be_drawn_again_is_kept_beside_the_new_one(folder):
    (folder / "report.html").write_text("<title>Toy bundle</title>Bar")
    for name in ("Paddle", "Bat"):
        edit(folder, name)
        assert f"<td>{name}</td>" in (folder / "report.html").read_text()
    assert (folder / "report-from-training.html").read_text().endswith("</title>Bar")


@pytest.mark.parametrize("name", ["=1+1", "@Ball", "+Ball", "-Ball", "'=Ball"])
def test_a_name_like_a_formula_is_written_as_text_and_reads_back(folder, name):
    bundle = edit(folder, name.replace("'", "''"))
    (folder / "classes.csv").unlink()
    edit_classes(folder)
    assert f"ObjectA,'{name},1" in (folder / "classes.csv").read_text()
    assert edit_classes(folder).schema == bundle.schema and bundle.schema.class_names[0] == name


@pytest.mark.parametrize("cell", ['"Big\nBall"', '"Ball'])
def test_a_line_break_in_a_name(folder, cell):
    with pytest.raises(ValueError, match="line 2: the name cell has a line break"):
        edit(folder, cell)


def test_a_line_break_in_a_note_is_the_users_own(folder):
    (folder / "classes.csv").write_text('found,name,capacity,remark\nObjectA,Bat,1,"two\nlines"\nObjectB,Box,x\n')
    with pytest.raises(ValueError, match="line 4: capacity must"):
        edit_classes(folder)


def test_a_copy_keeps_its_grade_until_its_classes_change(tmp_path):
    edit_classes("Pong", out=tmp_path)
    assert grade(read_scores(tmp_path)) == "good" and "Grade: good" in (tmp_path / "MODEL_CARD.md").read_text()
    (tmp_path / "classes.csv").write_text("found,name,capacity\nBall,Ball,1\nPlayer,Player,1\nEnemy,ignore,")
    edit_classes(tmp_path)
    assert read_scores(tmp_path) is None
