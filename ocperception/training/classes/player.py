"""Finds the player without labels: the class whose motion says most about the random action that was taken."""

import numpy as np
from scipy.stats import chi2
from sklearn.cluster import KMeans

from ocperception.core.boxes import centers, sizes
from ocperception.data.dataset import STACK
from ocperception.training.classes.sightings import Sightings

PLAYER = "Player"
_MOVES = 9
_SPECK_AREA = 17
_FIXED_PLACES, _FIXED_SIGHTINGS = 8, 50
_POSES = 24
_MAX_TOGETHER = 0.25
"""Of how often two unrelated things would be seen together."""
_POSE_CHANCE = 0.1
_CHANCE = 1e-6
"""That a class which ignores the actions is taken for the player."""


def put_player_first(sightings: Sightings, kinds: np.ndarray, actions: np.ndarray) -> np.ndarray | None:
    """`kinds`, renumbered so that class 0 is the player; None if nothing follows the actions.

    `kinds` has each appearance's class, and `actions` each stack's action. Both are negative where there is none.
    """
    if actions.max() < 0:
        return None
    log_sizes = np.log(sizes(sightings.boxes[np.unique(sightings.appearances, return_index=True)[1]]))
    # A class may mix the player with specks or digits of its colour, which would drown its motion.
    groups = np.where(kinds < 0, -1, 2 * kinds + (log_sizes.sum(axis=1) > np.log(_SPECK_AREA)))
    groups[_is_fixed(sightings)] = -1
    if groups.max() < 0 or (evidence := steering(sightings, groups, actions)).max() <= 0:
        return None
    poses = _split_into_poses(sightings, np.hstack([sightings.encodings, log_sizes]), groups, evidence > 0)
    strongest = np.bincount(poses[groups == evidence.argmax()], minlength=poses.max() + 1) > 0
    is_player = np.append(_poses_of_one_object(sightings, poses, actions, strongest), False)[poses]
    others = np.unique(kinds[~is_player & (kinds >= 0)])
    return np.where(is_player, 0, np.where(kinds < 0, kinds, others.searchsorted(kinds) + 1))


def _is_fixed(sightings: Sightings) -> np.ndarray:
    """For each appearance, whether it keeps to a few places and hardly ever moves."""
    places = np.unique(np.column_stack([sightings.appearances, sightings.boxes[:, :2].astype(int)]), axis=0)
    rows, later = sightings.linked_rows(STACK - 1)
    moved = rows[(sightings.boxes[rows] != sightings.boxes[later]).any(axis=1)]
    moves = np.bincount(sightings.appearances[moved], minlength=len(sightings.counts))
    return (np.bincount(places[:, 0]) <= _FIXED_PLACES) & (_FIXED_SIGHTINGS * (moves + 1) <= sightings.counts)


def _split_into_poses(sightings: Sightings, features: np.ndarray, kinds: np.ndarray, steered: np.ndarray) -> np.ndarray:
    """Fine clusters of the steered classes, which may hold the player's shots or its kin too; -1 elsewhere."""
    poses = np.full(len(kinds), -1)
    for kind in np.flatnonzero(steered):
        own = kinds == kind
        means = KMeans(min(_POSES, len(np.unique(features[own].round(3), axis=0))), n_init=1, random_state=0)
        found = means.fit_predict(features[own], sample_weight=np.sqrt(sightings.counts[own]))
        poses[own] = poses.max() + 1 + np.unique(found, return_inverse=True)[1]
    return poses


def _poses_of_one_object(
    sightings: Sightings, poses: np.ndarray, actions: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """The most steered of the poses `firsts`, and all that are shown only in the absence of those chosen so far."""
    shown = np.zeros((sightings.frames.max() + 1, poses.max() + 2), bool)
    shown[sightings.frames, poses[sightings.appearances]] = True
    shown = shown[:, :-1]
    evidence = steering(sightings, poses, actions, _POSE_CHANCE)
    chosen = np.arange(len(evidence)) == np.where(firsts, evidence, -np.inf).argmax()
    for pose in np.lexsort((-shown.sum(axis=0), -evidence.clip(0))):
        taken = shown[:, chosen].any(axis=1)
        chosen[pose] |= taken[shown[:, pose]].mean() <= _MAX_TOGETHER * taken.sum() / sightings.frame_count
    return chosen


def steering(sightings: Sightings, kinds: np.ndarray, actions: np.ndarray, chance: float = _CHANCE) -> np.ndarray:
    """For each class, the evidence that its motion follows the actions. Above 0, chance does not explain it."""
    rows, later = sightings.linked_rows(STACK - 1)
    known = actions[sightings.frames[rows] // STACK] >= 0
    rows, later = rows[known], later[known]
    stacks, owners = sightings.frames[rows] // STACK, kinds[sightings.appearances[rows]]
    steps = centers(sightings.boxes[later]) - centers(sightings.boxes[rows])
    moves = ((np.sign(steps) + 1) @ (3, 1)).astype(int)
    members = owners == np.arange(kinds.max() + 1)[:, None]
    return np.array([_evidence(stacks[own], moves[own], actions, chance) for own in members])


def _evidence(stacks: np.ndarray, moves: np.ndarray, actions: np.ndarray, chance: float) -> float:
    """The G statistic of actions against moves, less what chance may give. A stack counts once, however crowded."""
    table = np.zeros((actions.max() + 1, _MOVES))
    np.add.at(table, (actions[stacks], moves), 1 / np.bincount(stacks, minlength=1)[stacks])
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0
    expected, seen = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum(), table > 0
    statistic = 2 * (table[seen] * np.log(table[seen] / expected[seen])).sum()
    return float(statistic - chi2.isf(chance, (len(table) - 1) * (table.shape[1] - 1)))
