"""From a frame's motion to the boxes that supervise a detector."""

from dataclasses import dataclass, field

import numpy as np

from ocperception.motion.blobs import CLEAR, Blob, cut_blobs, find_blobs, pack
from ocperception.motion.scenery.console import BLOCKS, PLAYER_WIDTH
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings
from ocperception.motion.sources import MotionSource, Shapes, layers_of
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.sprites.parts import LONGEST_LINE, is_long, overlapping_parts, part_boxes
from ocperception.motion.sprites.tiles import Tiles

Box = tuple[int, int, int, int]
UNKNOWN = -1
FIRST_PART = 1 << 24
"""The identities from here on are those of parts: this, and their thing's colour."""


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

    def add(self, boxes: list[Box], identity: int) -> None:
        self.boxes += boxes
        self.identities += [identity] * len(boxes)


def make_example(
    stack: np.ndarray,
    time: int,
    source: MotionSource,
    library: SpriteLibrary | None,
    settings: TeacherSettings = DEFAULT_THRESHOLDS,
    tiles: Tiles | None = None,
) -> TrainingExample:
    """Without a library, each blob is one object, as in the paper."""
    if isinstance(source, Shapes):
        return _shapes_example(stack[time], source, settings)
    loose = layers_of(source, stack, time)
    example = TrainingExample(stack[time].copy(), loose > 0)
    if tiles is not None:
        tiled, example.boxes, kinds = tiles.find(pack(example.frame))
        example.identities = [kind + (0 if library is None else len(library.sprites)) for kind in kinds]
        loose, example.mask = loose * ~tiled, example.mask | tiled
    for blob in find_blobs(example.frame, loose, settings):
        if library is None:
            example.add([blob.box], UNKNOWN)
        elif not is_scenery(blob, settings):
            _read(blob, example, library, settings)
    return example


def _shapes_example(frame: np.ndarray, source: Shapes, settings: TeacherSettings) -> TrainingExample:
    mask, objects = source.objects(frame)
    example = TrainingExample(frame.copy(), mask)
    for blob, identity in objects:
        if max(blob.colors.shape) > settings.max_still_side:  # An even shape has no marks by which to find its middle.
            example.add(overlapping_parts(blob), FIRST_PART + blob.layer)
        else:
            example.add([blob.box], identity)
    return example


def is_scenery(blob: Blob, settings: TeacherSettings) -> bool:
    """What changes in the console's blocks is an object only if it is small, or a bar that a sprite could draw."""
    is_bar = blob.colors.shape[1] <= PLAYER_WIDTH and (blob.colors != CLEAR).all()
    return blob.layer == BLOCKS and max(blob.colors.shape) > settings.max_still_side and not is_bar


def _read(blob: Blob, example: TrainingExample, library: SpriteLibrary, settings: TeacherSettings) -> None:
    """Known sprites where they fit, and then what they leave."""
    parts, rest = library.explain(blob)
    for sprite, x, y in parts:
        example.add([sprite.box_at(blob.x + x, blob.y + y)], sprite.family)
    pieces = [] if rest is None else cut_blobs(rest, rest != CLEAR, settings.join_columns, settings.join_rows)
    for piece in (Blob(blob.x + own.x, blob.y + own.y, own.colors) for own in pieces):
        if is_long(piece.colors, settings.max_sprite_side):
            example.add(part_boxes(piece), FIRST_PART + int(piece.colors.max()))
        elif not parts and (
            library.is_changing_object(piece) or (blob.layer != BLOCKS and max(piece.colors.shape) <= LONGEST_LINE)
        ):
            example.add([piece.box], UNKNOWN)
        else:
            example.unclear.append(piece.box)
