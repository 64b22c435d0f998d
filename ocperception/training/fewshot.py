"""Fits the ridge classifier and its box offsets from a few labelled examples a class."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in
from ocperception.core.games import Game
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.matching import match_boxes
from ocperception.perception.classifier import Classifier
from ocperception.perception.detector import Runtime

MAX_SHOTS = 64
_POOL_STACKS = 3072
_RIDGE_ALPHA = 0.05
_LOOK_ALIKE = 0.9
"""A reject whose encoding is this close (in cosine) to an object's is a stray box on that object, and would mislead."""


@dataclass(frozen=True)
class Example:
    encoding: np.ndarray
    offsets: np.ndarray
    """The true box minus the found one."""


def fit_classifier(
    runtime: Runtime, stacks: Stacks, game: Game, shots: int, seed: int
) -> tuple[Classifier, dict[str, int]]:
    """Returns the classifier and the number of examples behind each class.

    Found objects are put in an order that needs no labels, unlike looks first. The first `shots` of each class count.
    """
    names = game.schema.class_names
    examples: defaultdict[int, list[Example]] = defaultdict(list)
    reject = len(names)
    for name, example in _in_order_of_novelty(runtime, stacks, game, shots * (len(names) + 1), seed):
        chosen = examples[names.index(name) if name in names else reject]
        if len(chosen) < shots:
            chosen.append(example)
    objects = [example.encoding for kind in range(reject) for example in examples[kind]]
    if not objects:
        raise ValueError(f"The detector found none of the objects of {game.name}. Train it for more steps.")
    examples[reject] = [one for one in examples[reject] if (np.array(objects) @ one.encoding).max() < _LOOK_ALIKE]

    kinds = np.array([kind for kind, chosen in examples.items() for _ in chosen])
    encodings = np.array([example.encoding for chosen in examples.values() for example in chosen])
    # One column a class, as RidgeClassifier makes them, but also for two classes and for those without examples.
    ridge = Ridge(_RIDGE_ALPHA).fit(encodings, np.where(kinds[:, None] == np.arange(reject + 1), 1.0, -1.0))
    weights = np.column_stack([ridge.coef_, ridge.intercept_])
    offsets = np.zeros((reject, 4))
    for kind in range(reject + 1):
        if not examples[kind]:
            weights[kind, -1] = -1e6
        elif kind != reject:
            offsets[kind] = np.median([example.offsets for example in examples[kind]], axis=0)
    counts = {name: len(examples[kind]) for kind, name in enumerate([*names, "(rejects)"])}
    return Classifier(names, weights, offsets, game.playfield), counts


def _in_order_of_novelty(
    runtime: Runtime, stacks: Stacks, game: Game, wanted: int, seed: int
) -> Iterator[tuple[str | None, Example]]:
    """Each found object with its class, or None for a reject."""
    labels = Labels(stacks)
    frames: list[tuple[tuple[int, int], np.ndarray]] = []
    sightings, codes = [], []
    for index in range(0, len(stacks), -(-len(stacks) // _POOL_STACKS)):
        stack = stacks[index]
        for time in (0, STACK - 1):
            boxes, _, encodings = runtime.propose_one(stack[time])
            inside = centered_in(boxes, game.playfield)
            sightings += [(len(frames), row) for row in range(inside.sum())]
            frames.append(((index, time), boxes[inside]))
            codes.append(encodings[inside])
    if not sightings:
        return
    pool = normalize(np.concatenate(codes))
    looks, first, repeats = np.unique(pool, axis=0, return_index=True, return_counts=True)
    count = min(4 * wanted, len(looks))
    _, novel = kmeans_plusplus(looks, count, sample_weight=np.sqrt(repeats), random_state=seed)
    # Novel looks alternate with random draws, which keep the offsets typical.
    typical = np.random.default_rng(seed).permutation(len(pool))
    order = np.concatenate([np.column_stack([typical[:count], first[novel]]).ravel(), typical[count : 50 * wanted]])
    for chosen in dict.fromkeys(order.tolist()):
        frame, row = sightings[chosen]
        position, boxes = frames[frame]
        truth = labels[position].visible
        rows, columns = match_boxes(boxes, truth.boxes)
        if row in rows:
            column = columns[rows == row][0]
            yield truth.labels[column], Example(pool[chosen], truth.boxes[column] - boxes[row])
        else:
            yield None, Example(pool[chosen], np.zeros(4))
