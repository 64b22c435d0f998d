"""Compiles the per-step code."""

import functools
import hashlib
import logging
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit, types
from numba.core.caching import FunctionCache, NullCache

from ocperception.kernels.threads import usable_cores

Function = TypeVar("Function", bound=Callable)
_KERNEL_FOLDERS = ("core", "kernels", "perception")
_FILLER_SECONDS = 60
_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan"}


@functools.cache
def _say_compiling() -> None:
    logging.getLogger("ocperception").warning("ocperception is compiling its kernels; this first run takes longer.")


@functools.cache
def _shared_sources() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in _KERNEL_FOLDERS for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


class _NoCache(NullCache):
    def load_overload(self, *arguments: Any) -> None:
        _say_compiling()


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a damaged file or a full disk costs a compilation and no more."""

    filler: subprocess.Popen | None = None
    """The process that is compiling this kernel."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, though it holds the code and the blocks of others.
        self._cache_file._source_stamp = self._cache_file._source_stamp, _shared_sources()

    def load_overload(self, *arguments: Any) -> Any:
        if self.filler is not None:
            with suppress(subprocess.TimeoutExpired):
                self.filler.wait(_FILLER_SECONDS)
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


def compile_beside(compiled: Any, rehearsal: Callable[[], None]) -> None:
    """Have another process fill a kernel's empty cache by calling `rehearsal`, while this one compiles others."""
    cache = compiled._cache
    if compiled.overloads or not isinstance(cache, _OptionalCache) or cache.filler or getattr(sys, "frozen", False):
        return
    with suppress(Exception):  # The kernel is then compiled here.
        # A worker's siblings keep the other cores busy.
        if cache._cache_file._load_index() or multiprocessing.parent_process() or usable_cores() < 2:
            return
        code = f"from {rehearsal.__module__} import {rehearsal.__name__} as rehearse; rehearse()"
        quiet = subprocess.DEVNULL
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-P", "-c", code]
        cache.filler = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=variables)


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
