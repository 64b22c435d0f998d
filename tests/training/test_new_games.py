"""From an env that nothing here knows to a bundle, and on to changed looks."""

import json
import re
import shutil
from dataclasses import asdict, replace

import gymnasium as gym
import numpy as np
import pytest
from support import TINY_MODEL, play
from toy_game import ENV_ID, recording

from ocperception import MOCObjectWrapper, RAMObjectWrapper, load_bundle
from ocperception.data.collect import SPLIT_SIZES, collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.sources.kinds import identify, open_footage
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.quality import measure_quality, quality_warnings
from ocperception.evaluation.reports.bundle import bundle_report
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.motion.scenery.source import SceneryMode
from ocperception.training import adapt_bundle, train_bundle
from ocperception.training.classes.editing import edit_classes
from ocperception.training.settings import TrainSettings

SETTINGS = TrainSettings(steps=400, pairs=2, pasted=8, space=TINY_MODEL)
SWAPPED = ((20, 60, 20), (250, 60, 60), (60, 120, 250))


@pytest.fixture(scope="module", autouse=True)
def small_data_sets():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SPLIT_SIZES, "default", {"train": 400, "test": 80})
        yield


@pytest.fixture(scope="module")
def folder(small_data_sets, tmp_path_factory):
    out = tmp_path_factory.mktemp("toy") / "bundle"
    train_bundle(gym.make(ENV_ID, zoom=2), out, SETTINGS, shrink=2, progress=False, small=True)
    return out


def named_boxes(env):
    """The share of the true objects that are found within two pixels, and the names given to the bar and squares.

    Sprites that overlap may form a class of their own, so their names do not count.
    """
    hits, names = [], ([], [])
    for seed in range(4):
        for _, info in play(env, 30, seed):
            objects, truth = info["objects"], info["true_boxes"]
            rows, columns = match_boxes(objects.boxes, truth.astype(float))
            hits.append((np.abs(objects.boxes[rows] - truth[columns]).max(axis=1) <= 2).sum() / 3)
            overlaps = ((truth[:, None, :2] < truth[:, 2:]) & (truth[:, None, 2:] > truth[:, :2])).all(axis=2)
            for row, column in zip(rows, columns, strict=True):
                if overlaps[column].sum() == 1:
                    names[min(column, 1)].append(objects.labels[row])
    assert all(max(map(own.count, own)) > 0.95 * len(own) for own in names)
    return np.mean(hits), [max(own, key=own.count) for own in names]


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_classes_slots_and_hud_are_found_and_boxes_are_in_the_envs_pixels(folder, device):
    env = MOCObjectWrapper(gym.make(ENV_ID, zoom=2), bundle=folder, device=device)
    share, (bar, square) = named_boxes(env)
    assert share > 0.9
    slots = {kind.name: kind.capacity for kind in env.schema.classes}
    # Training differs between processors, and may leave a rare class of overlapping sprites.
    assert (
        list(slots)[:2] == [bar, square] == ["Player", "ObjectA"]
        and len(slots) <= 4
        and slots[square] in (2, 3)
        and slots[bar] in (1, 2)
    )
    assert 6 <= env.bundle.spec.playfield[1] <= 14 and not quality_warnings(env.bundle)


def test_a_bundle_from_enlarged_frames_serves_the_games_own_size(folder):
    share, names = named_boxes(MOCObjectWrapper(gym.make(ENV_ID), bundle=folder))
    assert share > 0.9 and names == ["Player", "ObjectA"]
    frames, bundle = recording(3), load_bundle(folder)
    for own, enlarged in zip(bundle.perceive(frames), bundle.perceive(frames.repeat(2, 1).repeat(2, 2)), strict=True):
        assert len(own) and (2 * own.boxes).tolist() == enlarged.boxes.tolist()


