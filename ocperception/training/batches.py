"""Training batches: pairs of nearby frames with their motion targets and pasted sprites."""

import numpy as np

from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.pasting import Paster
from ocperception.motion.repainting import repaint
from ocperception.motion.targets import Scene
from ocperception.motion.teacher import MotionTeacher

_RARE_SHARE = 0.4
_PAIR_GAP = 2
"""Frames two apart are in the same phase of any flicker."""


class Batches:
    """Draws scenes from `stacks` as `teacher` sees them, and repaints the share `repainted` if it allows that."""

    def __init__(self, stacks: Stacks, teacher: MotionTeacher, repainted: float = 0.0) -> None:
        self._stacks, self._teacher = stacks, teacher
        self._repainted = repainted if teacher.repaints else 0.0
        self._paster = None if teacher.library is None else Paster(teacher.library)

    def draw(self, pairs: int, pasted: int, rng: np.random.Generator) -> list[Scene]:
        scenes = []
        for _ in range(pairs):
            index, time = self._choose_frame(rng)
            stack = self._stacks[index]
            first = time % _PAIR_GAP
            before, after = (self._teacher.scene(stack, t) for t in (first, first + _PAIR_GAP))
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
        library = self._teacher.library
        if library is None or rng.random() >= _RARE_SHARE:
            return int(rng.integers(len(self._stacks))), int(rng.integers(STACK))
        sightings = list(library.sprites[library.draw(1, rng)[0]].sightings.items())
        return sightings[rng.integers(len(sightings))]
