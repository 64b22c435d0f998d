"""Compiles the per-step code."""

import functools
import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable)
_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan"}


@functools.cache
def _say_compiling() -> None:
    logging.getLogger("ocperception").warning("ocperception is compiling its kernels; this first run takes longer.")


@functools.cache
def _shared_sources() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in ("core", "perception") for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


class _NoCache(NullCache):
    def load_overload(self, *arguments: Any) -> None:
        _say_compiling()


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a damaged file or a full disk costs a compilation and no more."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, though it holds the code and the blocks of others.
        self._cache_file._source_stamp = self._cache_file._source_stamp, _shared_sources()

    def load_overload(self, *arguments: Any) -> Any:
        try:
            compiled = super().load_overload(*arguments)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            compiled = None
        if compiled is None:
            _say_compiling()
        return compiled

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # It reads the index too.
            super().save_overload(*arguments)


def kernel(function: Function, **options: Any) -> Function:
    """`numba.njit`, cached on disk where some folder is writable. Containers and clusters often have none."""
    compiled = njit(no_cfunc_wrapper=True, **options)(function)
    compiled._cache = _NoCache()
    with suppress(RuntimeError, OSError):
        compiled._cache = _OptionalCache(function)
    return compiled


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them be vectorised."""
    return kernel(function, fastmath=_ANY_ORDER, error_model="numpy")


def step_kernel(function: Function, **options: Any) -> Function:
    """A kernel that allocates nothing and returns no array, which makes it cheaper to call and to compile."""
    return kernel(function, error_model="numpy", _nrt=False, **options)


def parallel_kernel(function: Function) -> Function:
    """A step kernel that lets other threads run meanwhile."""
    return step_kernel(function, nogil=True)


def subkernel(function: Function, fastmath: Any = False) -> Function:
    """A part of a kernel, which only kernels can call and which allocates nothing. Such code compiles far sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}
    return njit(fastmath=fastmath, **options)(function)


def reordering_subkernel(function: Function) -> Function:
    return subkernel(function, _ANY_ORDER)
