"""All of a game's readings, and which of them belong in its default vector."""

from collections.abc import Sequence

import numpy as np

from ocperception.core.games import Game
from ocperception.core.readings import Readings
from ocperception.data.dataset import Stacks
from ocperception.training.classes.sightings import Sightings


def find_readings(
    stacks: Stacks, sightings: Sightings, kinds: np.ndarray, spec: Game, names: Sequence[str]
) -> tuple[Readings, tuple[str, ...]]:
    """The readings, and the default features among them. `kinds` is each appearance's index in `names`, or beyond."""
    return Readings(), ()
