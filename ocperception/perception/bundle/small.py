"""Small bundles: only what inference needs, in fewer bits.

A network is rounded before its classes are found, so all that is fitted and scored sees it as it is stored.
"""

from collections.abc import Iterable, Mapping

import numpy as np

MAX_BYTES = 360_000
"""Of the manifest and the weights together."""
_INFERENCE = ("proposer.", "coder.encoder.")
_EXACT = ("classifier.weights",)
"""Never rounded as they are stored, since a split class differs from its parent in their low digits."""
_SCALES = ".scales"
_LEAST_FOR_BYTES = 20_000
"""Weights of a matrix. The two first layers of the heads hold most of them, and their errors average out."""
_STEPS = 127


def is_small(names: Iterable[str]) -> bool:
    return all(name.startswith(_INFERENCE) for name in names)


def needed_for_inference(tensors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: tensor for name, tensor in tensors.items() if name.startswith(_INFERENCE)}


def pack(tensors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Large matrices as int8 with a scale for each row, vectors and `_EXACT` without loss, and the rest as float16."""
    packed = {}
    for name, tensor in tensors.items():
        if tensor.ndim < 2 or (name in _EXACT and (tensor.astype(np.float16) != tensor).any()):
            packed[name] = tensor
        elif tensor.ndim == 2 and tensor.size >= _LEAST_FOR_BYTES and name.startswith(_INFERENCE):
            scales = np.abs(tensor).max(axis=1, keepdims=True) / _STEPS
            scales = packed[name + _SCALES] = scales.clip(np.finfo(np.float16).tiny).astype(np.float16)
            packed[name] = (tensor / scales).round().clip(-_STEPS, _STEPS).astype(np.int8)
        else:
            packed[name] = tensor.astype(np.float16)
    return packed


def unpack(packed: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: tensor if tensor.ndim < 2 else tensor.astype(np.float32) * packed.get(name + _SCALES, np.float32(1))
        for name, tensor in packed.items()
        if not name.endswith(_SCALES)
    }
