"""Keeps training from changing the caller's random state and thread settings."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits


@contextmanager
def isolated(seed: int, threads: int) -> Iterator[None]:
    """Seed the global generators, which torch layers and SB3 draw from, and put everything back afterwards."""
    python_state, numpy_state, own_threads = random.getstate(), np.random.get_state(), torch.get_num_threads()  # noqa: NPY002
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())), threadpool_limits(threads):
            torch.set_num_threads(threads)
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(own_threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
