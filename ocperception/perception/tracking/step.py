"""One step of the tracker: match, admit, move and read out."""

import numpy as np

from ocperception.core.schema import FEATURES
from ocperception.kernels.block import Block
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception import tables
from ocperception.perception.tracking.cast import learn_motion
from ocperception.perception.tracking.identity import (
    CAST,
    continue_tracks,
    length,
    normalize,
    remember_look,
)
from ocperception.perception.tracking.slots import (
    ALIVE,
    COURSE_X,
    COURSE_Y,
    DORMANT,
    DX,
    DY,
    EMPTY,
    NOBODY,
    PRESENT,
    SCORE,
    SHOT_SPEED,
    SIGHTINGS,
    SOURCE_ID,
    STATE,
    UNSEEN,
    WAITING,
    H,
    Slots,
    Step,
    W,
    X,
    Y,
    admit_newcomers,
)

_FEATURE_COUNT = len(FEATURES)
_SHOT_SPEED_KEPT = 0.95
"""By each new shot, so that a gun whose speed has changed is followed again."""


class TrackedEnvs(Block):
    step: Step
    slots: tuple[Slots, ...]


_envs_at = TrackedEnvs.finder()


@step_kernel
def track_envs(
    address: int,
    envs: np.ndarray,
    found: np.ndarray,
    spans: np.ndarray,
    features: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
) -> int:
    """Fill in the last three and return 0; or, before anything is done, a number of objects that lacks room."""
    state, most = _envs_at(address), 1
    step = state.step
    for index in range(len(envs)):
        most = max(most, spans[index, 1] - spans[index, 0])
    if most > len(step.xs) or step.looks.shape[1] != found.shape[1] - tables.ENCODING:
        return most
    for index in range(len(envs)):
        slots, own = state.slots[envs[index]], found[spans[index, 0] : spans[index, 1]]
        _take_objects(step, own)
        continue_tracks(slots, step)
        numbers[index, len(slots.table), 1] = admit_newcomers(slots.table, step)
        _advance(slots, step, own)
        _read_out(slots, features[index], rows[index], numbers[index])
    return 0


@subkernel
def _take_objects(step: Step, found: np.ndarray) -> None:
    step.count = len(found)
    for index in range(len(found)):
        row, look = found[index], step.looks[index]
        step.xs[index], step.ys[index], step.states[index] = (row[0] + row[2]) / 2, (row[1] + row[3]) / 2, WAITING
        step.classes[index], step.scores[index] = row[tables.KIND], row[tables.SCORE]
        step.source_ids[index] = row[tables.SOURCE_ID]
        for axis in range(len(look)):
            look[axis] = row[np.uint64(tables.ENCODING + axis)]
        normalize(look)


@subkernel
def _advance(slots: Slots, step: Step, found: np.ndarray) -> None:
    for slot in range(len(slots.table)):
        track, index = slots.table[slot], step.owners[slot]
        if index == NOBODY:
            _miss(track, step.patience[slot, 0], step.patience[slot, 1])
            continue
        if track[STATE] == EMPTY:
            slots.ids[slot], track[SIGHTINGS] = slots.next_id, 0
            slots.next_id += 1
        if step.behaviours[slot] == CAST:
            learn_motion(track, step.xs[index], step.ys[index], step.scale)
        _move(track, step.xs[index], step.ys[index])
        row, encoding = found[index], slots.encodings[slot]
        track[W], track[H], track[SCORE] = row[2] - row[0], row[3] - row[1], row[tables.SCORE]
        track[SOURCE_ID] = row[tables.SOURCE_ID]
        for axis in range(len(row) - tables.ENCODING):
            encoding[axis] = row[np.uint64(tables.ENCODING + axis)]
        remember_look(slots.looks[slot], step.looks[index], track[SIGHTINGS])


@subkernel
def _miss(track: np.ndarray, hold: int, dormant_steps: int) -> None:
    track[UNSEEN] += 1
    track[PRESENT] = track[STATE] == ALIVE and track[UNSEEN] <= hold
    # A track outlives its hold by one step, so that one miss costs neither identity nor motion.
    if track[STATE] != EMPTY and track[UNSEEN] > hold + 1:
        track[STATE] = DORMANT if track[UNSEEN] <= hold + 1 + dormant_steps else EMPTY


@subkernel
def _move(track: np.ndarray, x: float, y: float) -> None:
    if track[STATE] == ALIVE:
        track[DX], track[DY] = (x - track[X]) / (track[UNSEEN] + 1), (y - track[Y]) / (track[UNSEEN] + 1)
        speed = length(track[DX], track[DY])
        if speed >= 1:
            track[COURSE_X], track[COURSE_Y] = track[DX], track[DY]
            if track[SIGHTINGS] == 2:
                track[SHOT_SPEED] = speed
    else:
        track[DX] = track[DY] = track[COURSE_X] = track[COURSE_Y] = 0
        track[SHOT_SPEED] *= _SHOT_SPEED_KEPT
    track[PRESENT], track[STATE], track[UNSEEN], track[X], track[Y] = 1, ALIVE, 0, x, y
    track[SIGHTINGS] += 1


@subkernel
def _read_out(slots: Slots, features: np.ndarray, rows: np.ndarray, numbers: np.ndarray) -> None:
    count = 0
    for slot in range(len(slots.table)):
        track = slots.table[slot]
        if not track[PRESENT]:
            continue
        for column in range(_FEATURE_COUNT):
            features[slot, column] = track[column]
        row, numbers[count, 0], numbers[count, 1] = rows[count], slot, slots.ids[slot]
        row[0], row[2] = track[X] - track[W] / 2, track[X] + track[W] / 2
        row[1], row[3], row[tables.SCORE] = track[Y] - track[H] / 2, track[Y] + track[H] / 2, track[SCORE]
        for axis in range(len(row) - tables.KIND):
            row[np.uint64(tables.KIND + axis)] = slots.encodings[slot, axis]
        count += 1
    numbers[len(slots.table), 0] = count
