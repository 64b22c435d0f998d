"""Kernels that were compiled when the package was built. They lie among its modules, and are trusted like those."""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding
from numba.core import serialize
from numba.core.compiler import CompileResult

FOLDER = Path(__file__).with_name("built")
_KERNEL_FOLDERS = ("core", "kernels", "perception")
_WANTED = ("avx", "avx2", "bmi", "bmi2", "fma", "lzcnt", "popcnt")
"""What x86 processors have had since 2013. The kernels gain little from more, and so run where they were not built."""


@functools.cache
def shared_sources() -> str:
    """A digest of all code that may go into the kernels of other files."""
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in _KERNEL_FOLDERS for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


@functools.cache
def _features() -> str:
    offered = binding.get_host_cpu_features() if binding.get_process_triple().startswith("x86_64") else {}
    return ",".join(f"+{name}" for name in _WANTED if offered.get(name))


def compile_portably() -> None:
    """Before this process has made a kernel."""
    os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=_features())
    numba.config.reload_config()


def _path(function: Callable, arguments: tuple) -> Path:
    """Its name holds all that the code depends on, so what does not fit is never found."""
    tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    machine = binding.get_process_triple(), _features()
    key = function.__module__, function.__qualname__, arguments, shared_sources(), tools, machine
    return FOLDER / f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"


def save(compiled: Any) -> None:
    """All that this process has compiled of a kernel, whose code must be among the `shared_sources`."""
    for arguments, result in compiled.overloads.items():
        FOLDER.mkdir(exist_ok=True)
        _path(compiled.py_func, arguments).write_bytes(serialize.dumps(result._reduce()))


def load(function: Callable, arguments: tuple, context: Any) -> CompileResult | None:
    try:
        stored = pickle.loads(_path(function, arguments).read_bytes())
        context.refresh()
        return CompileResult._rebuild(context, *stored)
    except Exception:  # It is missing or damaged, and unpickling can raise anything.
        return None
