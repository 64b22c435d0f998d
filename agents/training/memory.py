"""Refuses a run whose replay would outgrow the memory. A system promises more than it has, and kills the run later."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

_COPIES = 3
"""Writing a checkpoint holds the replay two more times."""
_BESIDES = 10**9
"""Bytes for torch, the detector and the emulator."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """In bytes: the machine's, or its container's."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def check_replay_fits(steps: int, step_bytes: int, fix: str, runs: int = 1) -> None:
    """For `runs` at a time that each keep `steps`."""
    replay, limit = _COPIES * steps * step_bytes, memory_limit()
    need = f"Keeping {steps:,} steps for replay takes up to {runs * (replay + _BESIDES) / 1e9:,.1f} GB"
    if runs * (replay + _BESIDES) > limit:
        most = max(limit // runs - _BESIDES, 0) // (_COPIES * step_bytes)
        raise ValueError(f"{need}, and there are {limit / 1e9:,.1f}, enough for {most:,}. {fix}")
    try:
        np.empty(replay, np.uint8)  # Takes addresses alone, which `ulimit -v` rations.
    except MemoryError:
        raise ValueError(f"{need}, which this process may not have. {fix}") from None
