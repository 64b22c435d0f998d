"""The teacher that a detector learns from: fitted once to a data set, it turns frames into boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ocperception.core.checks import check_choice
from ocperception.motion.augment.repainting import scenery_colors
from ocperception.motion.blobs import Blob, find_blobs, pack
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings
from ocperception.motion.sources import (
    BACKGROUND_FRAMES,
    MOTION_SOURCES,
    MotionSource,
    choose_source,
    has_flat_colors,
    layers_of,
)
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.sprites.parts import is_long
from ocperception.motion.sprites.tiles import Tiles, find_tiles
from ocperception.motion.targets import TrainingExample, is_scenery, make_example

_LIBRARY_STACKS = 4096
"""Bounds the time and memory that a large data set takes."""
_TILE_STACKS = 1024
_MIN_RECURRING_SHARE = 0.6
"""Where fewer blobs repeat exactly, objects are smoothed or turn freely, and no sprites are used."""


class FrameStacks(Protocol):
    """What the teacher reads of a data set's split, which `Stacks` offers. It has no labels."""

    game: str

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> np.ndarray: ...

    def sample_frames(self, count: int) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class MotionTeacher:
    """Finds a frame's objects by their motion, without a network or labels. Get one from `MotionTeacher.fit`.

    Args:
        source: The fitted motion source, which says which pixels move.
        source_name: Its name, for the provenance.
        library: The recurring sprites, which split merged blobs. Without them, each blob is one object.
        typical_frame: The median of sampled frames, float (H, W, 3).
        repaints: Whether its examples may be given other scenery.
        settings: Its thresholds.
        tiles: The bricks or floor tiles, if there are any.

    Example:
        >>> import tempfile
        >>> from ocperception.data.collect import collect_dataset
        >>> from ocperception.data.dataset import Stacks
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     collect_dataset("Pong", folder, {"train": 40}, labels=False, search_steps=0, progress=False)
        ...     stacks = Stacks(folder, "train")
        ...     boxes = MotionTeacher.fit(stacks, sprites=False).boxes(stacks[20], 3)
        >>> boxes.shape[1], len(boxes) >= 2
        (4, True)
    """

    source: MotionSource
    source_name: str
    library: SpriteLibrary | None
    typical_frame: np.ndarray
    repaints: bool
    settings: TeacherSettings
    tiles: Tiles | None = None

    @classmethod
    def fit(
        cls,
        stacks: FrameStacks,
        source: MotionSource | str = "auto",
        *,
        sprites: bool = True,
        repaints: bool = True,
        settings: TeacherSettings = DEFAULT_THRESHOLDS,
    ) -> "MotionTeacher":
        """Fit the motion source, and then learn the sprites that recur in its masks.

        Args:
            stacks: A data set's split.
            source: Your own source, which is fitted in place, or a choice of `TrainSettings.motion`.
            sprites: Whether to learn sprites. They are left out anyway where too few blobs recur.
            repaints: Whether training will repaint flat-coloured scenery. Sprites that take their colour from it then
                count as one.
            settings: The thresholds.

        Raises:
            ValueError: If nothing moves.
        """
        if isinstance(source, str):
            check_choice("source", source, ("auto", *MOTION_SOURCES))
            name = choose_source(stacks.sample_frames(32), settings) if source == "auto" else source
            source = MOTION_SOURCES[name](settings)
        else:
            name = type(source).__name__
        sample = stacks.sample_frames(getattr(source, "sample_size", BACKGROUND_FRAMES))
        source.fit(sample)
        # A mask alone does not tell, since it also has the things that lie still.
        if not any(source.mask(stack, 0).any() and (stack != sample[0]).any() for stack in _spread(stacks, 64)):
            raise ValueError(
                f"Nothing moves in the frames of {stacks.game}, so there is nothing to learn. Use livelier play."
            )
        few = sample[:: len(sample) // 32 + 1]
        if name == "shapes":  # They do not recur exactly, and are told from the scenery by its colours.
            sprites = repaints = False
        typical_frame, repaints = np.median(few, axis=0), repaints and has_flat_colors(few)
        tiles = None
        if sprites and name in ("console", "scenery"):
            frames = (pack(stacks[index][0]) for index in range(0, len(stacks), -(-len(stacks) // _TILE_STACKS)))
            tiles = find_tiles(frames, [pack(frame) for frame in few], settings)
        return cls(
            source=source,
            source_name=name,
            library=_learn_sprites(stacks, source, tiles, repaints, settings) if sprites else None,
            typical_frame=typical_frame,
            repaints=repaints,
            settings=settings,
            tiles=tiles,
        )

    def example(self, stack: np.ndarray, time: int) -> TrainingExample:
        """A copy of a frame, with its moving pixels, its boxes and the areas that could not be made out."""
        return make_example(stack, time, self.source, self.library, self.settings, self.tiles)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        """The pixels of a frame's objects, as bool (H, W): the motion source's, and the tiles."""
        moving = self.source.mask(stack, time)
        return moving if self.tiles is None else moving | self.tiles.find(pack(stack[time]))[0]

    def boxes(self, stack: np.ndarray, time: int) -> np.ndarray:
        """The objects of a frame, as (N, 4) rows of `x0, y0, x1, y1`.

        Args:
            stack: Consecutive uint8 RGB frames, (T, H, W, 3).
            time: The frame's index in `stack`.
        """
        return np.array(self.example(stack, time).boxes, np.float32).reshape(-1, 4)


def _learn_sprites(
    stacks: FrameStacks,
    source: MotionSource,
    tiles: Tiles | None,
    repaints: bool,
    settings: TeacherSettings,
) -> SpriteLibrary | None:
    library = SpriteLibrary(_blobs(stacks, source, tiles, settings), settings)
    if library.recurring_share < _MIN_RECURRING_SHARE:
        return None
    if repaints:
        colors = (scenery_colors(pack(stack[0]), source.mask(stack, 0)) for stack in _spread(stacks, 256))
        library.join_recolored({int(color) for own in colors for color in own})
    return library


def _blobs(
    stacks: FrameStacks, source: MotionSource, tiles: Tiles | None, settings: TeacherSettings
) -> Iterator[tuple[int, int, Blob]]:
    for index in range(0, len(stacks), -(-len(stacks) // _LIBRARY_STACKS)):
        stack = stacks[index]
        for time in (0, len(stack) - 1):  # One of each flicker phase.
            mask = layers_of(source, stack, time)
            if tiles is not None:
                mask = mask * ~tiles.find(pack(stack[time]))[0]
            for blob in find_blobs(stack[time], mask, settings):
                if not is_long(blob.colors, settings.max_sprite_side) and not is_scenery(blob, settings):
                    yield index, time, blob


def _spread(stacks: FrameStacks, limit: int) -> Iterator[np.ndarray]:
    return (stacks[index] for index in range(0, len(stacks), len(stacks) // limit + 1))
