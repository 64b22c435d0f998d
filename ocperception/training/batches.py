"""Training batches: pairs of nearby frames with their motion targets and pasted sprites."""

from collections.abc import Iterator

import numpy as np

from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.pasting import Paster
from ocperception.motion.regions import Blob, find_blobs, pack
from ocperception.motion.repainting import repaint, scenery_colors
from ocperception.motion.sources import BACKGROUND_FRAMES, MotionSource, has_flat_colors
from ocperception.motion.sprites import SpriteLibrary
from ocperception.motion.targets import Scene, read_scene

_LIBRARY_STACKS = 4096
"""Bounds the time and memory that a large data set takes."""
_MIN_RECURRING = 0.6
"""Where fewer blobs ever repeat exactly, objects are smoothed or turn freely, and are no sprites."""
_RARE_SHARE = 0.4
_PAIR_GAP = 2
"""Frames two apart are in the same phase of any flicker."""


class Batches:
    def __init__(self, stacks: Stacks, source: MotionSource, use_sprites: bool, repainted: float = 0.0) -> None:
        self._stacks = stacks
        self._source = source
        sample = stacks.sample_frames(getattr(source, "sample_size", BACKGROUND_FRAMES))
        source.fit(sample)
        if not any(source.mask(stacks[index], 0).any() for index in range(0, len(stacks), len(stacks) // 64 + 1)):
            raise ValueError(
                f"Nothing moves in the frames of {stacks.game}, so there is nothing to learn. Use livelier play."
            )
        self.typical_frame = np.median(sample[:: len(sample) // 32 + 1], axis=0)
        self._repainted = repainted if has_flat_colors(sample[:: len(sample) // 32 + 1]) else 0.0
        self.library = SpriteLibrary(self._sightings()) if use_sprites else None
        if self.library is not None and self.library.recurring_share < _MIN_RECURRING:
            self.library = None
        if self.library is not None:
            self.library.find_resting(pack(self.typical_frame.astype(np.uint8)))
            if self._repainted:
                self.library.join_recolored(self._scenery_colors())
        self._paster = None if self.library is None else Paster(self.library)

    def _sightings(self) -> Iterator[tuple[int, int, Blob]]:
        for index in range(0, len(self._stacks), -(-len(self._stacks) // _LIBRARY_STACKS)):
            stack = self._stacks[index]
            for time in (0, STACK - 1):  # One of each flicker phase.
                for blob in find_blobs(stack[time], self._source.mask(stack, time)):
                    yield index, time, blob

    def _scenery_colors(self) -> set[int]:
        stacks = (self._stacks[index] for index in range(0, len(self._stacks), len(self._stacks) // 256 + 1))
        return {int(own) for stack in stacks for own in scenery_colors(pack(stack[0]), self._source.mask(stack, 0))}

    def draw(self, pairs: int, pasted: int, rng: np.random.Generator) -> list[Scene]:
        scenes = []
        for _ in range(pairs):
            index, time = self._choose_frame(rng)
            stack = self._stacks[index]
            first = time % _PAIR_GAP
            before, after = (read_scene(stack, t, self._source, self.library) for t in (first, first + _PAIR_GAP))
            if self._paster is not None:
                self._paster.paste(before, after, int(rng.integers(pasted + 1)), rng)
            scenes += [before, after]
        return scenes

    def repaint(self, scenes: list[Scene], rng: np.random.Generator) -> None:
        """Each frame by itself, so that continuity within a pair teaches the encoder to ignore the scenery."""
        for scene in scenes if self._repainted else ():
            if rng.random() < self._repainted:
                repaint(scene, rng)

    def _choose_frame(self, rng: np.random.Generator) -> tuple[int, int]:
        """Any frame, or one picked by sprite, so that rare sights such as a ball half in a wall are learned."""
        if self.library is None or rng.random() >= _RARE_SHARE:
            return int(rng.integers(len(self._stacks))), int(rng.integers(STACK))
        sightings = list(self.library.sprites[self.library.draw(1, rng)[0]].sightings.items())
        return sightings[rng.integers(len(sightings))]
