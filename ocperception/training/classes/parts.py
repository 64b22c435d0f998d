"""Which classes are long things, that the network reports in parts."""

import numpy as np

from ocperception.core.boxes import center_distances
from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.targets import FIRST_PART
from ocperception.motion.teacher import MotionTeacher
from ocperception.training.classes.sightings import Sightings

_SIGHTINGS = 10
"""Of a class, that are compared with what the teacher says of their frames."""
_MIN_SHARE = 0.3
_REACH = 2


def found_in_parts(
    sightings: Sightings, kinds: np.ndarray, classes: int, stacks: Stacks, teacher: MotionTeacher | None
) -> np.ndarray:
    """For each class, whether many of its sightings are what the teacher taught as parts."""
    shares, rng, owners = np.zeros(classes), np.random.default_rng(0), kinds[sightings.appearances]
    for kind in np.unique(owners[owners >= 0]) if teacher else ():
        for row in rng.choice(np.flatnonzero(owners == kind), _SIGHTINGS):
            index, time = divmod(int(sightings.frames[row]), STACK)
            example = teacher.example(stacks[index], time)  # type: ignore[union-attr]
            parts = np.reshape(example.boxes, (-1, 4))[np.array(example.identities) >= FIRST_PART]
            shares[kind] += (center_distances(sightings.boxes[[row]], parts) <= _REACH).any() / _SIGHTINGS
    return shares >= _MIN_SHARE
