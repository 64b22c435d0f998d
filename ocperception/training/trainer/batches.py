"""Training batches: pairs of nearby frames with their motion targets and pasted sprites."""

from dataclasses import dataclass

import numpy as np

from ocperception.data.dataset import Stacks
from ocperception.motion.augment.pasting import Paster
from ocperception.motion.augment.repainting import repaint
from ocperception.motion.targets import Box, TrainingExample
from ocperception.motion.teacher import MotionTeacher

_RARE_SHARE = 0.4
_PAIR_GAP = 2
"""Frames two apart are in the same phase of any flicker."""
_MANY_STACKS = 2048
"""From here on, a stack gives only one of its two pairs, which are much alike. The teacher then reads half as many."""
_MAX_REMEMBERED_PIXELS = 10**9
"""Each takes a bit."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """What the teacher says of a frame, small enough to keep for thousands."""

    mask_bits: np.ndarray
    boxes: np.ndarray
    identities: np.ndarray
    unclear: tuple[Box, ...]

    @classmethod
    def of(cls, example: TrainingExample) -> "_Reading":
        boxes, identities = np.array(example.boxes, np.int16), np.array(example.identities, np.int32)
        return cls(np.packbits(example.mask), boxes, identities, tuple(example.unclear))

    def example(self, frame: np.ndarray) -> TrainingExample:
        mask = np.unpackbits(self.mask_bits, count=frame[..., 0].size).view(bool).reshape(frame.shape[:2])
        return TrainingExample(
            frame, mask, list(map(tuple, self.boxes.tolist())), self.identities.tolist(), list(self.unclear)
        )


class Batches:
    """Draws examples from `stacks` as `teacher` sees them, and repaints the share `repainted` if it allows that."""

    def __init__(self, stacks: Stacks, teacher: MotionTeacher, repainted: float = 0.0) -> None:
        self._stacks, self._teacher = stacks, teacher
        self._repainted = repainted if teacher.repaints else 0.0
        self._paster = None if teacher.library is None else Paster(teacher.library)
        self._phases = np.random.default_rng(0).integers(_PAIR_GAP, size=len(stacks))
        self._readings: dict[tuple[int, int], list[_Reading]] = {}

    def draw(self, pairs: int, pasted: int, rng: np.random.Generator) -> list[TrainingExample]:
        examples = []
        for _ in range(pairs):
            before, after = self._read_pair(*self._choose_pair(rng))
            if self._paster is not None:
                self._paster.paste(before, after, int(rng.integers(pasted + 1)), rng)
            examples += [before, after]
        return examples

    def repaint(self, examples: list[TrainingExample], rng: np.random.Generator) -> None:
        """Each frame by itself, so that continuity within a pair teaches the encoder to ignore the scenery."""
        for example in examples if self._repainted else ():
            if rng.random() < self._repainted:
                repaint(example, rng)

    def _read_pair(self, index: int, first: int) -> list[TrainingExample]:
        stack, times = self._stacks[index], (first, first + _PAIR_GAP)
        if readings := self._readings.get((index, first)):
            return [reading.example(stack[time]) for reading, time in zip(readings, times, strict=True)]
        examples = [self._teacher.example(stack, time) for time in times]
        if 2 * len(self._readings) * examples[0].mask.size < _MAX_REMEMBERED_PIXELS:
            self._readings[index, first] = [_Reading.of(example) for example in examples]
        return examples

    def _choose_pair(self, rng: np.random.Generator) -> tuple[int, int]:
        """Any stack and time, or one picked by sprite, so that rare sights such as a half-hidden ball are learned."""
        library = self._teacher.library
        if library is None or rng.random() >= _RARE_SHARE:
            index = int(rng.integers(len(self._stacks)))
            return index, int(self._phases[index] if len(self._stacks) >= _MANY_STACKS else rng.integers(_PAIR_GAP))
        sightings = library.sprites[library.draw(1, rng)[0]].sightings
        index = list(sightings)[rng.integers(len(sightings))]
        return index, sightings[index] % _PAIR_GAP
