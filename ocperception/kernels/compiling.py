"""Compiles the per-step code."""

import functools
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakSet

from numba import njit, types
from numba.core.caching import FunctionCache, NullCache

from ocperception.kernels import prebuilt

Function = TypeVar("Function", bound=Callable)
KERNELS: WeakSet[Any] = WeakSet()
_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan"}


@functools.cache
def _say_compiling() -> None:
    logging.getLogger("ocperception").warning("ocperception is compiling its kernels; this first run takes longer.")


class _Cache(NullCache):
    """A prebuilt kernel, or else numba's cache on disk, where some folder is writable. Containers often have none.

    A cache only saves time, so a damaged file or a full disk costs a compilation and no more.
    """

    def __init__(self, function: Callable) -> None:
        self._function, self._disk = function, NullCache()
        with suppress(RuntimeError, OSError):
            self._disk = FunctionCache(function)
            # Numba watches only the kernel's own file, though it holds the code and the blocks of others.
            self._disk._cache_file._source_stamp = self._disk._cache_file._source_stamp, prebuilt.shared_sources()

    def load_overload(self, arguments: tuple, context: Any) -> Any:
        try:
            compiled = prebuilt.load(self._function, arguments, context) or self._disk.load_overload(arguments, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self._disk.flush()
            compiled = None
        if compiled is None:
            _say_compiling()
        return compiled

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # It reads the index too.
            self._disk.save_overload(*arguments)


def kernel(function: Function, **options: Any) -> Function:
    """`numba.njit`, with a cache."""
    compiled = njit(no_cfunc_wrapper=True, **options)(function)
    compiled._cache = _Cache(function)
    KERNELS.add(compiled)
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


def _general(kind: types.Type) -> types.Type:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


def subkernel(function: Function, fastmath: Any = False) -> Function:
    """A part of a kernel, which only kernels can call and which allocates nothing. Such code compiles far sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}
    compiled = njit(fastmath=fastmath, **options)(function)
    typed = compiled.get_call_template
    # Numba would compile it anew for each constant that it is given, and for each kind of integer.
    compiled.get_call_template = lambda arguments, keywords: typed(tuple(map(_general, arguments)), keywords)
    return compiled


def reordering_subkernel(function: Function) -> Function:
    return subkernel(function, _ANY_ORDER)
