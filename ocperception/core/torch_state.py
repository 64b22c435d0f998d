"""Keeps the caller's torch settings out of our networks."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

_LOCK = threading.RLock()


@functools.cache
def _autocast_devices() -> list[str]:
    import torch

    return [name for name in ("cpu", "cuda", "mps", "xpu") if torch.amp.is_autocast_available(name)]


@functools.cache
def _precision_tree() -> Any:
    """The module that holds `fp32_precision`, or None before torch 2.9.

    An operation inherits from its backend, and that from "generic". The public attributes do not reach every node.
    """
    import torch

    return torch._C if hasattr(torch._C, "_get_fp32_precision_getter") else None


def _get_precision(backend: str, operation: str) -> str:
    return _precision_tree()._get_fp32_precision_getter(backend, operation)


def _set_precision(backend: str, operation: str, precision: str) -> None:
    _precision_tree()._set_fp32_precision_setter(backend, operation, precision)


class _ProcessWide:
    """A change of settings that all threads share: the first to enter makes it, and the last to leave undoes it."""

    def __init__(self, change: Callable[[ExitStack], None]) -> None:
        self._change, self._undo, self._users = change, ExitStack(), 0

    def __enter__(self) -> None:
        with _LOCK:
            if not self._users:
                with ExitStack() as undo:
                    self._change(undo)
                    self._undo = undo.pop_all()
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with _LOCK:
            self._users -= 1
            if not self._users:
                self._undo.close()


def _override(undo: ExitStack, backend: str, operation: str, precision: str) -> None:
    """Torch shows only inherited values. What is put back is the node's own, so that it goes on inheriting."""
    with ExitStack() as hidden:
        if operation != "all":
            _override(hidden, backend, "all", "none")
        if backend != "generic":
            _override(hidden, "generic", "all", "none")
        own = _get_precision(backend, operation)
    if own != precision:
        undo.callback(_set_precision, backend, operation, own)
        _set_precision(backend, operation, precision)


def _has_usual_precision(nodes: tuple[tuple[str, str], ...]) -> bool:
    return all(_get_precision(*node) in ("none", "ieee") for node in nodes)


def _use_usual_precision(undo: ExitStack) -> None:
    import torch

    if _precision_tree():
        nodes = ("cuda", "matmul"), ("mkldnn", "matmul"), ("mkldnn", "conv")
        if _has_usual_precision(nodes) and torch.get_float32_matmul_precision() == "highest":
            return
        for backend, operation in nodes:
            _override(undo, backend, operation, "ieee")
            undo.callback(_set_precision, backend, operation, "ieee")  # Putting back the older setting overwrites it.
    # Torch refuses to answer for the older setting while the tree disagrees with it.
    if (precision := torch.get_float32_matmul_precision()) != "highest":
        undo.callback(torch.set_float32_matmul_precision, precision)
        torch.set_float32_matmul_precision("highest")


def _use_exact_convolutions(undo: ExitStack) -> None:
    import torch

    if _precision_tree():
        # Through the parent if that is enough, since an operation's initial state cannot be set again.
        _override(undo, "cuda", "all", "ieee")
        if _get_precision("cuda", "conv") != "ieee":
            _override(undo, "cuda", "conv", "ieee")
    elif torch.backends.cudnn.allow_tf32:
        undo.callback(setattr, torch.backends.cudnn, "allow_tf32", True)
        torch.backends.cudnn.allow_tf32 = False


_USUAL_PRECISION, _EXACT_CONVOLUTIONS = _ProcessWide(_use_usual_precision), _ProcessWide(_use_exact_convolutions)


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Full float32, and new tensors on the CPU. Only what differs is touched, since some of it is process-wide."""
    import torch

    with _USUAL_PRECISION, ExitStack() as stack:
        for device in filter(torch.is_autocast_enabled, _autocast_devices()):
            stack.enter_context(torch.autocast(device, enabled=False))
        if not torch.empty(0).is_cpu:  # get_default_device fails in torch 2.4 once the device has been unset.
            stack.enter_context(torch.device("cpu"))
        if (dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, dtype)
            torch.set_default_dtype(torch.float32)
        yield


def exact_convolutions() -> AbstractContextManager[None]:
    """No TF32 in cuDNN, where it is torch's default. Training may use it, but in a detector it would move boxes."""
    return _EXACT_CONVOLUTIONS
