"""The true objects of a step: each sprite once, in whichever of the step's frames it was drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ocperception.core.boxes import center_distances
from ocperception.evaluation.layers.frame import LAYERS, SPRITE_LAYERS, LayeredFrame
from ocperception.evaluation.layers.truth.kinds import Kind, Kinds
from ocperception.evaluation.layers.truth.sprites import Sprite, playfield_of, sprites_of

_SPEED, _REACH = 8, 16
"""The most pixels that a sprite moves in a frame, and between two sightings."""
_TURNS = 4
"""The most objects that take turns in one layer."""


@dataclass
class TrueObject:
    """
    Args:
        sightings: In the step's frames, the latest last.
        is_due: Whether to leave it out is a miss. It is not if it is hidden, or gone by the end of the step.
    """

    kind: Kind
    sightings: list[Sprite]
    is_due: bool


def true_objects(
    frames: Sequence[LayeredFrame], later: Sequence[LayeredFrame], kinds: Kinds, changed: np.ndarray
) -> list[TrueObject]:
    """
    Args:
        frames: The step's.
        later: The next steps', which tell what flickers from what is gone.
        kinds: The game's.
        changed: Where the playfield has changed in play so far.
    """
    tracks: list[tuple[Kind, dict[int, Sprite]]] = []
    last = len(frames) - 1
    for time, frame in enumerate([*frames, *later]):
        if time > last and not any(time - _TURNS <= max(seen) < last for _, seen in tracks):
            break
        _extend(tracks, time, sprites_of(frame), kinds)
    objects = []
    for kind, seen in tracks:
        if sightings := [sprite for time, sprite in seen.items() if time <= last]:
            objects.append(TrueObject(kind, sightings, max(seen) >= last and sightings[-1].is_plain_to_see))
    pieces = playfield_objects(frames, kinds, changed)
    return objects + [TrueObject(kinds(piece), [piece], piece.is_plain_to_see) for piece in pieces]


def blinking_objects(
    earlier: Sequence[LayeredFrame], frames: Sequence[LayeredFrame], later: Sequence[LayeredFrame], kinds: Kinds
) -> list[TrueObject]:
    """Sprites that none of `frames` draws, but that are drawn in the same place before and after. None is due."""
    if not earlier or not later:
        return []
    before, now, after = (np.bitwise_or.reduce([own.layers for own in part]) for part in (earlier, frames, later))
    dark, objects = (before & after & ~now & SPRITE_LAYERS).ravel(), []
    for frame in reversed(earlier):
        for sprite in sprites_of(frame) if (frame.layers.ravel() & dark).any() else ():
            if len(sprite.visible) and (dark[sprite.visible] & LAYERS[sprite.layer]).all():
                dark[sprite.visible] = 0
                objects.append(TrueObject(kinds(sprite), [sprite], is_due=False))
    return objects


def playfield_objects(frames: Sequence[LayeredFrame], kinds: Kinds, changed: np.ndarray) -> list[Sprite]:
    """Unless a rule says otherwise, a piece of the playfield is an object if it changes, and terrain if not."""
    ruled = ((piece, kinds.ruled(piece)) for piece in playfield_of(frames))
    return [piece for piece, kind in ruled if (kind.role != "terrain" if kind else _touches(piece, changed))]


def _extend(tracks: list[tuple[Kind, dict[int, Sprite]]], time: int, sprites: list[Sprite], kinds: Kinds) -> None:
    own, taken = [kinds(sprite) for sprite in sprites], set()
    if tracks and sprites:
        times, numbers = [max(seen) for _, seen in tracks], {kind: index for index, kind in enumerate(own)}
        before = [seen[at] for at, (_, seen) in zip(times, tracks, strict=True)]
        distances = center_distances(*(np.array([sprite.box for sprite in part]) for part in (before, sprites)))
        waits = time - np.array(times)[:, None]
        alike = np.equal.outer([numbers.get(kind, -1) for kind, _ in tracks], [numbers[kind] for kind in own])
        allowed = alike & (waits <= _TURNS) & (distances <= np.minimum(_SPEED * waits, _REACH))
        # To leave a track unmatched costs the reach, so that a still sprite is never torn from its own place.
        for row, column in zip(*linear_sum_assignment(np.where(allowed, distances, _REACH + 1)), strict=True):
            if allowed[row, column]:
                tracks[row][1][time] = sprites[column]
                taken.add(column)
    tracks += [(own[index], {time: sprite}) for index, sprite in enumerate(sprites) if index not in taken]


def _touches(piece: Sprite, changed: np.ndarray) -> bool:
    x0, y0, x1, y1 = piece.box
    return bool(changed[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1].any())
