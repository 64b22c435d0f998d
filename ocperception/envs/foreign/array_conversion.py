"""Lets `Detections` through Gymnasium's `NumpyToTorch` and `ArrayConversion`, which convert every value of `info`."""

import functools
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.detections import Detections


@functools.cache
def let_objects_pass() -> None:
    """They stay as they are, since no tensor can hold their names. Only what would otherwise raise is affected."""
    try:
        from gymnasium.wrappers.array_conversion import array_conversion
    except (ImportError, gym.error.DependencyNotInstalled):  # Then those wrappers cannot be used either.
        return
    convert_array = array_conversion.dispatch(np.ndarray)

    def convert(value: Any, *args: Any, **kwargs: Any) -> Any:
        if value.dtype.kind != "O":
            return convert_array(value, *args, **kwargs)
        # A vector env keeps each env's objects in such an array, and also ALE's seeds and final observations.
        converted = value.copy()
        for index, entry in np.ndenumerate(value):
            if isinstance(entry, np.ndarray):
                converted[index] = convert(entry, *args, **kwargs)
        return converted

    array_conversion.register(np.ndarray, convert)
    array_conversion.register(Detections, lambda value, *args, **kwargs: value)
