"""Every combination of games, seeds and settings, as jobs."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ocperception.formats.files import checksum
from ocperception.sweep.runner import Job

MAX_JOBS = 10_000
_MAX_NAME = 80


def grid(task: str, games: Sequence[str], seeds: Sequence[int], options: Mapping[str, Sequence[str]]) -> list[Job]:
    """In an option's values, `{game}` and `{seed}` stand for the job's own."""
    axes = [list(dict.fromkeys(axis)) for axis in (games, seeds, *options.values())]
    if not 1 <= (count := math.prod(map(len, axes))) <= MAX_JOBS:
        raise ValueError(f"A sweep needs from 1 to {MAX_JOBS:,} runs; this one has {count:,}")
    jobs = []
    for game, seed, *values in itertools.product(*axes):
        chosen = {
            name: str(value).replace("{game}", str(game)).replace("{seed}", str(seed))
            for name, value in sorted(zip(options, values, strict=True))
        }
        settings: dict[str, Any] = {"task": task, "game": game, "seed": seed, "options": chosen}
        words = "_".join([task, str(game), f"seed={seed}", *(f"{name}={value}" for name, value in chosen.items())])
        name = re.sub(r"[^\w.=-]", "-", words, flags=re.ASCII)[:_MAX_NAME]
        jobs.append(Job(name if name == words else f"{name}_{checksum(json.dumps(settings).encode())[:8]}", settings))
    return jobs
