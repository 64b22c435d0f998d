"""Tests whether a network's classes would start with the player, had they been found without RAM."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.perception.bundle.classifier import Classifier
from ocperception.perception.bundle.network import Network
from ocperception.perception.health.calibration import Calibration
from ocperception.training.classes.naming import classes_from_clusters
from ocperception.training.classes.player import PLAYER
from ocperception.training.classes.sightings import NothingFound, Sightings
from ocperception.training.pipeline.frames import Splits

RECORD = "player_without_ram"
"""Its key in a bundle's provenance."""
_LEAST_F_SCORE = 70
"""A class that holds the player and one rival reaches 67."""
_STACKS = 500
_OTHER_NAMES = {"DoubleDunk": ("Player_Small", "Player_Big"), "Freeway": ("Chicken",), "KeystoneKapers": ("Kop",)}
"""The player's classes, where the labels have no `Player`."""


def check_player(network: Network, sightings: Sightings, splits: Splits, seed: int) -> dict[str, Any]:
    """Cluster the training split's `sightings`, and score the class named Player on the test split's labels.

    Returns:
        Whether the player is `found`. If a class was named so, also its `precision`, `recall` and `f_score` in
        percent, and the RAM's class that it `lies_on` most often.
    """
    try:
        classes = classes_from_clusters(sightings, splits.train, seed)
    except NothingFound:
        return {"found": False}
    if classes.spec.schema.player_slot is None:
        return {"found": False}
    runtime = network.runtime(splits.test.frame_size, classes.spec.playfield)
    classifier = Classifier(classes.ridge, classes.spec, Calibration.lenient(classes.ridge.names))
    indices = range(0, len(splits.test), -(-len(splits.test) // _STACKS))
    found = {index: classifier.label(runtime.propose_one(splits.test[index][STACK - 1])) for index in indices}
    return score_player({index: own[own.labels == PLAYER] for index, own in found.items()}, splits.test)


def score_player(found: dict[int, Detections], stacks: Stacks) -> dict[str, Any]:
    """`found` has what is taken for the player in the last frame of some stacks, by their index."""
    labels, names = Labels(stacks), _OTHER_NAMES.get(stacks.game, (PLAYER,))
    beneath, recalled = Counter[str](), list[bool]()
    for index, own in found.items():
        frame = labels[index, STACK - 1]
        # Precision also counts objects that are not marked as drawn, since that mark can be wrong.
        beneath.update(_classes_beneath(own, frame.objects, names))
        if len(players := frame.visible[np.isin(frame.visible.labels, names)]):
            recalled.append(len(match_boxes(own.boxes, players.boxes)[0]) > 0)
    precision = 100 * sum(beneath[name] for name in names) / max(beneath.total(), 1)
    recall = 100 * sum(recalled) / max(len(recalled), 1)
    f_score = round(2 * precision * recall / (precision + recall), 1) if precision + recall else 0.0
    return {
        "found": f_score >= _LEAST_F_SCORE,
        "precision": round(precision, 1),
        "recall": round(recall, 1),
        "f_score": f_score,
        "lies_on": max(beneath, key=beneath.__getitem__, default="") or None,
    }


def _classes_beneath(found: Detections, truth: Detections, players: Sequence[str]) -> list[str]:
    """For each found object, the class of the true one under it, or "". A player goes before what it overlaps."""
    names = np.full(len(found), "", object)
    for candidates in (truth, truth[np.isin(truth.labels, players)]):
        rows, columns = match_boxes(found.boxes, candidates.boxes)
        names[rows] = candidates.labels[columns].tolist()
    return names.tolist()
