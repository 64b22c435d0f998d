"""Checks a `device` argument."""

import ctypes
import sys

from ocperception.core.extras import is_installed, needs


def _has_cuda_driver() -> bool:
    """Asked before torch, whose import takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def split_device(device: object) -> tuple[str, str]:
    """The runtime that `device` names, or "", and a torch device that exists here.

    >>> split_device("torch-cpu"), split_device("cpu")
    (('torch', 'cpu'), ('', 'cpu'))
    """
    runtime, _, where = str(device).rpartition("-")
    return runtime, _existing(where)


def _existing(name: str) -> str:
    may_have_gpu = is_installed("torch") and ("torch" in sys.modules or _has_cuda_driver()) if name == "auto" else True
    if name == "cpu" or not may_have_gpu:
        return "cpu"
    with needs("gpu", f"device={name!r}"):
        import torch

    if name == "auto":
        # CUDA cannot start in a process that was forked after its parent touched it.
        forked = getattr(torch.cuda, "_is_in_bad_fork", bool)()
        return "cuda" if not forked and torch.cuda.is_available() else "cpu"
    try:
        wanted = torch.device(name)
    except RuntimeError:
        raise ValueError(
            f"device must be 'auto', 'cpu', 'torch-cpu' or a torch device such as 'cuda'; got {name!r}"
        ) from None
    if wanted.type == "cpu":
        return "cpu"
    backend = getattr(torch, wanted.type, None)
    count = backend.device_count() if hasattr(backend, "device_count") and backend.is_available() else 0  # type: ignore[union-attr]
    if (wanted.index or 0) >= count:
        raise ValueError(
            f"device={name!r} is missing: torch {torch.__version__} finds {count} {wanted.type.upper()} devices. "
            f"Use device='cpu', or install a build of torch with {wanted.type.upper()} on a machine that has it."
        )
    return name


def torch_device(device: object) -> str:
    """Where torch runs for a `device` argument."""
    runtime, where = split_device(device)
    if runtime not in ("", "torch"):
        raise ValueError(f"This runs in torch, so device must be 'auto' or a torch device; got {device!r}")
    return where


def training_device(device: object) -> str:
    """`torch_device` for training a detector."""
    if str(device).startswith("mps"):
        raise ValueError("A detector cannot be trained on mps, which lacks operations that it needs. Use device='cpu'.")
    return torch_device(device)
