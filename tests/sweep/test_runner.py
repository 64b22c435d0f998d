import os

import pytest
from support import ROOT, needs
from sweep_jobs import square

from ocperception.sweep.grid import grid
from ocperception.sweep.runner import ATTEMPTS, Job, run_jobs


@pytest.mark.parametrize("ray_address", [None, pytest.param("local", marks=needs("ray"))])
def test_lost_runs_are_tried_again_and_finished_ones_skipped(tmp_path, monkeypatch, ray_address):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    jobs = [Job("fine", {"value": 2}), Job("lost-once", {"value": 3, "deaths": 1}), Job("wrong", {"value": -1})]
    outcomes = run_jobs(square, jobs, tmp_path, workers=2, ray_address=ray_address, progress=False)
    assert [(own.result, own.error) for own in outcomes] == [(4, None), (9, None), (None, "negative")]
    assert "Traceback" in (tmp_path / "wrong" / "log.txt").read_text()
    assert run_jobs(square, jobs, tmp_path, progress=False) == outcomes
    assert [(tmp_path / job.name / "attempts").read_text() for job in jobs] == ["x", "xx", "xx"]


def test_a_run_that_always_dies_is_given_up(tmp_path):
    (outcome,) = run_jobs(square, [Job("doomed", {"value": 1, "deaths": 99})], tmp_path, progress=False)
    assert "lost" in outcome.error and len((tmp_path / "doomed" / "attempts").read_text()) == ATTEMPTS


def test_a_result_of_other_settings_is_not_taken(tmp_path):
    run_jobs(square, [Job("one", {"value": 1})], tmp_path, progress=False)
    with pytest.raises(FileExistsError, match="other settings"):
        run_jobs(square, [Job("one", {"value": 2})], tmp_path, progress=False)


def test_a_grid_gives_each_combination_its_own_plain_folder_name():
    jobs = grid("train", ["Pong", "../a", "..-a"], [0, 1, 1], {"data": ["d/{game}-{seed}"], "steps": ["1", "2"]})
    assert len({job.name for job in jobs}) == len(jobs) == 12 and not any("/" in job.name for job in jobs)
    assert jobs[2].settings["options"] == {"data": "d/Pong-1", "steps": "1"}
    with pytest.raises(ValueError, match="10,000"):
        grid("train", ["Pong"], range(200), {"steps": list(map(str, range(200)))})
