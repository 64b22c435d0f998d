"""Times new processes from launch to their first step, against importing and making the bare env.

Run it with the Python of a fresh install. Each process starts with empty caches.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

BARE = "import sys, ale_py, gymnasium; gymnasium.make(sys.argv[1])"
WRAPPED = (
    "import sys, gymnasium, ocperception; env = ocperception.MOCObjectWrapper(gymnasium.make(sys.argv[1]));"
    "env.reset(); env.step(0)"
)


def seconds(program: str, game: str, workers: int) -> float:
    with tempfile.TemporaryDirectory() as empty:
        command, variables = [sys.executable, "-c", program, f"ALE/{game}-v5"], os.environ | {"NUMBA_CACHE_DIR": empty}
        began = time.perf_counter()
        running = [
            subprocess.Popen(command, cwd=empty, env=variables, stderr=subprocess.DEVNULL) for _ in range(workers)
        ]
        if any([own.wait() for own in running]):
            sys.exit(f"This failed in {game}: {program}")
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="Seaquest")
    game = parser.parse_args().game
    print("| Processes at once | Bare env (s) | First step (s) | Ratio |\n|---|---|---|---|")
    for workers in (1, 8):
        runs = [[seconds(program, game, workers) for program in (BARE, WRAPPED)] for _ in range(3)]
        bare, wrapped = map(median, zip(*runs, strict=True))
        print(f"| {workers} | {bare:.2f} | {wrapped:.2f} | {wrapped / bare:.1f} |")


if __name__ == "__main__":
    main()
