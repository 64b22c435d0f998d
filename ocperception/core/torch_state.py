"""Keeps the caller's torch settings out of our networks."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@functools.cache
def _autocast_devices() -> list[str]:
    import torch

    return [name for name in ("cpu", "cuda", "mps", "xpu") if torch.amp.is_autocast_available(name)]


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Full float32, and new tensors on the CPU. Only what differs is touched, since some of it is process-wide."""
    import torch

    with ExitStack() as stack:
        for device in filter(torch.is_autocast_enabled, _autocast_devices()):
            stack.enter_context(torch.autocast(device, enabled=False))
        if not torch.empty(0).is_cpu:  # get_default_device fails in torch 2.4 once the device has been unset.
            stack.enter_context(torch.device("cpu"))
        if (dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, dtype)
            torch.set_default_dtype(torch.float32)
        with suppress(RuntimeError):  # Torch gives no single answer once backends have been set one by one.
            if (precision := torch.get_float32_matmul_precision()) != "highest":
                stack.callback(torch.set_float32_matmul_precision, precision)
                torch.set_float32_matmul_precision("highest")
        yield