def test_an_adapted_bundle_keeps_the_schema_and_the_meaning_though_colours_are_swapped(folder, tmp_path, monkeypatch):
    def room(network, ridge, _):
        rooms.append(len(ridge.examples) - 5)
        return rooms[0]

    rooms = []
    monkeypatch.setattr("ocperception.training.pipeline.thinning.room_for_examples", room)
    changed, original = gym.make(ENV_ID, zoom=2, colors=SWAPPED), gym.make(ENV_ID, zoom=2)
    adapt_bundle(folder, changed, tmp_path, SETTINGS, original=original, progress=False)
    old, new = MOCObjectWrapper(original, folder), MOCObjectWrapper(changed, tmp_path)
    share, names = named_boxes(new)
    assert new.schema == old.schema and share > 0.9 and names == named_boxes(old)[1]
    assert [len(new.bundle.ridge.examples)] == rooms, "a small bundle keeps to its size"
    with pytest.raises(ValueError, match=r"takes frames of \(128, 144\)"):
        adapt_bundle(folder, ENV_ID, tmp_path / "other")
    with pytest.raises(FileExistsError, match="already holds"):  # Before it plays the original.
        adapt_bundle(folder, changed, tmp_path, original="no such game")


def test_the_report_stands_alone_keeps_names_as_text_and_warns_of_a_poor_result(folder, tmp_path):
    page = (folder / "report.html").read_text()
    assert page.count("<img") > 8 and not re.search(r'(src|href)="(?!data:)', page) and "looks poor" not in page
    rare = "".join(f"{name},ignore,\n" for name in load_bundle(folder).ridge.names[2:] if "_" not in name)
    (tmp_path / "edit.csv").write_text(f"found,name,capacity\nObjectA,<b>$x^$,2\nPlayer,_bar,1\n{rare}")
    bundle = edit_classes(folder, tmp_path / "edit.csv", out=tmp_path / "edited")
    poor = replace(
        bundle, provenance=bundle.provenance | {"quality": bundle.provenance["quality"] | {"tracks_kept": 40}}
    )
    collect_dataset(gym.make(ENV_ID, zoom=2), tmp_path / "data", {"test": 20}, shrink=2, progress=False)
    page = bundle_report(poor, ReportSamples.take(poor, Stacks(tmp_path / "data", "test")))
    assert "&lt;b&gt;$x^$" in page and "<b>$" not in page and "looks poor" in page and "only 40%" in page


def test_the_signs_of_quality_fall_on_frames_that_the_bundle_does_not_fit(folder, tmp_path):
    collect_dataset(
        gym.make(ENV_ID, colors=((200, 200, 200), (0, 0, 0), (0, 99, 0))), tmp_path, {"test": 40}, progress=False
    )
    stacks, source, bundle = Stacks(tmp_path, "test"), SceneryMode(), load_bundle(folder)
    source.fit(stacks.sample_frames(40))
    assert quality_warnings(replace(bundle, provenance={"quality": measure_quality(bundle, stacks, source)}))


def test_the_provenance_has_the_teachers_source_and_thresholds(folder):
    made = load_bundle(folder).provenance
    assert made["motion"] == "scenery" and made["settings"]["teacher"] == asdict(SETTINGS.teacher)


def test_a_recording_without_motion_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Nothing moves"):
        train_bundle(recording(1).repeat(80, axis=0), tmp_path, SETTINGS, progress=False)
    assert not (tmp_path / "unfinished-bundle").exists()


def test_a_run_does_not_resume_on_another_recording_or_mode():
    sources = recording(80), recording(81)[1:], *(gym.make("ALE/Pong-v5", mode=mode) for mode in (0, 1))
    assert len({identify(source, open_footage(source)) for source in sources}) == 4


def test_clusters_have_no_ram_twin(folder, tmp_path):
    path = shutil.copytree(folder, tmp_path / "copy") / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"game": "Pong"}))
    assert not load_bundle(path).has_ram_names
    with pytest.raises(ValueError, match="no RAM twin"):
        RAMObjectWrapper(gym.make("ALE/Pong-v5"), bundle=path.parent)
