"""Fits which way a class's sprites face: the player's to the held action, and others' to the way that they move."""

import gymnasium as gym
import numpy as np
from scipy.special import expit

from ocperception.core.readings import MAX_WEIGHT
from ocperception.data.dataset import Stacks
from ocperception.envs.make import make_frame_env

_LEAST_EXAMPLES = 12
"""Of each way."""
_RIGHT_SHARE, _RIGHT_SHARE_STEERED = 0.8, 0.62
"""Of each way, and of both together. A player who is dying or jumping ignores the actions."""
_SIGMAS = 3
_RIDGE, _NEWTON_STEPS = 3.0, 6


def steered_ways(stacks: Stacks) -> np.ndarray | None:
    """For each stack, -1 if LEFT was held, 1 if RIGHT was, or 0. None unless ALE says what the actions mean."""
    actions = stacks.random_actions()
    if actions.max() < 0 or f"ALE/{stacks.game}-v5" not in gym.registry:
        return None
    with make_frame_env(stacks.game) as env:
        ways = [("RIGHT" in meaning) - ("LEFT" in meaning) for meaning in env.get_wrapper_attr("get_action_meanings")()]
    return np.array([*ways, 0])[actions] if actions.max() < len(ways) else None


def fit_facing(shapes: np.ndarray, ways: np.ndarray, stacks: np.ndarray, is_steered: bool) -> tuple[int, ...] | None:
    """Weights for the cells of `shapes`, if those that are fitted to half the stacks predict both ways in the rest."""
    shapes, ways, stacks = (own[ways != 0] for own in (shapes, ways, stacks))
    if min(len(np.unique(stacks[ways == way])) for way in (-1, 1)) < _LEAST_EXAMPLES:
        return None
    guesses, odd = np.zeros(len(ways)), stacks % 2 > 0
    for half in (odd, ~odd):
        guesses[half] = np.sign(shapes[half] @ _weights(shapes[~half], ways[~half]))
    # A symmetric pose gives no answer, which is half right.
    right = [(1 + way * guesses[ways == way]).mean() / 2 for way in (-1, 1)]
    least_steered = max(_RIGHT_SHARE_STEERED, 0.5 + _SIGMAS * 0.5 / np.sqrt(len(ways)))
    if np.mean(right) < least_steered if is_steered else min(right) < _RIGHT_SHARE:
        return None
    weights = _weights(shapes, ways)
    return tuple((weights * MAX_WEIGHT / np.abs(weights).max()).round().astype(int).tolist())


def _weights(shapes: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Logistic regression on the distinct shapes. Each has its sightings' majority, so that a rare pose counts too."""
    flips = np.sign(shapes[np.arange(len(shapes)), np.abs(shapes).argmax(axis=1)])  # A mirror image is the same shape.
    distinct, which = np.unique(shapes * flips[:, None], axis=0, return_inverse=True)
    votes, counts = (np.bincount(which.ravel(), own, len(distinct)) for own in (ways * flips, None))
    signed = distinct * np.sign(votes)[:, None] / np.linalg.norm(distinct, axis=1, keepdims=True).clip(1)
    trust = np.minimum(votes**2 / (counts + 2), 10)
    weights, ridge = np.zeros(shapes.shape[1]), _RIDGE * np.eye(shapes.shape[1])
    for _ in range(_NEWTON_STEPS):
        wrong = expit(-signed @ weights)
        curvature = (signed.T * trust * wrong * (1 - wrong)) @ signed + ridge
        weights += np.linalg.solve(curvature, signed.T @ (trust * wrong) - ridge @ weights)
    return weights
