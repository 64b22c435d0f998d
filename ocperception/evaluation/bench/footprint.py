"""Memory and start-up time."""

import subprocess
import sys
import time
import tracemalloc
from contextlib import closing

from ocperception.envs.make import make_env


def megabytes_per_env(bundle: str, game: str) -> float:
    """What Python and numpy hold for a second `make_env`; the emulator's own memory is not counted."""
    with closing(make_env(game, bundle=bundle, device="cpu")):
        tracemalloc.start()
        try:
            with closing(make_env(game, bundle=bundle, device="cpu")) as env:
                env.reset(seed=0)
                env.step(env.action_space.sample())
                return tracemalloc.get_traced_memory()[0] / 1e6
        finally:
            tracemalloc.stop()


def start_up_seconds(bundle: str, game: str) -> float:
    """From launching Python to the first observation, with the kernels already compiled."""
    program = (
        "import sys, gymnasium, ocperception;"
        "ocperception.MOCObjectWrapper(gymnasium.make(sys.argv[1]), sys.argv[2], device='cpu').reset()"
    )
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", program, f"ALE/{game}-v5", bundle], check=True, capture_output=True)
    return time.perf_counter() - began
