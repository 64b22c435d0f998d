"""One step of the tracker: match, admit, move, order and read out."""

import numpy as np

from ocperception.core.detections import UNTRACKED
from ocperception.core.schema import FEATURES
from ocperception.kernels.block import Block
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception import tables
from ocperception.perception.tracking.admission import admit_newcomers
from ocperception.perception.tracking.association import (
    PERSISTENT,
    continue_tracks,
    length,
    normalize,
    update_mean,
)
from ocperception.perception.tracking.order import fill_slots
from ocperception.perception.tracking.persistent import learn_motion
from ocperception.perception.tracking.state import (
    ALIVE,
    CHANGED,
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
    EnvTracks,
    H,
    Step,
    W,
    X,
    Y,
)

_FEATURE_COUNT = len(FEATURES)
_SHOT_SPEED_KEPT = 0.95
"""By each new shot, so that a gun whose speed has changed is followed again."""


class TrackedEnvs(Block):
    step: Step
    tracks: tuple[EnvTracks, ...]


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
    if most > len(step.xs) or step.unit_encodings.shape[1] != found.shape[1] - tables.ENCODING:
        return most
    for index in range(len(envs)):
        tracks, own = state.tracks[envs[index]], found[spans[index, 0] : spans[index, 1]]
        _take_objects(step, own)
        continue_tracks(tracks, step)
        numbers[index, len(tracks.table), 1] = admit_newcomers(tracks.table, step)
        _advance(tracks, step, own)
        _merge_stacked(tracks.table, step)
        fill_slots(tracks.table, step)
        _read_out(tracks, step.slot_rows, features[index], rows[index], numbers[index])
    return 0


@subkernel
def _take_objects(step: Step, found: np.ndarray) -> None:
    step.count = len(found)
    for index in range(len(found)):
        own, unit = found[index], step.unit_encodings[index]
        step.xs[index], step.ys[index], step.states[index] = (
            (own[0] + own[2]) / 2,
            (own[1] + own[3]) / 2,
            WAITING,
        )
        step.classes[index], step.scores[index] = own[tables.KIND], own[tables.SCORE]
        step.source_ids[index] = own[tables.SOURCE_ID]
        for axis in range(len(unit)):
            unit[axis] = own[np.uint64(tables.ENCODING + axis)]
        normalize(unit)


@subkernel
def _advance(tracks: EnvTracks, step: Step, found: np.ndarray) -> None:
    for row in range(len(tracks.table)):
        track, index = tracks.table[row], step.owners[row]
        if index == NOBODY:
            _miss(track, step.patience[row, 0], step.patience[row, 1])
            continue
        if track[STATE] == EMPTY:
            tracks.ids[row], track[SIGHTINGS] = tracks.next_id, 0
            tracks.next_id += 1
        if step.behaviours[row] == PERSISTENT:
            learn_motion(track, step.xs[index], step.ys[index], step.scale)
        _move(track, step.xs[index], step.ys[index])
        own, encoding = found[index], tracks.encodings[row]
        track[W], track[H], track[SCORE] = (
            own[2] - own[0],
            own[3] - own[1],
            own[tables.SCORE],
        )
        track[SOURCE_ID] = own[tables.SOURCE_ID]
        for axis in range(len(own) - tables.ENCODING):
            encoding[axis] = own[np.uint64(tables.ENCODING + axis)]
        update_mean(tracks.mean_encodings[row], step.unit_encodings[index], track[SIGHTINGS])


@subkernel
def _merge_stacked(table: np.ndarray, step: Step) -> None:
    """Persistent objects in the very same place are one, as they are from RAM, though pixels show them in turn."""
    for row in range(len(table)):
        if step.behaviours[row] != PERSISTENT or not table[row, PRESENT] or table[row, SOURCE_ID] != UNTRACKED:
            continue
        for other in range(row):
            is_rival = table[other, PRESENT] != 0 and step.row_classes[other] == step.row_classes[row]
            if is_rival and table[other, X] == table[row, X] and table[other, Y] == table[row, Y]:
                table[row, PRESENT], table[row, CHANGED] = 0, 1


@subkernel
def _miss(track: np.ndarray, hold: int, dormant_steps: int) -> None:
    track[UNSEEN] += 1
    is_held = track[STATE] == ALIVE and track[UNSEEN] <= hold
    track[CHANGED], track[PRESENT] = track[PRESENT] != is_held, is_held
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
    track[CHANGED] = not track[PRESENT] or x != track[X] or y != track[Y]
    track[PRESENT], track[STATE], track[UNSEEN], track[X], track[Y] = 1, ALIVE, 0, x, y
    track[SIGHTINGS] += 1


@subkernel
def _read_out(
    tracks: EnvTracks, slot_rows: np.ndarray, features: np.ndarray, rows: np.ndarray, numbers: np.ndarray
) -> None:
    count = 0
    for slot in range(len(slot_rows)):
        row = slot_rows[slot]
        if row == NOBODY:
            continue
        track, out = tracks.table[row], rows[count]
        for column in range(_FEATURE_COUNT):
            features[slot, column] = track[column]
        numbers[count, 0], numbers[count, 1] = slot, tracks.ids[row]
        out[0], out[2] = track[X] - track[W] / 2, track[X] + track[W] / 2
        out[1], out[3], out[tables.SCORE] = track[Y] - track[H] / 2, track[Y] + track[H] / 2, track[SCORE]
        for axis in range(len(out) - tables.KIND):
            out[np.uint64(tables.KIND + axis)] = tracks.encodings[row, axis]
        count += 1
    numbers[len(slot_rows), 0] = count
