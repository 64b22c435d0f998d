"""A dueling Q-network over a set of objects, with both passes by hand. Autograd takes far longer at this size."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ocperception.agents.dqn.layer_norm import back_through_norm, norm_and_relu
from ocperception.agents.set_q.encoder import SetBatch
from ocperception.agents.set_q.sparse import OBJECT_UNITS, UNITS, back_through_objects, multiply, read_objects
from ocperception.perception.cpu.vectors import aligned_zeros, padded

_SCENERY_UNITS = 32
_PARTS = ("UP", "DOWN", "LEFT", "RIGHT", "FIRE")
_OWN_SHARE = 0.5
"""The weight of what an action has to itself, beside what it shares with others."""
_ONES, _ZEROS = np.ones(UNITS, np.float32), np.zeros(UNITS, np.float32)
"""Layer normalisation has no gain or shift of its own."""


class SetNetwork:
    """One small network reads each object, and the strongest responses join the overview and the scenery.

    Actions share what they learn through the parts of their names, such as UP and FIRE.
    """

    def __init__(self, input_sizes: Sequence[int], action_names: Sequence[str], seed: int = 0) -> None:
        of_object, of_overview, of_scenery = input_sizes
        self.mixing, scenery_units = _mixing(action_names), _SCENERY_UNITS * bool(of_scenery)
        self._shapes = {
            "objects": (of_object, OBJECT_UNITS),
            "responses": (OBJECT_UNITS, OBJECT_UNITS),
            "scenery": (of_scenery, scenery_units),
            "first": (OBJECT_UNITS + scenery_units + of_overview, UNITS),
            "first_bias": (UNITS,),
            "second": (UNITS, UNITS),
            "second_bias": (UNITS,),
            "head": (UNITS, len(self.mixing)),
            "head_bias": (len(self.mixing),),
        }
        self.flat, self.flat_gradients = (aligned_zeros(sum(map(math.prod, self._shapes.values()))) for _ in range(2))
        self.weights, self.gradients = self._views(self.flat), self._views(self.flat_gradients)
        rng = np.random.default_rng(seed)
        for name, gain in (("objects", 6), ("responses", 6), ("scenery", 1), ("first", 1), ("second", 1)):
            weight = self.weights[name]
            weight[:] = rng.uniform(-1, 1, weight.shape) * math.sqrt(gain / max(len(weight), 1))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copying parts views from their arrays."""
        vars(self).update(state)
        self.weights, self.gradients = self._views(self.flat), self._views(self.flat_gradients)

    def _views(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(flat, np.cumsum([math.prod(shape) for shape in self._shapes.values()])[:-1])
        return {name: part.reshape(shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)}

    def take(self, weights: Mapping[str, np.ndarray]) -> None:
        """Copy in stored `weights`."""
        if {name: own.shape for name, own in weights.items()} != self._shapes:
            raise ValueError("it does not describe the weights beside it")
        for name, own in self.weights.items():
            own[:] = weights[name]

    def __call__(self, inputs: SetBatch) -> np.ndarray:
        """(states, actions) values."""
        weights, joins = self.weights, len(self.weights["first"])
        joined, learned = np.zeros((len(inputs.ends), padded(joins)), np.float32), joins - inputs.overview.shape[1]
        read, winners = read_objects(inputs.objects, inputs.ends, weights["objects"], weights["responses"], joined)
        joined[:, OBJECT_UNITS:learned] = np.maximum(inputs.scenery @ weights["scenery"], 0)
        joined[:, learned:joins] = inputs.overview
        hidden, layers = joined, []
        for name in ("first", "second"):
            normed = multiply(hidden, weights[name])
            after, scales = norm_and_relu(normed, weights[f"{name}_bias"], _ONES, _ZEROS)
            layers.append((name, hidden[:, : len(weights[name])], after, normed, scales))
            hidden = after
        self._latest, self.hidden = (inputs, read, winners, joined, layers), hidden
        return (hidden @ weights["head"] + weights["head_bias"]) @ self.mixing

    def backward(self, actions: np.ndarray, slopes: np.ndarray, in_hidden: np.ndarray | float = 0.0) -> None:
        """Set `gradients` for a loss with these `slopes` in the latest call's values of `actions`, and `in_hidden`."""
        inputs, read, winners, joined, layers = self._latest
        weights, gradients, hidden = self.weights, self.gradients, self.hidden
        error = self.mixing.T[actions] * slopes[:, None]
        gradients["head"][:], gradients["head_bias"][:] = hidden.T @ error, error.sum(axis=0)
        error, learned = error @ weights["head"].T + in_hidden, OBJECT_UNITS + weights["scenery"].shape[1]
        for name, before, after, normed, scales in reversed(layers):
            gradients[f"{name}_bias"][:] = back_through_norm(error, after, normed, scales, _ONES)[0]
            np.matmul(before.T, error, out=gradients[name])
            error = error @ weights[name][: learned if name == "first" else None].T
        error *= joined[:, :learned] > 0
        np.matmul(inputs.scenery.T, error[:, OBJECT_UNITS:], out=gradients["scenery"])
        slopes_of = gradients["objects"], gradients["responses"]
        back_through_objects(error, inputs.objects, read, winners, weights["responses"], *slopes_of)


def _mixing(names: Sequence[str]) -> np.ndarray:
    """(outputs, actions): from a value, the parts' advantages and the actions' own, to action values."""
    advantages = np.vstack([[[part in name for name in names] for part in _PARTS], _OWN_SHARE * np.eye(len(names))])
    return np.vstack([np.ones(len(names)), advantages - advantages.mean(axis=1, keepdims=True)]).astype(np.float32)
