"""The player, merged kinds and slots, from made-up sightings; and a split, with a shipped network."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support import needs_ram, play

from ocperception import SlotSchema, load_bundle
from ocperception.data import Stacks, collect_dataset
from ocperception.data.labels import has_labels
from ocperception.evaluation.detection.quality import quality_warnings
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.games.ocatari_decoder import OCAtariDecoder
from ocperception.training.classes.editing import edit_classes
from ocperception.training.classes.merging import merge_clusters
from ocperception.training.classes.player import put_player_first
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.slots import trim_slots


def sightings_of(rows):
    """From rows of frame, appearance and box."""
    rows = np.array(sorted(rows), np.float32)
    frames, appearances = rows[:, :2].T.astype(int)
    return Sightings(frames, rows[:, 2:], appearances, np.eye(appearances.max() + 1), frames.max() + 1)


def test_the_player_is_what_follows_the_actions_in_all_its_looks():
    rng = np.random.default_rng(0)
    actions, rows = rng.integers(3, size=400), []
    for stack, action in enumerate(actions):
        for look, y, speed in ((0, 10, rng.integers(-1, 2)), (1 + stack % 2, 50, action - 1), (3, 90, 0)):
            rows += [(4 * stack + time, look, 50 + time * speed, y, 58 + time * speed, y + 8) for time in range(4)]
    sightings, kinds = sightings_of(rows), np.arange(4)
    assert put_player_first(sightings, kinds, actions).tolist() == [1, 0, 0, 2]
    for unrelated in (rng.permutation(actions), np.full(400, -1)):
        assert put_player_first(sightings, kinds, unrelated) is None


def test_what_is_seen_beside_the_player_leaves_its_class():
    rng = np.random.default_rng(0)
    actions, rows = rng.integers(3, size=400), []
    for stack, action in enumerate(actions):
        for look, y, speed in ((0, 10, rng.integers(-1, 2)), (1 + stack % 2, 50, action - 1)):
            rows += [(4 * stack + time, look, 50 + time * speed, y, 58 + time * speed, y + 8) for time in range(4)]
    assert put_player_first(sightings_of(rows), np.zeros(3, int), actions).tolist() == [1, 0, 0]


class Pictures(list):
    frame_size = (40, 120)


@pytest.mark.parametrize(("colors", "expected"), [(3, [0, 0, 0, 1, 1]), (2, [0, 1, 2, 3, 3])])
def test_one_shape_in_several_colours_is_one_class_and_so_is_a_wall_with_its_ruins(colors, expected):
    stacks, rows = Pictures(), []
    for stack in range(40):
        stacks.append(np.zeros((4, 40, 120, 3), np.uint8))
        for time, frame in enumerate(stacks[-1]):
            for look in range(3):
                x = 30 * look + stack // 2 + time
                frame[5:11, x : x + 6, look] = 255
                frame[5 : 7 + (look >= colors), x : x + 2] = 0
                rows.append((4 * stack + time, look, x, 5, x + 6, 11))
            rows.append((4 * stack + time, *((3, 50, 20, 70, 36) if stack < 30 else (4, 52, 30, 56, 36))))
    assert merge_clusters(sightings_of(rows), np.arange(5), stacks, has_player=False).tolist() == expected


def test_large_classes_are_cut_to_what_play_shows():
    rows = [
        (frame, look, x, 9 * look, x + 1, 9 * look + 1)
        for frame in range(16)
        for look, count in enumerate((2, 40, 1))
        for x in range(count)
    ]
    schema = trim_slots(SlotSchema({"Car": 10, "Egg": 500, "Rare": 90}), sightings_of(rows), np.arange(3))
    assert [kind.capacity for kind in schema.classes] == [10, 50, 16]


@needs_ram
def test_a_decoder_that_fails_late_ends_the_labels_unless_they_were_asked_for(tmp_path, monkeypatch):
    calls, reset = [], OCAtariDecoder.reset
    monkeypatch.setattr(
        OCAtariDecoder, "reset", lambda *own: 1 / 0 if calls.append(1) or len(calls) > 2 else reset(*own)
    )
    sizes, options = {"train": 4, "test": 4}, {"search_steps": 0, "progress": False}
    with pytest.warns(UserWarning, match="decoder for Freeway failed"):
        collect_dataset("Freeway", tmp_path / "a", sizes, **options)
    stacks = Stacks(tmp_path / "a", "test")
    assert len(stacks) == 4 and not has_labels(stacks) and set(stacks.random_actions()) <= {0, 1, 2}
    with pytest.raises(ZeroDivisionError):
        collect_dataset("Freeway", tmp_path / "b", sizes, labels=True, **options)


def test_scores_against_ram_overrule_the_signs_and_name_a_lost_class():
    good = load_bundle("Carnival")
    doubted = replace(good, provenance={"quality": good.provenance["quality"] | {"motion_found": 50}})
    assert not quality_warnings(doubted) and quality_warnings(replace(doubted, scores={}))
    lost = good.scores | {"class_f_scores": good.scores["class_f_scores"] | {"Owl": 12.0}}
    assert "Owl (12)" in quality_warnings(replace(good, scores=lost))[0]


def test_a_class_is_split_by_its_sprites_and_can_be_merged_again(tmp_path):
    collect_dataset("SpaceInvaders", tmp_path / "data", {"test": 30}, labels=False, search_steps=0, progress=False)
    folder, bundle = tmp_path / "bundle", load_bundle("SpaceInvaders")
    bundle = replace(bundle, network=bundle.network.small(), ridge=bundle.ridge.small(), has_ram_names=False)
    bundle.save(folder)
    samples = ReportSamples.take(bundle, Stacks(tmp_path / "data", "test"))
    samples.save(bundle, folder)
    aliens = samples.shown(bundle.ridge.names.index("Alien"))
    others = "".join(f"{name},,40\n" for name in bundle.ridge.names)

    def edit(row):
        (folder / "classes.csv").write_text(f"found,name,capacity\n{others}{row}")
        edit_classes(folder)
        return load_bundle(folder).perceive(frames)

    frames = np.array([frame for frame, _ in play(gym.make("ALE/SpaceInvaders-v5"), 60)[::6]])
    before, split = bundle.perceive(frames), edit(f"sprite {aliens[0]},Odd,36")
    assert f"<figcaption>{aliens[0]}<" in (folder / "report.html").read_text()
    old, new = (np.concatenate([own.labels for own in found]) for found in (before, split))
    assert set(old[old != new]) == {"Alien"} and set(new[old != new]) == {"Odd"} and "Alien" in new
    odd = np.concatenate([own.encodings for own in split])[(new == "Odd") | (new == "Alien")]
    is_named = (odd == samples.encodings[aliens[0]]).all(axis=1)
    assert is_named.any() and set(new[(new == "Odd") | (new == "Alien")][is_named]) == {"Odd"}
    assert np.concatenate([own.labels for own in edit(f"sprite {aliens[0]},Alien,1")]).tolist() == old.tolist()
    assert np.concatenate([own.labels for own in edit("")]).tolist() == old.tolist()
    restored = load_bundle(folder)
    assert restored.provenance == bundle.provenance and restored.calibration == bundle.calibration
    assert ReportSamples.load(bundle, folder).classes.tolist() == samples.classes.tolist()
    for cell, message in (("sprite 9999", "no sprite 9999"), ("sprites 1 2", "with \\+")):
        with pytest.raises(ValueError, match=f"line 8: .*{message}"):
            edit(f"sprite {aliens[0]},Alien,1\n{cell},Odder,1")
