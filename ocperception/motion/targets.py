"""From a frame's motion to the boxes that supervise a detector."""

from dataclasses import dataclass, field

import numpy as np

from ocperception.motion.blobs import find_blobs, pack
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings
from ocperception.motion.sources import MotionSource
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.sprites.tiles import Tiles

Box = tuple[int, int, int, int]
UNKNOWN = -1


@dataclass
class TrainingExample:
    """A frame and what motion says about it."""

    frame: np.ndarray
    mask: np.ndarray
    boxes: list[Box] = field(default_factory=list)
    identities: list[int] = field(default_factory=list)
    """The sprite family of each box, or `UNKNOWN`."""
    unclear: list[Box] = field(default_factory=list)
    """Areas where something moves that could not be made out. They teach nothing."""


def make_example(
    stack: np.ndarray,
    time: int,
    source: MotionSource,
    library: SpriteLibrary | None,
    settings: TeacherSettings = DEFAULT_THRESHOLDS,
    tiles: Tiles | None = None,
) -> TrainingExample:
    """Without a library, each blob is one object, as in the paper."""
    example = TrainingExample(stack[time].copy(), source.mask(stack, time))
    loose = example.mask
    if tiles is not None:
        tiled, example.boxes, kinds = tiles.find(pack(example.frame))
        example.identities = [kind + (0 if library is None else len(library.sprites)) for kind in kinds]
        loose, example.mask = example.mask & ~tiled, example.mask | tiled
    for blob in find_blobs(example.frame, loose, settings):
        if library is not None and (parts := library.explain(blob)) is not None:
            example.boxes += [sprite.box_at(blob.x + x, blob.y + y) for sprite, x, y in parts]
            example.identities += [sprite.family for sprite, _, _ in parts]
        elif library is None or library.is_changing_object(blob):
            example.boxes.append(blob.box)
            example.identities.append(UNKNOWN)
        else:
            example.unclear.append(blob.box)
    return example
