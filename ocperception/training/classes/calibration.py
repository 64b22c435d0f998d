"""Measures what ordinary play is like to a new bundle, for its health signal. It needs no labels."""

import numpy as np

from ocperception.data.dataset import STACK, Stacks
from ocperception.kernels.compiling import kernel
from ocperception.motion.sources import Shapes
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.classifier import Ridge, choose
from ocperception.perception.health.calibration import MAX_DISTANCE, MAX_WATCHED, Calibration
from ocperception.perception.health.motion import account_for, edge_map, missing_share, note_edges
from ocperception.training.classes.sightings import Sightings

_FAMILIAR_SHARE, _KNOWN_SHARE = 0.98, 0.998
"""Of a class's sightings in training."""
_MIN_DOUBT, _MAX_DOUBT = 0.2, 0.5
_MIN_UNKNOWN = 0.45
MIN_STRANGE_SHARE = 0.4
"""Ordinary play can stay near a third, as with two ruins among six things in AirRaid."""
_CONSTANT_SHARE = 0.9
_LONGEST_ABSENCE = 12
"""Stacks in a row, which span about 100 steps."""
_MOTION_STACKS, _MOTION_RUN = 200, 5
_MOTION_MARGIN, _MOST_SCENERY_MOTION, _TRACE = 0.2, 0.8, 0.05


def calibrate(sightings: Sightings, ridge: Ridge) -> Calibration:
    """`sightings` cover the playfield."""
    arrays = np.array(ridge.examples.T, np.float32, order="C"), np.array(ridge.weights, np.float32, order="C")
    choices = np.array([_choose(encoding, *arrays) for encoding in sightings.encodings])[sightings.appearances]
    kinds, distances = choices[:, 0].astype(int), choices[:, 2]
    familiar, known = np.array(
        [
            np.quantile(own, [_FAMILIAR_SHARE, _KNOWN_SHARE]) if len(own := distances[kinds == kind]) else [0, 0]
            for kind in range(len(ridge.weights))
        ]
    ).T
    doubt = familiar.clip(_MIN_DOUBT, _MAX_DOUBT)
    sure = distances <= doubt[kinds]
    return Calibration(
        doubt=tuple(doubt.round(3).tolist()),
        unknown=tuple(np.maximum(known, 1.5 * doubt).clip(_MIN_UNKNOWN, MAX_DISTANCE).round(3).tolist()),
        strange_share=round(float(np.clip(4 * (1 - sure.mean()), MIN_STRANGE_SHARE, 1)), 3),
        most_objects=2 * int(np.bincount(sightings.frames).max()) + 4,
        constant=tuple(
            name
            for kind, name in enumerate(ridge.names[:MAX_WATCHED])
            if _is_constant(sightings, sure & (kinds == kind))
        ),
    )


def scenery_motion(stacks: Stacks, teacher: MotionTeacher, playfield: tuple[int, int, int, int]) -> float:
    """The teacher judges, so that what the detector always misses does not pass for scenery."""
    edges, area, shares = edge_map(stacks.frame_size), np.array(playfield, np.float32), []
    for index in range(0, len(stacks), -(-len(stacks) // _MOTION_STACKS)):
        example = teacher.example(stack := stacks[index], STACK - 1)
        boxes = np.array([*example.boxes, *example.unclear], np.float32).reshape(-1, 4)
        shares.append(_missing_share(edges, stack, area, boxes))
    worst = np.convolve([own for own in shares if own >= 0] or [0], np.ones(_MOTION_RUN) / _MOTION_RUN).max()
    # Sparks among shapes, such as a lander's exhaust, grow with the play, so random play sets no limit for them.
    most = _MOTION_MARGIN + _TRACE if isinstance(teacher.source, Shapes) else _MOST_SCENERY_MOTION
    return round(float(worst) + _MOTION_MARGIN, 2) if worst + _MOTION_MARGIN <= most else 1.0


@kernel
def _missing_share(edges: np.ndarray, stack: np.ndarray, area: np.ndarray, boxes: np.ndarray) -> float:
    note_edges(edges, stack[0], area, 1)
    note_edges(edges, stack[STACK - 1], area, 1)
    for box in boxes:
        account_for(edges, box)
    return missing_share(edges)


@kernel
def _choose(encoding: np.ndarray, examples: np.ndarray, weights: np.ndarray) -> tuple[int, int, float]:
    return choose(encoding, examples, weights, np.empty(examples.shape[1], np.float32))


def _is_constant(sightings: Sightings, rows: np.ndarray) -> bool:
    stacks = np.unique(sightings.frames // STACK)
    shown = np.flatnonzero(np.isin(stacks, sightings.frames[rows & (sightings.frames % STACK >= STACK - 2)] // STACK))
    absences = np.diff(shown, prepend=-1, append=len(stacks)) - 1
    return bool(len(shown) >= _CONSTANT_SHARE * len(stacks) and absences.max() <= _LONGEST_ABSENCE)
