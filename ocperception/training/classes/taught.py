"""Classes from a teacher that tells kinds of shapes apart by itself. It has seen no labels either."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from ocperception.core.architecture import CELL
from ocperception.core.boxes import sizes
from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.teacher import MotionTeacher
from ocperception.training.classes.clusters import MAX_CLASSES
from ocperception.training.classes.player import steering
from ocperception.training.classes.sightings import NothingFound, Sightings

_FRAMES = 500
_NEIGHBOURS = 5


def taught_kinds(sightings: Sightings, stacks: Stacks, teacher: MotionTeacher, seed: int) -> tuple[np.ndarray, bool]:
    """Each appearance's class, or -1, and whether class 0 follows the actions. The others go from the commonest."""
    firsts, rows, identities = np.unique(sightings.appearances, return_index=True)[1], [], []
    for frame in np.unique(sightings.frames[firsts[sightings.by_novelty(_FRAMES, seed)]]).tolist():
        example = teacher.example(stacks[frame // STACK], frame % STACK)
        own = np.flatnonzero(sightings.frames == frame)
        boxes = sightings.boxes[own]
        apart = cdist(boxes, np.reshape(example.boxes, (-1, 4)), "chebyshev")
        nearest = np.column_stack([apart, np.maximum(sizes(boxes).max(axis=1) / 2, CELL)]).argmin(axis=1)
        rows += own.tolist()
        identities += np.array([*example.identities, -1])[nearest].tolist()
    voters = KNeighborsClassifier(min(_NEIGHBOURS, len(rows)), weights="distance")
    given = voters.fit(sightings.encodings[sightings.appearances[rows]], identities).predict(sightings.encodings)
    found, kinds = np.unique(given, return_inverse=True)
    order = [kind for kind in np.argsort(-np.bincount(kinds, sightings.counts), kind="stable") if found[kind] >= 0]
    if not order:
        raise NothingFound(f"The detector found none of the shapes in {stacks.game}. Train it for more steps.")
    actions, numbers = stacks.random_actions(), np.full(len(found), -1)
    evidence = steering(sightings, kinds, actions) if actions.max() >= 0 else np.zeros(len(found))
    if has_player := evidence[order].max() > 0:
        order.insert(0, order.pop(evidence[order].argmax()))
    numbers[order[:MAX_CLASSES]] = np.arange(len(order[:MAX_CLASSES]))
    return numbers[kinds], bool(has_player)
