"""Run while the package is built: plays enough to compile each kernel that a wrapper may need, and stores them."""

import os
import shutil
import tempfile
import warnings
from typing import Any

import numpy as np

from ocperception.kernels import prebuilt

_GAME = "Tutankham"
"""It has facing, gauges, a camera and terrain."""


def rehearse() -> None:
    from ocperception.core.schema import LOOKS
    from ocperception.envs.make import make_env
    from ocperception.perception.bundle.bundle import load_bundle
    from ocperception.perception.readings.turning import read_turning

    schema = load_bundle(_GAME).schema
    env: Any = make_env(_GAME, features=(*schema.chosen_features, *LOOKS, "scenery"), classes=schema.class_names[:1])
    env.reset(seed=0)
    for _ in range(3):
        env.step(0)
    env.bundle.perceive(env.frame[None])
    nothing = np.zeros((0, 0), np.float32)
    read_turning(env.frame, env.frame, nothing, 1, nothing.astype(np.int64), nothing)  # No Atari game needs it.


def main() -> None:
    shutil.rmtree(prebuilt.FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as empty, warnings.catch_warnings(action="ignore"):
        os.environ["NUMBA_CACHE_DIR"] = empty  # What was loaded from a cache cannot be stored again.
        prebuilt.compile_portably()
        from ocperception.kernels.compiling import KERNELS

        rehearse()
        for compiled in KERNELS:
            prebuilt.save(compiled)


if __name__ == "__main__":
    main()
