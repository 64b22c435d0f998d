"""Finds the player without labels: the class whose motion says most about the random action that was taken."""

import numpy as np
from scipy.stats import chi2

from ocperception.core.boxes import centers
from ocperception.data.dataset import STACK
from ocperception.training.classes.clusters import seen_together
from ocperception.training.classes.sightings import Sightings

PLAYER = "Player"
_MOVES = 9
_MAX_TOGETHER = 0.05
_CHANCE = 1e-6
"""That a class which ignores the actions is taken for the player."""


def put_player_first(sightings: Sightings, kinds: np.ndarray, actions: np.ndarray) -> np.ndarray | None:
    """`kinds`, renumbered so that class 0 is the player; None if nothing follows the actions.

    `kinds` has each appearance's class, and `actions` each stack's action. Both are negative where there is none.
    """
    if actions.max() < 0 or (evidence := steering(sightings, kinds, actions)).max() <= 0:
        return None
    together, player = seen_together(sightings, kinds), int(evidence.argmax())
    # Another class that is steered, and only in the player's absence, is the player in another look.
    is_player = (evidence > 0) & (together[player] <= _MAX_TOGETHER * together.diagonal())
    is_player[player] = True
    numbers = np.where(is_player, 0, np.cumsum(~is_player))
    return np.where(kinds < 0, kinds, numbers[kinds])


def steering(sightings: Sightings, kinds: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """For each class, the evidence that its motion follows the actions. Above 0, chance does not explain it."""
    rows, later = sightings.links(STACK - 1)
    known = (later >= 0) & (actions[sightings.frames[rows] // STACK] >= 0)
    rows, later = rows[known], later[known]
    stacks, owners = sightings.frames[rows] // STACK, kinds[sightings.appearances[rows]]
    steps = centers(sightings.boxes[later]) - centers(sightings.boxes[rows])
    moves = ((np.sign(steps) + 1) @ (3, 1)).astype(int)
    members = owners == np.arange(kinds.max() + 1)[:, None]
    return np.array([_evidence(stacks[own], moves[own], actions) for own in members])


def _evidence(stacks: np.ndarray, moves: np.ndarray, actions: np.ndarray) -> float:
    """The G statistic of actions against moves, less what chance may give. A stack counts once, however crowded."""
    table = np.zeros((actions.max() + 1, _MOVES))
    np.add.at(table, (actions[stacks], moves), 1 / np.bincount(stacks, minlength=1)[stacks])
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0
    expected, seen = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum(), table > 0
    statistic = 2 * (table[seen] * np.log(table[seen] / expected[seen])).sum()
    return float(statistic - chi2.isf(_CHANCE, (len(table) - 1) * (table.shape[1] - 1)))
