"""Compiles the per-step code."""

from collections.abc import Callable
from typing import TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """`numba.njit`, cached on disk where some folder is writable. Containers and clusters often have none."""
    try:
        return njit(cache=True)(function)
    except RuntimeError:
        return njit(function)


inlined = njit(inline="always")
"""For helpers of kernels that are too small to be worth a call."""
