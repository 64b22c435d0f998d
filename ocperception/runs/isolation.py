"""Keeps training and its caller from changing each other's random state, threads and torch settings."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from ocperception.core.torch_state import torch_defaults


@contextmanager
def isolated(seed: int, threads: int) -> Iterator[None]:
    """Seed the global generators, which torch layers and SB3 draw from, and put everything back afterwards."""
    import torch

    python_state, numpy_state, own_threads = random.getstate(), np.random.get_state(), torch.get_num_threads()  # noqa: NPY002
    # Reading a GPU's generator would start CUDA, which fails in a forked worker.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    try:
        with (
            torch.random.fork_rng(gpus),
            threadpool_limits(threads),
            torch_defaults(),
            torch.inference_mode(False),
            torch.enable_grad(),
        ):
            torch.set_num_threads(threads)
            torch.manual_seed(seed)
            yield
    finally:
        if not gpus:
            torch.cuda.manual_seed_all(torch.initial_seed())  # It waits for CUDA to start, in place of our seed.
        torch.set_num_threads(own_threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
