"""Compiles the per-step code."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function, **options: Any) -> Function:
    """`numba.njit`, cached on disk where some folder is writable. Containers and clusters often have none."""
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        return njit(**options)(function)


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them be vectorised."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz", "nnan"}, error_model="numpy")


inlined = njit(inline="always")
"""For helpers of kernels that are too small to be worth a call."""
