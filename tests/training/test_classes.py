from dataclasses import replace

import numpy as np
import pytest

from ocperception import SlotSchema, load_bundle
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.perception.health.calibration import Calibration
from ocperception.training.classes.clusters import cluster_appearances
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.naming import classes_from_clusters, classes_from_ram
from ocperception.training.classes.ridge import count_examples, fit_ridge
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
    assert [(kind.capacity, kind.hold) for kind in size_slots(sightings, np.arange(2))] == [(2, 1), (3, 0)]
