from dataclasses import replace

import numpy as np
import pytest
from support import needs_ram

from ocperception import SlotSchema, load_bundle
from ocperception.data import collect_dataset
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.perception.health.calibration import Calibration
from ocperception.training.classes.clusters import cluster_appearances
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.flicker import flicker_frames
from ocperception.training.classes.looks import divide_by_looks
from ocperception.training.classes.naming import classes_from_clusters, classes_from_ram
from ocperception.training.classes.ridge import count_examples, fit_ridge
from ocperception.training.classes.roles import outside_play
from ocperception.training.classes.sightings import Sightings
from ocperception.training.classes.slots import size_slots


@pytest.fixture(scope="module")
def pong(pong_data):
    bundle, stacks = load_bundle("Pong", device="cpu"), Stacks(pong_data, "train")
    return bundle, stacks, Sightings.of(bundle.network.runtime((210, 160), (0, 0, 160, 210)), stacks)


@pytest.mark.parametrize("shots", [4, 16])
def test_a_few_examples_name_the_classes(pong, pong_data, shots):
    bundle, stacks, sightings = pong
    classes = classes_from_ram(sightings, stacks, shots, seed=0)
    assert max(classes.provenance["examples"].values()) <= shots < classes.provenance["labels_read"] <= 1400
    scores = evaluate_bundle(
        replace(bundle, ridge=classes.ridge, calibration=Calibration.lenient(classes.ridge.names)),
        Stacks(pong_data, "test"),
    )["overall"]
    assert scores["class_accuracy"] > 98 and scores["f_score"] > 98


def test_what_has_no_class_is_rejected_and_a_class_without_examples_stays_empty(pong, pong_data):
    bundle, stacks, sightings = pong
    names, sightings = ("Ball", "Unicorn"), sightings.within(bundle.spec.playfield)
    examples = name_appearances(sightings, Labels(stacks), names, 16, seed=0).examples
    assert count_examples(examples, names)["Unicorn"] == 0
    spec = replace(bundle.spec, schema=SlotSchema(dict.fromkeys(names, 1)))
    found = replace(
        bundle, spec=spec, ridge=fit_ridge(sightings, examples, names), calibration=Calibration.lenient(names)
    ).perceive(stacks.sample_frames(30))
    assert set(np.concatenate([objects.labels for objects in found])) == {"Ball"} and max(map(len, found)) == 1


def test_clusters_are_pongs_classes_without_the_score(pong, pong_data):
    bundle, stacks, sightings = pong
    classes = classes_from_clusters(sightings, stacks, seed=0)
    clustered = replace(
        bundle,
        spec=classes.spec,
        ridge=classes.ridge,
        has_ram_names=False,
        calibration=Calibration.lenient(classes.ridge.names),
    )
    scores = evaluate_bundle(clustered, Stacks(pong_data, "test"))["overall"]
    assert scores["ami"] > 80 and scores["f_score"] > 95 and scores["class_accuracy"] is None


def sightings_of(*tracks):
    """A track is the appearance in each frame of a stack, or None. It has its own place, and repeats in 30 stacks."""
    rows = [
        (stack * STACK + time, 40 * place, appearance)
        for stack in range(30)
        for time in range(STACK)
        for place, track in enumerate(tracks)
        if (appearance := track[time]) is not None
    ]
    frames, x, appearances = np.array(rows).T
    boxes = np.column_stack([x, 0 * x, x + 8, 0 * x + 8]).astype(np.float32)
    return Sightings(frames, boxes, appearances, np.eye(appearances.max() + 1), 30 * STACK)


def test_poses_join_but_an_explosion_does_not_join_its_victims():
    kinds = cluster_appearances(sightings_of([0, 0, 1, 1], [1, 1, 0, 0], [2, 2, 3, 3], [1, 1, 3, 3]), seed=0)
    assert kinds[0] == kinds[1] and len(set(kinds)) == 3


def test_objects_that_now_and_then_trade_places_stay_apart():
    steady = [[0] * 4] * 30 + [[1] * 4] * 30
    assert len(set(cluster_appearances(sightings_of(*steady, [0, 0, 1, 1], [1, 1, 0, 0]), seed=0))) == 2


def test_slots_count_both_phases_of_a_flicker():
    sightings = sightings_of([0, None, 0, None], [None, 0, None, 0], *[[1] * 4] * 3)
    assert [kind.capacity for kind in size_slots(sightings, np.arange(2), ("Ghost", "Pill"), [False] * 2)] == [2, 3]


@pytest.mark.parametrize(
    ("track", "frames"), [([0, 0, 0, 0], 1), ([0, None, 0, None], 2), ([0, None, None, 0], 4), ([0, *[None] * 3], 4)]
)
def test_as_many_frames_are_read_as_a_sprite_needs(track, frames):
    sightings = sightings_of(track, [1] * 4)
    assert flicker_frames(sightings, np.arange(2)) == frames
    assert flicker_frames(sightings, np.array([-1, 0])) == 1


def test_a_fixed_crowd_is_outside_play_but_not_a_key_nor_bricks():
    sightings = sightings_of(*[[0] * 4] * 6, [1] * 4, *[[2] * 4] * 6)
    sightings = sightings.only((sightings.boxes[:, 0] < 480) | (sightings.frames < 60))  # One brick goes.
    assert outside_play(sightings, np.arange(3), 3).tolist() == [True, False, False]


def test_a_cluster_that_mixes_kinds_gets_a_look_for_each():
    sightings = sightings_of([0] * 4, [1] * 4, [1] * 4, [2] * 4, [3] * 4)
    kinds = np.array([1, 1, 0, 0])
    assert divide_by_looks(sightings, kinds, 1, 9, seed=0).tolist() == [1, 0, 0, 0]
    assert not divide_by_looks(sightings, kinds, 1, 1, seed=0).any()


@needs_ram
def test_what_ram_does_not_name_is_kept_after_its_classes(tmp_path):
    collect_dataset("Frogger", tmp_path, {"train": 60}, search_steps=0, progress=False)
    bundle, stacks = load_bundle("Frogger", device="cpu"), Stacks(tmp_path, "train")
    classes = classes_from_ram(Sightings.in_whole_frames(bundle.network, stacks), stacks, 16, seed=0)
    assert classes.spec.schema.class_names[:3] == ("Player", "Car", "ObjectA")
    mine = replace(bundle, spec=classes.spec, ridge=classes.ridge, calibration=Calibration.lenient(classes.ridge.names))
    assert mine.twin.schema.class_names == ("Player", "Car")
    (found,) = mine.perceive(stacks[59][:1])
    logs = found.labels[found.boxes[:, 2] - found.boxes[:, 0] > 30]
    assert np.isin(logs, mine.pixel_only_classes).sum() >= 2
